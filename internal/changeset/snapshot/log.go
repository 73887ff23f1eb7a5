package snapshot

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gemini-bridge/internal/git"
	"gemini-bridge/internal/workspace"
)

// Log keeps a Snapshot outside the process, so that [Restore] can go on from it
// after a kill. It holds no content that is secret or left to git.
type Log struct {
	Looks int // how many have been saved

	out     *bufio.Writer
	encoder *gob.Encoder
	saved   map[string]*file
}

// savedLook is followed in a log by a savedFile for each file that is new since the look before.
type savedLook struct {
	Started                  time.Time
	Dirs, IgnoredFiles, Gone []string
	Late                     []string
	Folders, Hidden          map[string]bool
	Files                    int
}

type savedFile struct {
	Path, Repository        string
	Size, Modified, Changed int64
	Inode                   uint64
	Mode                    fs.FileMode
	Content                 workspace.File
	Blob                    git.BlobID
	Secret, Recent          bool
}

// NewLog returns an empty Log that writes to out.
func NewLog(out io.Writer) *Log {
	buffered := bufio.NewWriterSize(out, 1<<16)
	return &Log{out: buffered, encoder: gob.NewEncoder(buffered), saved: map[string]*file{}}
}

// Save adds what the log lacks of the snapshot. After an error, the log takes no more.
func (g *Log) Save(s *Snapshot) error {
	look := savedLook{Started: s.last.started, IgnoredFiles: s.last.ignoredFiles, Folders: s.last.folders, Hidden: s.last.hidden}
	for _, dir := range s.dirs {
		look.Dirs = append(look.Dirs, dir.String())
	}
	for _, f := range s.late {
		if s.files[f.path.String()] == f {
			look.Late = append(look.Late, f.path.String())
		}
	}
	var fresh []*file
	for path, f := range s.files {
		if g.saved[path] != f {
			g.saved[path], fresh = f, append(fresh, f)
		}
	}
	for path := range g.saved {
		if s.files[path] == nil {
			look.Gone = append(look.Gone, path)
			delete(g.saved, path)
		}
	}
	look.Files = len(fresh)
	if err := g.encoder.Encode(look); err != nil {
		return err
	}
	for _, f := range fresh {
		t := f.stamp
		if err := g.encoder.Encode(&savedFile{f.path.String(), f.repository, t.size, t.modified, t.changed, t.inode, t.mode, f.content, f.blob, f.secret, f.recent}); err != nil {
			return err
		}
	}
	g.Looks++
	return g.out.Flush()
}

// ErrDamaged is in the chain of the error for a log that lacks some of its looks.
var ErrDamaged = errors.New("the record of the files is damaged")

// Restore returns the snapshot as it was after the given number of looks in a log.
// Its [Snapshot.Changes] reports what may have changed after the moment until as in doubt.
func Restore(ws *workspace.Workspace, log io.Reader, looks int, until time.Time) (*Snapshot, error) {
	look, saved, err := readLog(gob.NewDecoder(log), looks)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	s := &Snapshot{ws: ws, files: map[string]*file{}, until: until}
	s.last = &listing{started: look.Started, folders: look.Folders, hidden: look.Hidden, ignoredFiles: look.IgnoredFiles}
	for _, name := range look.Dirs {
		dir, err := ws.ResolveEntry("", name)
		if err != nil {
			return nil, err
		}
		s.dirs = append(s.dirs, dir)
	}
	for name, f := range saved {
		if path, err := ws.ResolveEntry("", name); err == nil && path.String() == name {
			s.files[name] = &file{
				path: path, stamp: stamp{f.Size, f.Modified, f.Changed, f.Inode, f.Mode},
				content: f.Content, repository: f.Repository, blob: f.Blob, secret: f.Secret, recent: f.Recent,
			}
		} else if !f.Secret {
			s.astray = append(s.astray, Change{Path: name, Before: f.Content})
		}
	}
	for _, name := range look.Late {
		if f := s.files[name]; f != nil {
			s.late = append(s.late, f)
		}
	}
	return s, nil
}

func readLog(decoder *gob.Decoder, looks int) (look savedLook, files map[string]savedFile, err error) {
	files = map[string]savedFile{}
	for range looks {
		look = savedLook{} // The decoder would keep old values where the new ones are empty.
		if err := decoder.Decode(&look); err != nil {
			return look, nil, err
		}
		for _, path := range look.Gone {
			delete(files, path)
		}
		for range look.Files {
			var f savedFile
			if err := decoder.Decode(&f); err != nil {
				return look, nil, err
			}
			files[f.Path] = f
		}
	}
	return look, files, nil
}

// markDoubts finds the files that may have changed after the moment s.until.
//
// A file that was there and has been written since has its own time. One that came
// or went, perhaps with a whole folder, is judged by the folders above it as well.
func (s *Snapshot) markDoubts(pairs []pair) {
	until := s.until.UnixNano()
	lateFolders := map[string]bool{}
	var isLate func(dir string) bool
	isLate = func(dir string) bool {
		late, known := lateFolders[dir]
		if !known && slices.ContainsFunc(s.dirs, func(top workspace.Path) bool { return workspace.Contains(top.String(), dir) }) {
			info, err := os.Lstat(dir)
			late = err == nil && info.ModTime().After(s.until) || dir != filepath.Dir(dir) && isLate(filepath.Dir(dir))
			lateFolders[dir] = late
		}
		return late
	}
	wentInDoubt := len(s.astray) > 0
	for i, p := range pairs {
		writtenInPlace := p.old != nil && p.now != nil && isRecent(p.now.stamp.changed, s.last.started)
		pairs[i].inDoubt = p.now != nil && p.now.stamp.changed > until || !writtenInPlace && isLate(filepath.Dir(p.path()))
		wentInDoubt = wentInDoubt || pairs[i].inDoubt && p.now == nil
	}
	// The two ends of a move must not be parted, or an undo would leave neither.
	for i, p := range pairs {
		pairs[i].inDoubt = p.inDoubt || p.old == nil && wentInDoubt
	}
}
