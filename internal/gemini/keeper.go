package gemini

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"sync"
	"time"

	"gemini-bridge/internal/workspace"
)

// keepFor is how long a starting CLI may take over its clean-up.
const keepFor = 10 * time.Second

// keeper saves new conversations from CLI 0.72's clean-up. Every CLI that starts
// in a folder, a worker's successor too, lists the transcripts that hold no
// prompt yet and deletes them a moment later. The session goes on, appending to
// a file that lacks its beginning, and can never be resumed.
//
// So each new transcript is held open for a while, and put back if it goes.
type keeper struct {
	mu   sync.Mutex
	kept map[string]*keptTranscript // by session
}

type keptTranscript struct {
	transcript
	name string
	file *os.File // nil if it had gone already
}

func (k *keeper) keep(t transcript) {
	kept := &keptTranscript{transcript: t, name: t.path()}
	kept.file, _ = os.Open(kept.name)
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.kept == nil {
		k.kept = map[string]*keptTranscript{}
	}
	k.kept[t.sessionID] = kept
}

// restore puts a session's transcript back if it was deleted. No turn of the
// session may be in progress.
func (k *keeper) restore(sessionID string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if kept := k.kept[sessionID]; kept != nil {
		kept.restore()
	}
}

// release is a last restore.
func (k *keeper) release(sessionID string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if kept := k.kept[sessionID]; kept != nil {
		kept.restore()
		_ = kept.file.Close()
		delete(k.kept, sessionID)
	}
}

// restoreAll is for the end, when no CLI writes any more.
func (k *keeper) restoreAll() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, kept := range k.kept {
		kept.restore()
	}
}

func (kept *keptTranscript) restore() {
	held, _ := kept.file.Stat()
	if current, err := os.Stat(kept.name); err == nil && os.SameFile(held, current) {
		return
	}
	if kept.name == "" {
		kept.name = kept.path()
	}
	if kept.name == "" {
		return
	}
	beginning, _ := io.ReadAll(io.NewSectionReader(kept.file, 0, math.MaxInt64))
	rest, _ := os.ReadFile(kept.name)
	header := fmt.Sprintf(`{"sessionId":%q,"projectHash":"%x"}`+"\n", kept.sessionID, sha256.Sum256([]byte(kept.dir)))
	if err := workspace.WriteAtomic(kept.name, []byte(cmp.Or(string(beginning), header)+string(rest)), 0o600); err != nil {
		slog.Warn("cannot restore a conversation's history", "session", kept.sessionID, "error", err)
		return
	}
	_ = kept.file.Close()
	kept.file, _ = os.Open(kept.name)
}
