package job

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"time"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

const (
	// MaxActive is how many jobs may be running or queued at once.
	MaxActive = 64
	// maxUnsaved is how many results stay in memory when the disk refuses them.
	maxUnsaved = 200
	// checkpointEvery is how often a running job's partial result is stored.
	checkpointEvery = time.Second
)

var (
	errCancelled   = errors.New("the job was cancelled")
	errInterrupted = errors.New("the server stopped before the job ended")
)

// Manager runs jobs whose results are of type T. Several may share one folder,
// also across processes. It is safe for concurrent use.
type Manager[T any] struct {
	// Projects decides which jobs of other servers this one sees. Set it before the first use.
	Projects Projects[T]
	// Recover, if set, completes the result of a job whose server was killed.
	Recover func(id string, partial T) T

	store *records[T]
	busy  sync.WaitGroup

	mu      sync.Mutex
	closed  bool
	active  map[string]*Job[T]
	unsaved []Record[T]
}

// NewManager returns a Manager that keeps records in dir. It touches the disk
// only when first used.
func NewManager[T any](dir string) *Manager[T] {
	return &Manager[T]{store: newRecords[T](dir), active: map[string]*Job[T]{}}
}

// Start runs work in the background for at most limit, and returns the job's id.
// folder is its project, or "". If ended is not nil, it receives the final record.
func (m *Manager[T]) Start(tool, folder string, limit time.Duration, work Work[T], ended func(Record[T])) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return "", errInterrupted
	}
	if len(m.active) >= MaxActive {
		return "", fault.New(fault.Unavailable, "%d jobs are already running or queued, which is the limit. Wait for one to end, or cancel one", MaxActive)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	job := &Job[T]{
		cancel: cancel, done: make(chan struct{}), save: make(chan struct{}, 1), changed: make(chan struct{}),
		initial: Record[T]{Version: formatVersion, ID: newID(), Tool: tool, Folder: folder, Server: m.store.server, Status: Running, Started: time.Now().UTC()},
	}
	m.active[job.ID()] = job
	m.busy.Go(func() { m.checkpointLoop(job) })
	m.busy.Go(func() {
		timer := time.AfterFunc(limit, func() {
			cancel(fault.New(fault.Timeout, "the run passed its time limit of %s. Ask for less at once, or raise timeout_s or --default-timeout-s", limit))
		})
		record := m.run(ctx, job, work)
		timer.Stop()
		cancel(nil)
		m.finish(job, record)
		if ended != nil {
			ended(record)
		}
		m.storeUnsaved()
		m.store.dir.ExpireNowAndThen()
	})
	return job.ID(), nil
}

func (m *Manager[T]) run(ctx context.Context, job *Job[T], work Work[T]) Record[T] {
	result, err := runGuarded(ctx, job, work)
	record := job.initial
	record.Result, record.Finished = result, time.Now().UTC()
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	switch {
	case err == nil:
		record.Status = Done
	case errors.Is(err, errCancelled):
		record.Status = Cancelled
	case errors.Is(err, errInterrupted):
		record.interrupt()
	default:
		record.Status, record.Error = Failed, fault.From(err)
	}
	return record
}

// runGuarded keeps the partial result of work that panics.
func runGuarded[T any](ctx context.Context, job *Job[T], work Work[T]) (result T, err error) {
	returned := false
	err = fault.Guard("a job", func() (err error) {
		result, err = work(ctx, job)
		returned = true
		return err
	})
	if !returned {
		result = job.snapshot().Result
	}
	return result, err
}

// checkpointLoop keeps a running job's record fresh, for other servers and for a later
// one, and obeys their requests to cancel it.
func (m *Manager[T]) checkpointLoop(job *Job[T]) {
	ticker := time.NewTicker(checkpointEvery)
	defer ticker.Stop()
	for {
		select {
		case <-job.done:
			return
		case <-job.save:
		case <-ticker.C:
			if m.store.takeCancelRequest(job.ID()) {
				job.cancel(errCancelled)
			}
		}
		m.checkpoint(job)
	}
}

