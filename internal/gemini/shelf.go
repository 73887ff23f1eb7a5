package gemini

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"time"

	"gemini-bridge/internal/store"
)

// Whenever CLI 0.72 starts, it reads every transcript of its folder, and deletes
// those that hold no prompt yet. So each start is slower than the last, and a
// conversation that begins at that moment can never be resumed.
//
// The bridge therefore gives each of its transcripts a second name, on a shelf
// where the CLI does not look. The name that the CLI knows exists only while a
// worker has the session, and comes back from the shelf if it is deleted.

// shelfName is a folder among the transcripts, so that hard links work.
const shelfName = "gemini-bridge"

func shelved(path string) string {
	return filepath.Join(filepath.Dir(path), shelfName, filepath.Base(path))
}

// secure makes sure that the whole transcript has both names. No turn of the
// session may be in progress.
func (t transcript) secure() (path string, err error) {
	if path = t.path(); path == "" {
		return "", os.ErrNotExist
	}
	live, liveErr := os.Stat(path)
	kept, keptErr := os.Stat(shelved(path))
	switch {
	case keptErr != nil:
		return path, errors.Join(t.ensureHeader(path), os.MkdirAll(filepath.Dir(shelved(path)), 0o700), os.Link(path, shelved(path)))
	case liveErr != nil:
		return path, os.Link(shelved(path), path)
	case os.SameFile(live, kept):
		return path, nil
	}
	// The name was deleted, and the CLI went on writing under it.
	beginning, beginningErr := os.ReadFile(shelved(path))
	rest, restErr := os.ReadFile(path)
	if err = errors.Join(beginningErr, restErr); err == nil {
		err = store.WriteAtomic(shelved(path), append(beginning, rest...), 0o600)
	}
	if err != nil {
		slog.Warn("cannot restore a conversation's history", "session", t.sessionID, "error", err)
		return path, err
	}
	return path, errors.Join(os.Remove(path), os.Link(shelved(path), path))
}

// ensureHeader mends a transcript that was deleted before it could be secured.
func (t transcript) ensureHeader(path string) error {
	const start = `{"sessionId":`
	content, err := os.ReadFile(path)
	if err != nil || bytes.HasPrefix(content, []byte(start)) {
		return err
	}
	header := fmt.Appendf(nil, start+`%q,"projectHash":"%x"}`+"\n", t.sessionID, sha256.Sum256([]byte(t.dir)))
	return store.WriteAtomic(path, append(header, content...), 0o600)
}

// shelve takes the conversations that a stopped worker held out of the CLI's
// sight. Where there are no hard links, they stay as the CLI keeps them.
func (s *Service) shelve(w *worker) {
	for _, id := range w.openedSessions() {
		unlock, _ := s.conversations.tryLock(id)
		if unlock == nil {
			continue
		}
		if session, err := s.conversations.load(id); err == nil && session.Worker == w.id {
			if path, err := (transcript{w.launch.user, session.Dir, id}).secure(); err == nil {
				_ = os.Remove(path)
			}
		}
		unlock()
	}
}

// expireShelf does for a folder's shelf what the CLI does for its transcripts.
func (u *user) expireShelf(dir string) {
	retention := u.settings.General.SessionRetention
	count, unit := 30, 'd'
	_, _ = fmt.Sscanf(retention.MaxAge, "%d%c", &count, &unit) // Unset leaves the CLI's default.
	const day = 24 * time.Hour
	age := time.Duration(count) * map[rune]time.Duration{'h': time.Hour, 'd': day, 'w': 7 * day, 'm': 30 * day}[unit]
	// The CLI takes a period that it cannot read, or one under a day, for none.
	if age >= day && (retention.Enabled == nil || *retention.Enabled) {
		(&store.Dir{Path: filepath.Join(u.chats(dir), shelfName), MaxAge: age, MaxBytes: math.MaxInt64}).Expire()
	}
}
