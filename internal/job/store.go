package job

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

const (
	// Retention is how long a job's record is kept, unless the folder passes maxBytes first.
	Retention   = 7 * 24 * time.Hour
	maxBytes    = 200 << 20
	expireEvery = time.Minute
)

// The files in the folder, by ending.
const (
	recordFile = ".json"   // a job
	cancelFile = ".cancel" // a request to the job's server
	serverFile = ".lock"   // locked for as long as that server lives
)

// store keeps records in a folder that other servers use too.
type store[T any] struct {
	dir    string
	server string

	mu      sync.Mutex
	alive   *flock.Flock
	expired time.Time
}

func newStore[T any](dir string) *store[T] {
	s := &store[T]{dir: dir, server: newID()}
	s.alive = flock.New(s.path(s.server, serverFile))
	return s
}

// newID returns an id that sorts by time.
func newID() string {
	return strings.Replace(time.Now().UTC().Format("20060102-150405.000-"), ".", "", 1) + strings.ToLower(rand.Text()[:8])
}

func isID(id string) bool {
	return id != "" && len(id) < 64 && strings.Trim(id, "-0123456789abcdefghijklmnopqrstuvwxyz") == ""
}

func (s *store[T]) path(id, ending string) string { return filepath.Join(s.dir, id+ending) }

func (s *store[T]) save(record Record[T]) error {
	content, err := json.Marshal(record)
	if err != nil {
		return err
	}
	if !s.alive.Locked() {
		if err := os.MkdirAll(s.dir, 0o700); err != nil {
			return err
		}
		if err := s.alive.Lock(); err != nil {
			return err
		}
	}
	return workspace.WriteAtomic(s.path(record.ID, recordFile), content, 0o600)
}

// load reads a record. One that a dead server left running reads as interrupted.
func (s *store[T]) load(id string) (Record[T], error) {
	record, err := s.read(id)
	if err != nil || record.Status != Running || s.isAlive(record.Server) {
		return record, err
	}
	// The server may have stored the result between the read and its exit.
	if record, err = s.read(id); err == nil && record.Status == Running {
		record.interrupt()
	}
	return record, err
}

func (s *store[T]) read(id string) (record Record[T], err error) {
	content, err := []byte(nil), fs.ErrNotExist
	if isID(id) {
		content, err = os.ReadFile(s.path(id, recordFile))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return record, fault.New(fault.Invalid, "there is no job %q. Records expire after %d days; gemini_job with no arguments lists recent ones", id, Retention/(24*time.Hour))
	} else if err != nil {
		return record, err
	}
	err = json.Unmarshal(content, &record)
	switch {
	case record.Version > formatVersion:
		return record, fault.New(fault.Unavailable, "job %s was stored by a newer gemini-bridge. Upgrade this one to read it", id)
	case err != nil:
		return record, fault.New(fault.Unavailable, "the record of job %s is damaged (%w). Ask again", id, err)
	}
	return record, nil
}

// isAlive relies on the system to release a lock when its holder dies.
func (s *store[T]) isAlive(server string) bool {
	probe := flock.New(s.path(filepath.Base(server), serverFile), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}

func (s *store[T]) ids() (ids []string) {
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), recordFile); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

func (s *store[T]) requestCancel(id string) error {
	return os.WriteFile(s.path(id, cancelFile), nil, 0o600)
}

func (s *store[T]) takeCancelRequest(id string) bool {
	return os.Remove(s.path(id, cancelFile)) == nil
}

func (s *store[T]) expireNowAndThen() {
	s.mu.Lock()
	due := time.Since(s.expired) >= expireEvery
	if due {
		s.expired = time.Now()
	}
	s.mu.Unlock()
	if due {
		workspace.Expire(s.dir, Retention, maxBytes, s.isInUse)
	}
}

func (s *store[T]) isInUse(name string) bool {
	if server, ok := strings.CutSuffix(name, serverFile); ok {
		return s.isAlive(server)
	}
	record, err := s.load(strings.TrimSuffix(name, recordFile))
	return err == nil && record.Status == Running
}

func (s *store[T]) close() {
	if s.alive.Locked() {
		_ = s.alive.Close()
		_ = os.Remove(s.alive.Path())
	}
}