// checkpoint returns a job as it stands, and stores that if it is still running.
func (m *Manager[T]) checkpoint(job *Job[T]) Record[T] {
	job.storing.Lock()
	defer job.storing.Unlock()
	record := job.snapshot()
	if record.Status == Running && !reflect.DeepEqual(record, job.stored) && m.store.save(record) == nil {
		job.stored = record
	}
	return record
}

// finish stores the result before anyone hears of it, so that an answer which
// was seen is never lost to a kill.
func (m *Manager[T]) finish(job *Job[T], record Record[T]) {
	job.storing.Lock()
	defer job.storing.Unlock()
	err := m.store.save(record)
	job.mu.Lock()
	job.final = &record
	job.mu.Unlock()

	m.mu.Lock()
	delete(m.active, record.ID)
	if err != nil {
		slog.Warn("cannot store a job; its result stays in memory until the disk has room", "job", record.ID, "error", err)
		m.unsaved = append(m.unsaved[max(0, len(m.unsaved)-maxUnsaved+1):], record)
	}
	m.mu.Unlock()
	close(job.done)
}

// storeUnsaved tries the disk again with the results that it refused.
func (m *Manager[T]) storeUnsaved() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for len(m.unsaved) > 0 && m.store.save(m.unsaved[0]) == nil {
		m.unsaved = m.unsaved[1:]
	}
}

// Get returns a job as it stands, whichever server runs or ran it. A job of another
// project is reported as missing.
func (m *Manager[T]) Get(id string) (Record[T], error) {
	record, err := m.find(id)
	if err == nil && m.visibility(record) == hidden {
		return Record[T]{}, workspace.Unshared(errNoJob(id))
	}
	if record.Status == Interrupted && record.Finished.IsZero() && m.Recover != nil {
		record.Result = m.Recover(id, record.Result)
	}
	return record, err
}

func (m *Manager[T]) find(id string) (Record[T], error) {
	if job := m.running(id); job != nil {
		return job.snapshot(), nil
	}
	m.mu.Lock()
	unsaved := m.unsaved
	m.mu.Unlock()
	if i := slices.IndexFunc(unsaved, func(r Record[T]) bool { return r.ID == id }); i >= 0 {
		return unsaved[i], nil
	}
	return m.store.load(id)
}

// Recent returns up to limit of this server's jobs and its projects', the newest first.
func (m *Manager[T]) Recent(limit int) []Record[T] {
	m.mu.Lock()
	var ids []string
	for id := range m.active {
		ids = append(ids, id)
	}
	for _, record := range m.unsaved {
		ids = append(ids, record.ID)
	}
	m.mu.Unlock()
	ids = append(ids, m.store.ids()...)
	slices.Sort(ids)

	var records []Record[T]
	for _, id := range slices.Backward(slices.Compact(ids)) {
		if len(records) == limit {
			break
		}
		if record, err := m.find(id); err == nil && m.visibility(record) == listed {
			records = append(records, record)
		}
	}
	return records
}

// Cancel asks a job to stop, whichever server runs it, and does not wait.
// It does nothing to a job that has ended.
func (m *Manager[T]) Cancel(id string) error {
	if job := m.running(id); job != nil {
		job.cancel(errCancelled)
		return nil
	}
	record, err := m.Get(id)
	if err != nil || record.Status != Running {
		return err
	}
	return m.store.requestCancel(id)
}

// Interrupt tells every job to stop and refuses new ones. It does not wait.
func (m *Manager[T]) Interrupt() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	for _, job := range m.active {
		job.cancel(errInterrupted)
	}
}

// Close interrupts every job and waits until each is stored.
func (m *Manager[T]) Close() {
	m.Interrupt()
	m.busy.Wait()
	m.storeUnsaved()
	m.store.close()
}

func (m *Manager[T]) running(id string) *Job[T] {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.active[id]
}

func (r *Record[T]) interrupt() {
	r.Status, r.Error = Interrupted, fault.From(fault.New(fault.Crashed, "%w. Check what it had done, then ask again", errInterrupted))
}
