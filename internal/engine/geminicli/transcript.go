package geminicli

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/store"
)

// The CLI records a session in a transcript, among those of its folder. Whenever a
// CLI starts, it reads all of them, and deletes those that hold no prompt yet. So
// the bridge keeps its own there only during a turn, with only that turn in them.
// One that a killed bridge has left is moved to a shelf, where the CLI does not
// look, until its conversation goes on.

const (
	// shelfName is a folder among the transcripts, so that moving one there is a rename.
	shelfName     = "gemini-bridge"
	maxShelfBytes = 1 << 30
	// placeholderID is a message that keeps a transcript from counting as empty.
	placeholderID = "gemini-bridge-placeholder"
)

// header is the first line of a transcript.
type header struct {
	SessionID   string    `json:"sessionId"`
	ProjectHash string    `json:"projectHash"`
	Started     time.Time `json:"startTime"`
	Updated     time.Time `json:"lastUpdated"`
	Kind        string    `json:"kind"`
	// Lock marks a transcript as the bridge's. That file is locked while it is in use.
	Lock string `json:"geminiBridgeLock"`
}

// transcript is the file in which the CLI records one session.
type transcript struct {
	path, sessionID string
	dir             string // the CLI's working folder
	lock            string
}

// fill replaces the transcript by one that holds these records.
func (t transcript) fill(records []byte) error {
	now := time.Now().UTC()
	first, _ := json.Marshal(header{t.sessionID, fmt.Sprintf("%x", sha256.Sum256([]byte(t.dir))), now, now, "main", t.lock}) // It always encodes.
	if err := os.MkdirAll(filepath.Dir(t.path), 0o700); err != nil {
		return err
	}
	_ = os.Remove(t.path) // The CLI makes files that anyone may read.
	return os.WriteFile(t.path, slices.Concat(first, []byte("\n"), records), 0o600)
}

// clear leaves the transcript ready to record a turn.
func (t transcript) clear() error {
	return t.fill([]byte(`{"id":"` + placeholderID + `","type":"user","content":[{"text":"A turn of gemini-bridge's is in progress."}]}` + "\n"))
}

// readTranscript returns the whole lines of the transcript at path, or on the shelf beside it.
func readTranscript(path string) []byte {
	earlier, _ := os.ReadFile(shelved(path))
	content, _ := os.ReadFile(path)
	return slices.Concat(store.WholeLines(earlier), store.WholeLines(content))
}

func removeTranscript(path string) {
	_, _ = os.Remove(path), os.Remove(shelved(path))
}

func shelved(path string) string {
	return filepath.Join(filepath.Dir(path), shelfName, filepath.Base(path))
}

// findTranscript returns the path of a session's transcript in a folder, or "".
func findTranscript(dir, sessionID string) string {
	ending := "-" + sessionID[:min(8, len(sessionID))] + ".jsonl"
	entries, _ := os.ReadDir(dir)
	if i := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.HasSuffix(e.Name(), ending) }); i >= 0 {
		return filepath.Join(dir, entries[i].Name())
	}
	return ""
}

// chatsDir returns the folder that holds the transcripts of a CLI which runs in dir.
// It is "" if none has run there yet.
func chatsDir(config *geminiconfig.Config, dir string) string {
	var registry struct {
		Projects map[string]string `json:"projects"`
	}
	_ = geminiconfig.ReadJSON(&registry, config.File("projects.json"))
	if runtime.GOOS == "windows" {
		dir = strings.ToLower(dir)
	}
	if name := registry.Projects[dir]; name != "" {
		return config.File("tmp", name, "chats")
	}
	return ""
}

// shelveLeftovers takes the transcripts that any bridge has left in chats out of the CLI's sight.
func shelveLeftovers(chats string, maxAge time.Duration) {
	if chats == "" {
		return
	}
	shelf := &store.Dir{Path: filepath.Join(chats, shelfName), MaxAge: maxAge, MaxBytes: maxShelfBytes}
	entries, _ := os.ReadDir(chats)
	for _, entry := range entries {
		path := filepath.Join(chats, entry.Name())
		live, liveErr := os.Stat(path)
		// The first release gave each of its transcripts a second name on the shelf.
		if kept, err := os.Stat(shelved(path)); err == nil && liveErr == nil && os.SameFile(live, kept) {
			_, _ = os.Chmod(path, 0o600), os.Remove(path)
		} else if lock := lockOf(path); lock != "" && !store.IsLocked(lock) && os.MkdirAll(shelf.Path, 0o700) == nil {
			_ = os.Rename(path, shelved(path))
		}
	}
	shelf.Expire()
}

// lockOf returns the lock file that a transcript of the bridge's names, and otherwise "".
func lockOf(path string) string {
	const longestHeader = 8192
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	var h header
	line, _ := bufio.NewReader(io.LimitReader(file, longestHeader)).ReadBytes('\n')
	_ = json.Unmarshal(line, &h) // It may be any file.
	return h.Lock
}
