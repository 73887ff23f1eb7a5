// Package proc finds programs, builds their environment and runs them so that
// neither they nor their descendants outlive the bridge.
package proc

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// treeVariable marks every process of a tree, so that one which left its
// parent and its process group can still be found. Gemini CLI passes variables
// with this prefix on to its own children, whatever else it strips.
const treeVariable = "GEMINI_CLI_BRIDGE_TREE"

// ErrClosed is returned for a program started after [Supervisor.Close].
var ErrClosed = errors.New("the bridge is shutting down")

// Supervisor owns the bridge's child processes and temporary folders.
// It is safe for concurrent use.
type Supervisor struct {
	id string

	mu       sync.Mutex
	closed   bool
	madeDirs bool
	started  int
	running  map[*Process]struct{}
	watchdog watchdog
}

// NewSupervisor returns a Supervisor that has started nothing yet.
//
// watchdogArgs are the arguments with which this executable runs [Watch]. With
// none, children survive a SIGKILL of this process on Unix.
func NewSupervisor(watchdogArgs ...string) *Supervisor {
	id := rand.Text()[:12]
	return &Supervisor{id: id, running: map[*Process]struct{}{}, watchdog: watchdog{id: id, args: watchdogArgs}}
}

// TempDir makes a private folder. The caller may remove it; otherwise it goes
// when the bridge does.
func (s *Supervisor) TempDir() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return "", ErrClosed
	}
	s.madeDirs = true
	dir, err := os.MkdirTemp("", tempPattern(s.id))
	if err != nil {
		return "", fmt.Errorf("cannot make a temporary folder: %w. Free some space, or point TMPDIR at a writable folder", err)
	}
	return dir, nil
}

// Close stops every process tree and removes the temporary folders.
// Closing twice is safe.
func (s *Supervisor) Close() {
	s.mu.Lock()
	s.closed = true
	running, madeDirs := slices.Collect(maps.Keys(s.running)), s.madeDirs
	s.mu.Unlock()

	var stopping sync.WaitGroup
	for _, p := range running {
		stopping.Go(p.Stop)
	}
	stopping.Wait()
	if madeDirs {
		removeTempDirs(s.id)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchdog.stop()
}

func tempPattern(id string) string { return "gemini-bridge-" + id + "-*" }

func removeTempDirs(id string) {
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if ours, _ := filepath.Match(tempPattern(id), entry.Name()); ours {
			_ = os.RemoveAll(filepath.Join(os.TempDir(), entry.Name()))
		}
	}
}
