package workspace

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"gemini-bridge/internal/fault"
)

// writing orders this process's writes, also where the system cannot lock a folder.
var writing sync.Mutex

// lockFolderOf keeps every other write of the bridge's, in any process, out of
// the folder that holds p. The file itself will not do: each write replaces it.
func (p Path) lockFolderOf() (unlock func(), err error) {
	const patience = 10 * time.Second
	writing.Lock()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	lock := flock.New(filepath.Dir(p.abs), flock.SetFlag(os.O_RDONLY))
	unlock = func() {
		_ = lock.Close()
		writing.Unlock()
	}
	// Any other failure is that of Windows or a network drive, which cannot lock a folder.
	if locked, _ := lock.TryLockContext(ctx, time.Millisecond); !locked && ctx.Err() != nil {
		unlock()
		return nil, fault.New(fault.Unavailable, "another program has kept the folder of %s locked for %s. Try again when it is done", p, patience)
	}
	return unlock, nil
}
