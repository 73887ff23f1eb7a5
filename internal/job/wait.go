package job

import (
	"context"
	"fmt"
	"time"
)

const (
	heartbeatEvery = 5 * time.Second
	// pollEvery is how often the record of another server's job is read.
	pollEvery = 200 * time.Millisecond
)

// Wait returns a job once it has ended, or as it stands when ctx ends.
// Meanwhile it calls progress with each new activity, and with a heartbeat when
// there is none.
func (m *Manager[T]) Wait(ctx context.Context, id string, progress func(activity string)) (Record[T], error) {
	if job := m.running(id); job != nil {
		job.wait(ctx, progress)
		// An id that the caller is about to learn must be on disk already.
		return m.checkpoint(job), nil
	}
	heartbeat := time.NewTicker(heartbeatEvery)
	defer heartbeat.Stop()
	for {
		record, err := m.Get(id)
		if err != nil || record.Status != Running {
			return record, err
		}
		select {
		case <-ctx.Done():
			return record, nil
		case <-heartbeat.C:
			progress(stillBusy("Running", record.Started))
		case <-time.After(pollEvery):
		}
	}
}

func (j *Job[T]) wait(ctx context.Context, progress func(string)) {
	for told := ""; ; {
		activity, changed := j.currentActivity()
		if activity != told {
			progress(activity)
			told = activity
		}
		select {
		case <-j.done:
			return
		case <-ctx.Done():
			return
		case <-changed:
		case <-time.After(heartbeatEvery):
			progress(stillBusy(activity, j.initial.Started))
		}
	}
}

func stillBusy(activity string, started time.Time) string {
	if activity == "" {
		activity = "Running"
	}
	return fmt.Sprintf("%s (%s so far)", activity, time.Since(started).Round(time.Second))
}
