// Package job runs work in the background, so that it can outlive the call that
// started it, and keeps its result on disk, so that it can outlive the server.
package job

import (
	"time"

	"gemini-bridge/internal/fault"
)

// Status is where a job stands.
type Status string

// The statuses of a job.
const (
	Running     Status = "running"
	Done        Status = "done"
	Failed      Status = "failed"
	Cancelled   Status = "cancelled"
	Interrupted Status = "interrupted" // its server stopped first
)

// formatVersion changes only together with a migration in [records.load].
const formatVersion = 1

// Record is a job at one moment, and the format in which it is stored.
type Record[T any] struct {
	Version  int          `json:"version"`
	ID       string       `json:"id"`
	Tool     string       `json:"tool"`
	Folder   string       `json:"folder,omitempty"` // its project, if it has one
	Server   string       `json:"server"`           // the process that runs it
	Status   Status       `json:"status"`
	Started  time.Time    `json:"started"`
	Finished time.Time    `json:"finished,omitzero"`
	Error    *fault.Error `json:"error,omitempty"`
	Result   T            `json:"result"` // partial unless the status is Done
}
