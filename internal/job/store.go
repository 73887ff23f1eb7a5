package job

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/store"
)

const (
	// Retention is how long a job's record is kept, unless the folder passes maxBytes first.
	Retention = 7 * 24 * time.Hour
	maxBytes  = 200 << 20
)

// The files of a job, by ending.
const (
	recordFile = ".json"
	cancelFile = ".cancel" // a request to the job's server
)

// records keeps jobs in a folder that other servers use too.
type records[T any] struct {
	dir *store.Dir
	// server is this process's id. It holds the lock of that id for as long as it
	// lives, which tells others that its running jobs are still running.
	server string

	mu     sync.Mutex
	unlock func() // nil until the first save
}

func newRecords[T any](dir string) *records[T] {
	s := &records[T]{server: newID()}
	s.dir = &store.Dir{Path: dir, MaxAge: Retention, MaxBytes: maxBytes, InUse: s.isRunning}
	return s
}

// newID returns an id that sorts by time.
func newID() string {
	return strings.Replace(time.Now().UTC().Format("20060102-150405.000-"), ".", "", 1) + strings.ToLower(rand.Text()[:8])
}

func (s *records[T]) save(record Record[T]) error {
	content, err := json.Marshal(record)
	if err == nil {
		err = s.announce()
	}
	if err != nil {
		return err
	}
	return s.dir.Write(record.ID+recordFile, content)
}

// announce takes this server's lock, once the disk allows it.
func (s *records[T]) announce() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unlock != nil {
		return nil
	}
	unlock, err := s.dir.Lock(context.Background(), s.server, func() {})
	if err == nil && !s.dir.IsLocked(s.server) {
		unlock()
		return fmt.Errorf("cannot make a lock file in %s", s.dir.Path)
	}
	s.unlock = unlock
	return err
}

// load reads a record. One that a dead server left running reads as interrupted.
func (s *records[T]) load(id string) (Record[T], error) {
	record, err := s.read(id)
	if err != nil || record.Status != Running || store.IsID(record.Server) && s.dir.IsLocked(record.Server) {
		return record, err
	}
	// The server may have stored the result between the read and its exit.
	if record, err = s.read(id); err == nil && record.Status == Running {
		record.interrupt()
	}
	return record, err
}

func (s *records[T]) read(id string) (record Record[T], err error) {
	if !store.IsID(id) {
		return record, errNoJob(id)
	}
	content, err := s.dir.Read(id + recordFile)
	if errors.Is(err, fs.ErrNotExist) {
		return record, errNoJob(id)
	} else if err != nil {
		return record, err
	}
	if record, err = store.Decode[Record[T]](content, formatVersion); err != nil {
		return record, fault.New(fault.Unavailable, "cannot read the record of job %s: %w", id, err)
	}
	return record, nil
}

func errNoJob(id string) error {
	return fault.New(fault.Invalid, "there is no job %q here. Records expire after %d days, and a server sees only the jobs of its own folders. "+
		"gemini_job with no arguments lists recent ones", id, Retention/(24*time.Hour))
}

func (s *records[T]) ids() (ids []string) {
	entries, _ := os.ReadDir(s.dir.Path)
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), recordFile); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

func (s *records[T]) requestCancel(id string) error {
	return os.WriteFile(s.dir.File(id+cancelFile), nil, 0o600)
}

func (s *records[T]) takeCancelRequest(id string) bool {
	return os.Remove(s.dir.File(id+cancelFile)) == nil
}

func (s *records[T]) isRunning(id string) bool {
	record, err := s.load(id)
	return err == nil && record.Status == Running
}

func (s *records[T]) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unlock != nil {
		s.unlock()
		s.unlock = nil
		_ = os.Remove(s.dir.LockFile(s.server))
	}
}
