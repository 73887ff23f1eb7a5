package agent

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/prompt"
	"gemini-bridge/internal/store"
)

const (
	// conversationVersion changes only together with a migration in [conversations.load].
	conversationVersion = 2
	// maxConversationBytes caps all conversations together. How long they are kept
	// is the user's Gemini setting.
	maxConversationBytes = 1 << 30
)

// The files of a conversation, by ending. Both only ever grow, a line at a time.
const (
	recordFile  = ".jsonl"
	historyFile = ".history.jsonl"
)

// conversation is what it takes to go on from an id alone. Each line of its record
// is one of these, laid over the lines before it.
type conversation struct {
	Version     int           `json:"version"`
	Engine      engine.Name   `json:"engine"`
	Dir         string        `json:"dir"`
	InEmptyDir  bool          `json:"in_empty_dir"`
	IncludeDirs []string      `json:"include_dirs"`
	Model       string        `json:"model"`
	Effort      engine.Effort `json:"effort"`
	// Proposals are jobs whose changes may not be written yet, the newest first. There
	// are two while a task runs, since it may be killed before it has made a change.
	Proposals []string `json:"proposals"`
	// Memory has, in a line, only what is new.
	Memory prompt.Memory `json:"memory,omitzero"`

	id string
	// isFirstRelease marks a record of version 1, whose history Gemini CLI kept.
	isFirstRelease bool
}

// conversations stores them.
type conversations struct {
	store.Buffered
	firstRelease *store.Dir
	expiring     sync.WaitGroup
}

func newConversations(stateDir string) *conversations {
	const day = 24 * time.Hour
	return &conversations{
		Buffered:     store.Buffered{Dir: &store.Dir{Path: filepath.Join(stateDir, "conversations"), MaxAge: 30 * day, MaxBytes: maxConversationBytes}},
		firstRelease: &store.Dir{Path: filepath.Join(stateDir, "sessions"), MaxAge: 90 * day, MaxBytes: 100 << 20},
	}
}

// newConversationID returns a random UUID, which is the form that Gemini CLI wants for a session.
func newConversationID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // It never fails.
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func errNoConversation(id string) error {
	return fault.New(fault.Invalid, "there is no conversation %.80q here. It may have expired, or belong to a folder that this server does not share. "+
		"Pass the session_id of an earlier result, or leave it out to start a new one", id)
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func (c *conversations) load(id string) (past conversation, err error) {
	if !store.IsID(id) {
		return past, errNoConversation(id)
	}
	lines, err := c.ReadLines(id + recordFile)
	if isMissing(err) || err == nil && len(lines) == 0 {
		past.Engine, past.isFirstRelease = engine.CLI, true
		lines, err = c.firstRelease.Read(id + ".json")
	}
	if isMissing(err) {
		return past, errNoConversation(id)
	}
	for line := range bytes.Lines(lines) {
		if err == nil {
			err = store.DecodeInto(&past, line, conversationVersion)
		}
	}
	if err != nil {
		return past, fault.New(fault.Unavailable, "cannot read conversation %s: %w. Leave out session_id to start a new one", id, err)
	}
	past.id = id
	return past, nil
}

// save stores the conversation as it is now, with what the model has newly learned.
func (c *conversations) save(now conversation, learned prompt.Memory) error {
	now.Version, now.Memory = conversationVersion, learned
	line, err := json.Marshal(now)
	if err == nil {
		err = c.Append(now.id+recordFile, append(line, '\n'))
	}
	if err != nil {
		return fault.New(fault.Unavailable, "cannot store the conversation: %w. Free some space, and try again", err)
	}
	return nil
}

// expire tidies the folders in the background, at most once a minute.
func (c *conversations) expire(retention time.Duration) {
	c.SetMaxAge(retention)
	c.expiring.Go(func() {
		c.ExpireNowAndThen()
		c.firstRelease.ExpireNowAndThen()
	})
}

// history is the [engine.History] of one conversation.
type history struct {
	*conversations
	id string
}

func (h history) Read() ([]byte, error) {
	lines, err := h.ReadLines(h.id + historyFile)
	if isMissing(err) {
		return nil, nil
	}
	return lines, err
}

func (h history) Append(lines []byte) error { return h.Buffered.Append(h.id+historyFile, lines) }
func (h history) LockFile() string          { return h.Dir.LockFile(h.id) }
