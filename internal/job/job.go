package job

import (
	"context"
	"sync"
)

// Work is what a job does. It must return soon after ctx ends, with whatever
// part of the result it has.
type Work[T any] func(ctx context.Context, job *Job[T]) (T, error)

// Job is running work's way to report on itself. It is safe for concurrent use.
type Job[T any] struct {
	initial Record[T]
	cancel  context.CancelCauseFunc
	done    chan struct{}
	save    chan struct{} // asks for the record to be stored now

	storing sync.Mutex // orders the writes of its record
	stored  Record[T]

	mu       sync.Mutex
	final    *Record[T]
	partial  func() T
	activity string
	changed  chan struct{} // closed and replaced when activity changes
}

// ID returns the job's id.
func (j *Job[T]) ID() string { return j.initial.ID }

// Doing tells those who wait what the job is busy with.
func (j *Job[T]) Doing(activity string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if activity != j.activity {
		j.activity = activity
		close(j.changed)
		j.changed = make(chan struct{})
	}
}

// Partial gives the job a way to read its result so far, and stores that at
// once. The function is called from other goroutines, and what it returns must
// not change afterwards.
func (j *Job[T]) Partial(result func() T) {
	j.mu.Lock()
	j.partial = result
	j.mu.Unlock()
	select {
	case j.save <- struct{}{}:
	default:
	}
}

func (j *Job[T]) snapshot() Record[T] {
	j.mu.Lock()
	final, partial := j.final, j.partial
	j.mu.Unlock()
	if final != nil {
		return *final
	}
	record := j.initial
	if partial != nil {
		record.Result = partial()
	}
	return record
}

func (j *Job[T]) currentActivity() (activity string, changed <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.activity, j.changed
}
