package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"gemini-bridge/internal/git"
	"gemini-bridge/internal/workspace"
)

// The limits on content. A look that reports changes has more room, so that what
// a command wrote can be recorded even when the project has filled the rest.
const (
	maxFileBytes   = 16 << 20
	maxKeptBytes   = 128 << 20
	maxReportBytes = maxKeptBytes + 128<<20
	maxFetchBytes  = 128 << 20 // from git, in one look
)

// file is what is known of one file.
type file struct {
	path  workspace.Path
	stamp stamp
	// content does not exist if it is unknown, secret, or left to git.
	content    workspace.File
	repository string // the top of the repository that has blob
	blob       git.BlobID
	secret     bool
	recent     bool // the stamp may miss a write, so the next look compares the content
	seen       *listing
}

// load reads files, the smallest first, until they fill the room.
func (s *Snapshot) load(ctx context.Context, files []*file, room int64) error {
	slices.SortFunc(files, func(a, b *file) int { return cmp.Compare(a.stamp.size, b.stamp.size) })
	secrets := s.ws.Secrets()
	var loading errgroup.Group
	loading.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range files {
		room -= f.stamp.size
		fits := room >= 0
		loading.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			var content workspace.File
			if fits {
				if loaded, err := f.path.Load(maxFileBytes); err == nil {
					content = loaded
				}
			}
			f.keep(content, secrets)
			return nil
		})
	}
	return loading.Wait()
}

// keep judges content at once, because a command may commit a secret file before the next look.
func (f *file) keep(content workspace.File, secrets *workspace.Secrets) {
	if f.secret = secrets.CheckContent(f.path, content.Data) != nil; !f.secret {
		f.content = content
	}
}

// leaveToGit notes the blob of each file that is as git has it, and returns the other files.
func (s *Snapshot) leaveToGit(ctx context.Context, files []*file, l *listing) (others []*file) {
	tops := map[string]bool{}
	for _, dir := range s.dirs {
		if top, found := git.Top(dir.String()); found {
			tops[top] = true
		}
	}
	for path := range l.hidden {
		if filepath.Base(path) == ".git" {
			tops[filepath.Dir(path)] = true
		}
	}
	byPath := make(map[string]*file, len(files))
	for _, f := range files {
		byPath[f.path.String()] = f
	}
	for top := range tops {
		blobs, _ := s.ws.Git.Unmodified(ctx, top) // Where git fails, the files are read instead.
		for name, blob := range blobs {
			if f := byPath[filepath.Join(top, name)]; f != nil {
				f.repository, f.blob = top, blob
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(f *file) bool {
		return f.blob != "" && !f.recent && !workspace.HasSecretName(f.path.String())
	})
}

// fetch gets from git the content that the files had, where it can.
func (s *Snapshot) fetch(ctx context.Context, files []*file) {
	byRepository := map[string][]*file{}
	room := int64(maxFetchBytes)
	for _, f := range files {
		if f.blob != "" && !f.secret && !f.content.Exists && f.stamp.size <= min(maxFileBytes, room) {
			byRepository[f.repository], room = append(byRepository[f.repository], f), room-f.stamp.size
		}
	}
	secrets := s.ws.Secrets()
	for top, files := range byRepository {
		var ids []git.BlobID
		for _, f := range files {
			ids = append(ids, f.blob)
		}
		blobs, _ := s.ws.Git.Blobs(ctx, top, ids) // The command may have removed the repository.
		for _, f := range files {
			if blob, found := blobs[f.blob]; found {
				f.keep(checkedOut(blob, f.stamp), secrets)
			}
		}
	}
}

// checkedOut returns the file that had this stamp and that git stored as blob. The
// size tells whether its lines ended in CRLF. A mix of line breaks stays unknown.
func checkedOut(blob []byte, was stamp) workspace.File {
	if int64(len(blob)) != was.size {
		blob = bytes.ReplaceAll(bytes.ReplaceAll(blob, []byte("\r\n"), []byte("\n")), []byte("\n"), []byte("\r\n"))
	}
	if int64(len(blob)) != was.size {
		return workspace.File{}
	}
	return workspace.File{Exists: true, Mode: was.mode, Data: blob}
}
