package gemini

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"sync"
	"time"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/store"
)

const (
	conversationVersion = 1
	// The CLI keeps the history itself, by default for 30 days.
	conversationMaxAge   = 90 * 24 * time.Hour
	conversationMaxBytes = 100 << 20
)

var sessionIDForm = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// conversation is what it takes to resume a session from its id alone: the CLI
// loads one only in the folder where it began.
type conversation struct {
	id string

	Version     int      `json:"version"`
	Dir         string   `json:"dir"`
	InEmptyDir  bool     `json:"in_empty_dir,omitempty"`
	IncludeDirs []string `json:"include_dirs,omitempty"`
	Model       string   `json:"model,omitempty"`
	Worker      string   `json:"worker"`            // the one that holds the latest history
	Briefed     bool     `json:"briefed,omitempty"` // the folder's GEMINI.md was sent
}

// conversations stores them, and lets each have one turn at a time: in the CLI,
// a second prompt aborts the first.
type conversations struct {
	dir    string
	expire sync.Once

	mu      sync.Mutex
	unsaved map[string]conversation // what the disk refused
	busy    map[string]chan struct{}
}

func newConversations(stateDir string) *conversations {
	return &conversations{dir: filepath.Join(stateDir, "sessions"), unsaved: map[string]conversation{}, busy: map[string]chan struct{}{}}
}

func (c *conversations) path(id string) string { return filepath.Join(c.dir, id+".json") }

func (c *conversations) load(id string) (conversation, error) {
	c.mu.Lock()
	session, found := c.unsaved[id]
	c.mu.Unlock()
	if found {
		return session, nil
	}
	content, err := []byte(nil), fs.ErrNotExist
	if sessionIDForm.MatchString(id) {
		content, err = os.ReadFile(c.path(id))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return session, fault.New(fault.Invalid, "there is no conversation %q. Pass the session_id of an earlier result, or leave it out to start a new one", id)
	}
	if err == nil {
		err = json.Unmarshal(content, &session)
	}
	if err == nil && session.Version > conversationVersion {
		err = errors.New("a newer gemini-bridge stored it")
	}
	if err != nil {
		return session, fault.New(fault.Unavailable, "cannot read conversation %s: %w. Leave out session_id to start a new one", id, err)
	}
	session.id = id
	return session, nil
}

func (c *conversations) saveIfChanged(before, after conversation) {
	if !reflect.DeepEqual(before, after) {
		c.save(after)
	}
}

func (c *conversations) save(session conversation) {
	session.Version = conversationVersion
	content, err := json.Marshal(session)
	if err == nil {
		err = store.WriteAtomic(c.path(session.id), content, 0o600)
	}
	c.expire.Do(func() {
		go (&store.Dir{Path: c.dir, MaxAge: conversationMaxAge, MaxBytes: conversationMaxBytes}).Expire()
	})

	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.unsaved, session.id)
	if err != nil {
		slog.Warn("cannot store a conversation; it will not resume after a restart", "session", session.id, "error", err)
		c.unsaved[session.id] = session
	}
}

func (c *conversations) lock(ctx context.Context, id string, doing func(string)) (unlock func(), err error) {
	for {
		unlock, free := c.tryLock(id)
		if unlock != nil {
			return unlock, nil
		}
		doing("Waiting for this conversation's previous turn")
		select {
		case <-free:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// tryLock returns a way to unlock, or else a channel that says when to try again.
func (c *conversations) tryLock(id string) (unlock func(), free <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if taken := c.busy[id]; taken != nil {
		return nil, taken
	}
	held := make(chan struct{})
	c.busy[id] = held
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.busy, id)
		close(held)
	}, nil
}
