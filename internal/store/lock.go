package store

import (
	"context"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// lockPollEvery is how often a lock that another server holds is tried.
const lockPollEvery = 10 * time.Millisecond

// queue lets this process's callers take one record's lock in the order in which they came.
type queue struct {
	turn  chan struct{}
	users int
}

// Lock waits until no other caller, in any process, holds the record. If it has
// to wait, it first calls waiting. The system releases the lock if this process
// dies. Where no lock file can be made, the lock holds within this process only.
func (d *Dir) Lock(ctx context.Context, id string, waiting func()) (unlock func(), err error) {
	q, leave := d.join(id)
	select {
	case q.turn <- struct{}{}:
	default:
		waiting()
		select {
		case q.turn <- struct{}{}:
		case <-ctx.Done():
			leave()
			return nil, context.Cause(ctx)
		}
	}
	file := flock.New(d.LockFile(id))
	unlock = func() {
		_ = file.Close()
		<-q.turn
		leave()
	}
	if locked, err := creating(d, file.TryLock); !locked && err == nil {
		waiting()
		if locked, _ = file.TryLockContext(ctx, lockPollEvery); !locked && ctx.Err() != nil {
			unlock()
			return nil, context.Cause(ctx)
		}
	}
	return unlock, nil
}

func (d *Dir) join(id string) (q *queue, leave func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.queues == nil {
		d.queues = map[string]*queue{}
	}
	if q = d.queues[id]; q == nil {
		q = &queue{turn: make(chan struct{}, 1)}
		d.queues[id] = q
	}
	q.users++
	return q, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if q.users--; q.users == 0 {
			delete(d.queues, id)
		}
	}
}

// LockFile returns the path of a record's lock file.
func (d *Dir) LockFile(id string) string { return d.File(id + ".lock") }

// IsLocked reports whether some process holds the record's lock file.
func (d *Dir) IsLocked(id string) bool { return IsLocked(d.LockFile(id)) }

// IsLocked reports whether some process holds the lock file at path.
func IsLocked(path string) bool {
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}
