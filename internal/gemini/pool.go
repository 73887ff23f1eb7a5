package gemini

import (
	"context"
	"sync"
	"time"

	"gemini-bridge/internal/proc"
)

// wornAfter is the number of sessions at which a worker's successor starts.
// The CLI cannot close a session, and each holds about 8 MB.
const wornAfter = 32

// pool keeps one warm worker per workspace, for a limited number of workspaces.
type pool struct {
	procs       *proc.Supervisor
	limit       int
	idleTimeout time.Duration
	stopped     func(*worker) // may hear of a worker twice
	// starting lets one CLI start at a time. Several contend for a lock file,
	// and each loser backs off for longer than it would have queued.
	starting sync.Mutex

	mu      sync.Mutex
	closed  bool
	serving map[string]*worker // by launch key: the worker that takes new calls
	leases  map[*worker]*lease // every worker that has not been stopped
	vacancy chan struct{}      // closed and replaced when a queued call may go on
}

// lease is the pool's account of one worker.
type lease struct {
	users     int
	lastUsed  time.Time
	idle      *time.Timer
	succeeded bool // its successor has been started
}

func newPool(procs *proc.Supervisor, limit int, idleTimeout time.Duration, stopped func(*worker)) *pool {
	return &pool{
		procs: procs, limit: limit, idleTimeout: idleTimeout, stopped: stopped,
		serving: map[string]*worker{}, leases: map[*worker]*lease{}, vacancy: make(chan struct{}),
	}
}

// acquire returns a ready worker, which the caller shares with others and must
// release. ctx governs only the wait: a start goes on for the next caller.
func (p *pool) acquire(ctx context.Context, l *launch, doing func(string)) (*worker, error) {
	w, vacancy, err := p.tryAcquire(l)
	for vacancy != nil {
		doing("Queued: every Gemini CLI is busy in another folder")
		select {
		case <-vacancy:
			w, vacancy, err = p.tryAcquire(l)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	if !isClosed(w.ready) {
		doing("Starting Gemini CLI")
	}
	select {
	case <-w.ready:
		err = w.startErr
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		p.release(w)
		return nil, err
	}
	return w, nil
}

// tryAcquire returns a worker, or else a channel that says when to try again.
func (p *pool) tryAcquire(l *launch) (*worker, <-chan struct{}, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, nil, proc.ErrClosed
	}
	w := p.serving[l.key]
	if w != nil && (w.isLost() || l.replaces(w.launch)) {
		p.retireLocked(w)
		w = nil
	}
	if w == nil {
		if len(p.serving) >= p.limit && !p.evictLocked() {
			return nil, p.vacancy, nil
		}
		w = p.startLocked(l, nil)
		p.serving[l.key] = w
	}
	lease := p.leases[w]
	lease.users++
	if len(w.openedSessions()) >= wornAfter && !lease.succeeded {
		lease.succeeded = true
		p.startLocked(l, w)
	}
	return w, nil, nil
}

func (p *pool) release(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if lease := p.leases[w]; lease != nil {
		lease.users--
		p.settleLocked(w)
	}
}

// retire keeps new calls from w, which stops when its last one ends.
func (p *pool) retire(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retireLocked(w)
}

// startLocked starts a worker in the background. A successor takes over only
// once it is ready, so no call waits for it.
func (p *pool) startLocked(l *launch, predecessor *worker) *worker {
	w := newWorker(l)
	if predecessor != nil {
		w.opening = predecessor.opening // For a moment both open sessions.
	}
	// Until it is ready the pool counts as its user: a CLI killed while starting
	// can leave a lock that stalls the next one.
	p.leases[w] = &lease{users: 1}
	go func() {
		p.starting.Lock()
		w.start(p.procs)
		p.starting.Unlock()
		if predecessor != nil {
			p.succeed(predecessor, w)
		}
		p.release(w)
		l.user.expireShelf(l.command.Dir)
		<-w.life.Done()
		p.retire(w)
		p.stopped(w)
	}()
	return w
}

func (p *pool) succeed(predecessor, successor *worker) {
	// A process's first session is several times slower than the rest.
	_, err := successor.models(context.Background())
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.serving[successor.launch.key] != predecessor {
		return
	}
	p.retireLocked(predecessor)
	if err == nil {
		p.serving[successor.launch.key] = successor
	}
}

// evictLocked retires the idle worker that was used longest ago, if there is one.
func (p *pool) evictLocked() bool {
	var oldest *worker
	for _, w := range p.serving {
		if lease := p.leases[w]; lease.users == 0 && (oldest == nil || lease.lastUsed.Before(p.leases[oldest].lastUsed)) {
			oldest = w
		}
	}
	if oldest != nil {
		p.retireLocked(oldest)
	}
	return oldest != nil
}

func (p *pool) retireLocked(w *worker) {
	if p.serving[w.launch.key] == w {
		delete(p.serving, w.launch.key)
		p.announceVacancyLocked()
	}
	p.settleLocked(w)
}

// settleLocked stops a worker that nobody uses if it is retired, and otherwise
// starts its idle clock.
func (p *pool) settleLocked(w *worker) {
	lease := p.leases[w]
	if lease == nil || lease.users > 0 {
		return
	}
	if lease.idle != nil {
		lease.idle.Stop()
	}
	if p.serving[w.launch.key] != w {
		delete(p.leases, w)
		w.stop()
		return
	}
	lease.lastUsed = time.Now()
	lease.idle = time.AfterFunc(p.idleTimeout, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if lease.users == 0 && time.Since(lease.lastUsed) >= p.idleTimeout {
			p.retireLocked(w)
		}
	})
	p.announceVacancyLocked()
}

func (p *pool) announceVacancyLocked() {
	close(p.vacancy)
	p.vacancy = make(chan struct{})
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for w := range p.leases {
		w.stop()
		p.stopped(w) // The bridge may exit before the worker's own goroutine gets there.
	}
	p.announceVacancyLocked()
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
