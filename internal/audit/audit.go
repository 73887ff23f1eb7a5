// Package audit keeps a private log of what was called, what was decided and which
// files left the machine.
// It has no field for a prompt, a file's content or a key.
package audit

import (
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// maxSize is the size at which the log replaces its one older generation.
const maxSize = 5 << 20

// The events in the log.
const (
	Call = "call" // a tool call returned
	Gate = "gate" // one of the model's tool calls was allowed or refused
	Sent = "sent" // content of these files was given to the model
	Job  = "job"  // a job ended after the call that started it had returned
)

// Entry is one line of the log.
type Entry struct {
	Time       time.Time `json:"time"`
	Event      string    `json:"event"`
	Client     string    `json:"client,omitempty"`
	Tool       string    `json:"tool"`
	JobID      string    `json:"job_id,omitempty"`
	Folder     string    `json:"folder,omitempty"`
	Path       string    `json:"path,omitempty"`
	Files      []string  `json:"files,omitempty"`
	Program    string    `json:"program,omitempty"` // of a command, without its arguments
	Access     string    `json:"access,omitempty"`
	Outcome    string    `json:"outcome"`
	Reason     string    `json:"reason,omitempty"` // for a refusal
	DurationMS int64     `json:"duration_ms"`
	Tokens     int       `json:"tokens,omitempty"`
}

// Log appends to a file that several servers may share. It is safe for
// concurrent use.
type Log struct {
	path string
	warn sync.Once
}

// New returns a Log that makes the file at path when it first writes.
func New(path string) *Log { return &Log{path: path} }

// Write stamps the entry and appends it. A failure is reported on stderr, once:
// a full disk must not cost the caller an answer.
func (l *Log) Write(entry Entry) {
	entry.Time = time.Now().UTC()
	if err := l.append(entry); err != nil {
		l.warn.Do(func() { slog.Warn("cannot write the audit log", "error", err) })
	}
}

// append opens the file anew each time, since another server may have rotated it.
func (l *Log) append(entry Entry) error {
	info, err := os.Stat(l.path)
	if err != nil {
		err = os.MkdirAll(filepath.Dir(l.path), 0o700)
	} else if info.Size() >= maxSize {
		err = l.rotate()
	}
	if err != nil {
		return err
	}
	// With O_NONBLOCK, which a file ignores, Go skips four calls that try to set it.
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(entry), file.Close())
}

func (l *Log) rotate() error {
	lock := flock.New(l.path + ".lock")
	if locked, err := lock.TryLock(); !locked {
		return err // With no error, another writer is rotating.
	}
	defer lock.Close()
	if info, err := os.Stat(l.path); err == nil && info.Size() >= maxSize {
		return os.Rename(l.path, l.path+".1")
	}
	return nil
}
