package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"gemini-bridge/internal/fault"
)

// lockTimeLimit is how long a write waits for a folder that someone else holds.
const lockTimeLimit = 10 * time.Second

// Lock keeps every other write of the bridge's, in any process, out of the
// folders that hold the paths. A file's own lock will not do, because each write
// replaces the file. A folder that does not exist yet is locked through the
// nearest one above it.
//
// On Windows and some network drives, the lock holds within this process only.
func Lock(ctx context.Context, paths ...Path) (unlock func(), err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, lockTimeLimit,
		fault.New(fault.Unavailable, "another program has kept a folder of this write locked for %s. Try again when it is done", lockTimeLimit))
	defer cancel()
	for dirs := foldersOf(paths); ; {
		if unlock, err = lockFolders(ctx, dirs); err != nil {
			return nil, err
		}
		// While this waited, the holder may have made or removed a folder.
		now := foldersOf(paths)
		if slices.Equal(now, dirs) {
			return unlock, nil
		}
		unlock()
		dirs = now
	}
}

// foldersOf is sorted, so that two writers cannot each hold what the other waits for.
func foldersOf(paths []Path) (dirs []string) {
	for _, p := range paths {
		dir := filepath.Dir(p.abs)
		for !exists(dir) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
		dirs = append(dirs, dir)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// heldFolders are the folders that this process has locked. Each has a channel that is closed on release.
var heldFolders sync.Map

func lockFolders(ctx context.Context, dirs []string) (unlock func(), err error) {
	var releases []func()
	unlock = func() {
		for _, release := range releases {
			release()
		}
	}
	for _, dir := range dirs {
		release, err := lockFolder(ctx, dir)
		if err != nil {
			unlock()
			return nil, err
		}
		releases = append(releases, release)
	}
	return unlock, nil
}

func lockFolder(ctx context.Context, dir string) (release func(), err error) {
	released := make(chan struct{})
	for {
		holder, taken := heldFolders.LoadOrStore(dir, released)
		if !taken {
			break
		}
		select {
		case <-holder.(chan struct{}):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	release = func() {
		_ = lock.Close()
		heldFolders.Delete(dir)
		close(released)
	}
	// Any other failure is that of a system which cannot lock a folder.
	if locked, _ := lock.TryLockContext(ctx, time.Millisecond); !locked && ctx.Err() != nil {
		release()
		return nil, context.Cause(ctx)
	}
	return release, nil
}
