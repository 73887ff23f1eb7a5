package geminicli

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"gemini-bridge/internal/store"
)

// stored is an [engine.History].
type stored struct{ lines []byte }

func (s *stored) Read() ([]byte, error) { return s.lines, nil }
func (s *stored) LockFile() string      { return "" }

func (s *stored) Append(lines []byte) error {
	s.lines = append(s.lines, lines...)
	return nil
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func save(t *testing.T, path, content string) {
	t.Helper()
	equal(t, store.WriteAtomic(path, []byte(content), 0o700), nil)
}

func isThere(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestKilledTurnIsTakenInOnceWithoutItsTornLine(t *testing.T) {
	for _, wasShelved := range []bool{false, true} {
		chats, lines := t.TempDir(), &stored{}
		tr := transcript{path: filepath.Join(chats, "session.jsonl"), lock: filepath.Join(t.TempDir(), "lock")}
		first, second := said("1", "user", "a")+said("2", "gemini", "b"), said("3", "user", "c")
		killed := &history{store: lines}
		equal(t, errors.Join(killed.endTurn([]byte(first)), killed.beginTurn(tr.path), tr.clear()), nil)
		save(t, tr.path, string(readTranscript(tr.path))+second+`{"id":"4","type":"gem`)
		if wasShelved {
			shelveLeftovers(chats, time.Hour)
			equal(t, isThere(tr.path), false)
		}
		for range 2 {
			h, err := loadHistory(lines)
			equal(t, err, nil)
			equal(t, []any{string(h.records), h.size, isThere(tr.path), isThere(shelved(tr.path))}, []any{first + second, len(lines.lines), false, false})
		}
	}
}

func TestHistoryOfANewerBridgeIsRefused(t *testing.T) {
	_, err := loadHistory(&stored{append([]byte(`{"version":2}`+"\n"), mark{}.line()...)})
	equal(t, errors.Is(err, store.ErrNewer), true)
}

func TestOnlyOurIdleTranscriptsAreShelved(t *testing.T) {
	chats, locks := t.TempDir(), &store.Dir{Path: t.TempDir()}
	unlock, err := locks.Lock(t.Context(), "busy", func() {})
	equal(t, err, nil)
	defer unlock()
	for _, id := range []string{"busy", "idle"} {
		equal(t, transcript{path: filepath.Join(chats, id+".jsonl"), lock: locks.LockFile(id)}.clear(), nil)
	}
	save(t, filepath.Join(chats, "users.jsonl"), `{"sessionId":"x"}`+"\n")
	shelveLeftovers(chats, time.Hour)
	for name, want := range map[string]bool{"busy.jsonl": false, "idle.jsonl": true, "users.jsonl": false} {
		path := filepath.Join(chats, name)
		equal(t, []any{name, isThere(shelved(path)), isThere(path)}, []any{name, want, !want})
	}
}
