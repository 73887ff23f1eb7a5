package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"gemini-bridge/internal/store"
	"gemini-bridge/internal/workspace"
)

// stamp is what the system says about a file. It changes with every write, except
// one in the same tick of the file system's clock. It is zero if the file is gone.
type stamp struct {
	size              int64
	modified, changed int64 // in nanoseconds
	inode             uint64
	mode              fs.FileMode
}

// isRecent reports whether the file system could have given this time, in
// nanoseconds, to something that happened after the moment now.
func isRecent(stamped int64, now time.Time) bool {
	tick := 25 * time.Millisecond
	if stamped%int64(10*time.Millisecond) == 0 {
		tick = 2 * time.Second // The file system keeps only a coarse time.
	}
	return stamped >= now.Add(-tick).UnixNano()
}

// sighting is a file or link that a scan came upon.
type sighting struct {
	path  workspace.Path
	entry fs.DirEntry
	stamp stamp
}

// listing is what one scan found. Its keys are absolute paths.
type listing struct {
	started time.Time
	files   [][]sighting // each list is from one folder
	folders map[string]bool
	hidden  map[string]bool // the ignored files, and the folders that were not entered
	// ignoredFiles are those of hidden that are ignored and are not folders.
	ignoredFiles []string
}

// hides reports whether the scan could not have seen a file at path.
func (l *listing) hides(path string) bool {
	for ; !l.hidden[path]; path = filepath.Dir(path) {
		if l.folders[path] || path == filepath.Dir(path) {
			return false
		}
	}
	return true
}

// scan lists the folders. Other goroutines take the stamps while the walk goes on.
func scan(ctx context.Context, dirs []workspace.Path) (*listing, error) {
	l := &listing{started: time.Now(), folders: map[string]bool{}, hidden: map[string]bool{}}
	var stamping errgroup.Group
	stamping.SetLimit(4 * runtime.GOMAXPROCS(0))
	defer func() { _ = stamping.Wait() }()

	var group []sighting
	var groupDir string
	flush := func() {
		if files, dir := append([]sighting(nil), group...), groupDir; len(files) > 0 {
			l.files, group = append(l.files, files), group[:0]
			stamping.Go(func() error {
				takeStamps(dir, files)
				return nil
			})
		}
	}
	visit := func(e workspace.Entry) error {
		const groupSize = 512
		switch {
		case e.Ignored || e.Err != nil || strings.HasPrefix(e.Name(), ".") && isTemporary(e.Name()):
			if l.hidden[e.Abs()] = true; e.Ignored && !e.IsDir() {
				l.ignoredFiles = append(l.ignoredFiles, e.Abs())
			}
			return fs.SkipDir
		case e.IsDir() && l.folders[e.Abs()]:
			return fs.SkipDir // It is one of dirs, and has been walked.
		case e.IsDir():
			l.folders[e.Abs()] = true
		case e.Type()&^fs.ModeSymlink == 0:
			if dir := strings.TrimSuffix(e.Abs(), e.Name()); dir != groupDir || len(group) == groupSize {
				flush()
				groupDir = dir
			}
			group = append(group, sighting{path: e.Itself(), entry: e.DirEntry})
		}
		return nil
	}
	for _, dir := range dirs {
		if l.folders[dir.String()] {
			continue
		}
		l.folders[dir.String()] = true
		if err := dir.Walk(ctx, &workspace.Ignores{Gemini: true, Chosen: dirs}, visit); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	for _, dir := range dirs {
		delete(l.hidden, dir.String()) // A chosen folder is watched even if another one ignores it.
	}
	flush()
	return l, nil
}

func isTemporary(name string) bool {
	matches, _ := filepath.Match(store.TempPattern, name)
	return matches
}
