package acp

import (
	"context"
	"sync"
	"time"

	"gemini-bridge/internal/proc"
)

// wornAfter is the number of sessions at which a worker's successor starts.
// The CLI cannot close a session, and each holds about 8 MB.
const wornAfter = 32

// Pool keeps one warm worker for each kind of launch, for a limited number of kinds.
// It is safe for concurrent use.
type Pool struct {
	procs       *proc.Supervisor
	limit       int
	idleTimeout time.Duration
	// starting lets one CLI start at a time. Several contend for a lock file,
	// and each loser backs off for longer than it would have queued.
	starting sync.Mutex

	mu      sync.Mutex
	closed  bool
	serving map[string]*Worker // by launch key: the worker that takes new calls
	leases  map[*Worker]*lease // every worker that has not been stopped
	vacancy chan struct{}      // closed and replaced when a queued call may go on
}

// lease is the pool's account of one worker.
type lease struct {
	users     int
	lastUsed  time.Time
	idle      *time.Timer
	succeeded bool // its successor has been started
}

// NewPool returns a Pool that has started nothing yet.
func NewPool(procs *proc.Supervisor, limit int, idleTimeout time.Duration) *Pool {
	return &Pool{
		procs: procs, limit: limit, idleTimeout: idleTimeout,
		serving: map[string]*Worker{}, leases: map[*Worker]*lease{}, vacancy: make(chan struct{}),
	}
}

// Acquire returns a ready worker, which the caller shares with others and must
// release. ctx governs only the wait: a start goes on for the next caller.
func (p *Pool) Acquire(ctx context.Context, l *Launch, doing func(string)) (*Worker, error) {
	w, vacancy, err := p.tryAcquire(l)
	for vacancy != nil {
		doing("Queued: every Gemini CLI is busy")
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
		p.Release(w)
		return nil, err
	}
	return w, nil
}

// tryAcquire returns a worker, or else a channel that says when to try again.
func (p *Pool) tryAcquire(l *Launch) (*Worker, <-chan struct{}, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, nil, proc.ErrClosed
	}
	w := p.serving[l.Key]
	if w != nil && (w.isLost() || l.replaces(w.launch)) {
		p.retireLocked(w)
		w = nil
	}
	if w == nil {
		if len(p.serving) >= p.limit && !p.evictLocked() {
			return nil, p.vacancy, nil
		}
		w = p.startLocked(l, nil)
		p.serving[l.Key] = w
	}
	lease := p.leases[w]
	lease.users++
	if w.sessionCount() >= wornAfter && !lease.succeeded {
		lease.succeeded = true
		p.startLocked(l, w)
	}
	return w, nil, nil
}

// Release ends the use of a worker from [Pool.Acquire].
func (p *Pool) Release(w *Worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if lease := p.leases[w]; lease != nil {
		lease.users--
		p.settleLocked(w)
	}
}

// Retire keeps new calls from w, which stops when its last one ends.
func (p *Pool) Retire(w *Worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retireLocked(w)
}

// startLocked starts a worker in the background. A successor takes over only
// once it is ready, so no call waits for it.
func (p *Pool) startLocked(l *Launch, predecessor *Worker) *Worker {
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
		p.Release(w)
		<-w.life.Done()
		p.Retire(w)
	}()
	return w
}

func (p *Pool) succeed(predecessor, successor *Worker) {
	// A process's first session is several times slower than the rest.
	_, err := successor.Models(context.Background())
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.serving[successor.launch.Key] != predecessor {
		return
	}
	p.retireLocked(predecessor)
	if err == nil {
		p.serving[successor.launch.Key] = successor
	}
}

// evictLocked retires the idle worker that was used longest ago, if there is one.
func (p *Pool) evictLocked() bool {
	var oldest *Worker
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

func (p *Pool) retireLocked(w *Worker) {
	if p.serving[w.launch.Key] == w {
		delete(p.serving, w.launch.Key)
		p.announceVacancyLocked()
	}
	p.settleLocked(w)
}

// settleLocked stops a worker that nobody uses if it is retired, and otherwise
// starts its idle clock.
func (p *Pool) settleLocked(w *Worker) {
	lease := p.leases[w]
	if lease == nil || lease.users > 0 {
		return
	}
	if lease.idle != nil {
		lease.idle.Stop()
	}
	if p.serving[w.launch.Key] != w {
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

func (p *Pool) announceVacancyLocked() {
	close(p.vacancy)
	p.vacancy = make(chan struct{})
}

// Close stops every worker. Turns in progress fail.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for w := range p.leases {
		w.stop()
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
