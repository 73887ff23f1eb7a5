// Package acp keeps `gemini --acp` processes warm, and talks the Agent Client
// Protocol to them. It knows of workers and sessions, and nothing of conversations.
package acp

import (
	"bufio"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"gemini-bridge/internal/proc"
)

// startLimit allows for a cold disk or a virus scanner.
const startLimit = 30 * time.Second

// Launch is how to start one kind of worker.
type Launch struct {
	// Key names the kind. Calls whose launches have the same key share a worker.
	Key string
	// Fingerprint covers all that the process reads only when it starts.
	Fingerprint [sha256.Size]byte
	// Folder tells the working folder from one that is made anew under its name.
	Folder fs.FileInfo
	Dir    string

	// Command prepares the start of a worker whose private temporary folder is scratch.
	Command func(scratch string) (proc.Command, error)
	// CheckVersion refuses a CLI that is too old.
	CheckVersion func(version string) error
	// RegistryLock is the lock file that a CLI takes while it opens a session.
	RegistryLock string
	// SilenceLimit is how long a worker may leave a ping unanswered before it counts as frozen.
	SilenceLimit time.Duration
}

// replaces reports whether a worker from the earlier launch is out of date.
func (l *Launch) replaces(earlier *Launch) bool {
	return l.Fingerprint != earlier.Fingerprint || !os.SameFile(l.Folder, earlier.Folder)
}

// Worker is one running CLI, which serves many sessions at once.
type Worker struct {
	launch *Launch

	// life ends, with the reason as its cause, when the worker is of no more use.
	life context.Context
	lose context.CancelCauseFunc

	// ready is closed when start has set the fields below it.
	ready    chan struct{}
	startErr error
	version  string
	scratch  string
	conn     *sdk.Connection

	// opening lets one session open at a time. Eight at once take 13 s, as they
	// back off from each other's lock file; in turn they take 0.25 s.
	opening chan struct{}

	mu        sync.Mutex
	listeners map[string]Listener // by session
	sessions  int                 // how many it has opened
	offered   *Models
}

// LostError says why a worker stopped serving.
type LostError struct {
	Reason        string
	Log           string // the end of its stderr
	WorthRetrying bool   // a new worker may well do better
}

func (e *LostError) Error() string { return "Gemini CLI " + e.Reason }

func newWorker(l *Launch) *Worker {
	w := &Worker{launch: l, ready: make(chan struct{}), opening: make(chan struct{}, 1), listeners: map[string]Listener{}}
	w.life, w.lose = context.WithCancelCause(context.Background())
	return w
}

// Version returns the CLI's version.
func (w *Worker) Version() string { return w.version }

// Scratch returns the worker's private temporary folder.
func (w *Worker) Scratch() string { return w.scratch }

// AfterLoss calls f, on a goroutine of its own, when the worker stops serving.
func (w *Worker) AfterLoss(f func()) { context.AfterFunc(w.life, f) }

func (w *Worker) start(procs *proc.Supervisor) {
	defer close(w.ready)
	err := w.spawn(procs)
	if err == nil {
		err = w.initialize()
	}
	if err != nil {
		w.startErr = err
		w.lose(err)
	}
}

func (w *Worker) spawn(procs *proc.Supervisor) (err error) {
	if w.scratch, err = procs.TempDir(); err != nil {
		return err
	}
	var process *proc.Process
	command, err := w.launch.Command(w.scratch)
	if err == nil {
		process, err = procs.Start(command)
	}
	if err != nil {
		_ = os.RemoveAll(w.scratch)
		return err
	}
	slog.Debug("started Gemini CLI", "folder", command.Dir)
	w.conn = sdk.NewConnection(w.serve, process.Stdin, w.divertUpdates(process.Stdout))
	w.conn.SetLogger(slog.New(slog.DiscardHandler)) // It would log whole messages.
	go w.cleanUpOnExit(process)
	return nil
}

// cleanUpOnExit waits until the process ends or the worker is lost, whichever is first.
func (w *Worker) cleanUpOnExit(process *proc.Process) {
	var log proc.Tail
	logged := make(chan struct{})
	go func() {
		defer close(logged)
		w.readLog(io.TeeReader(process.Stderr, &log))
	}()
	select {
	case <-w.life.Done():
	case <-w.conn.Done():
	}
	// A process that closed its output is about to exit, and its last words say why.
	select {
	case <-w.life.Done():
	case <-logged:
	case <-time.After(time.Second):
	}
	process.Stop()
	const killedBySignal = 128
	code := process.ExitCode()
	w.lose(&LostError{Reason: fmt.Sprintf("exited with code %d", code), Log: log.String(), WorthRetrying: isClosed(w.ready) || code > killedBySignal})
	_ = os.RemoveAll(w.scratch)
}

// readLog passes each line of stderr to every listener. A long line comes in pieces.
func (w *Worker) readLog(stderr io.Reader) {
	for lines := bufio.NewReader(stderr); ; {
		line, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		w.mu.Lock()
		listeners := slices.Collect(maps.Values(w.listeners))
		w.mu.Unlock()
		for _, l := range listeners {
			l.Logged(string(line))
		}
	}
}

func (w *Worker) initialize() error {
	defer w.loseUnlessAnswered(startLimit, false)()
	reply, err := send[sdk.InitializeResponse](w, sdk.AgentMethodInitialize, sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	if err != nil {
		return err
	}
	if w.version = "0"; reply.AgentInfo != nil && reply.AgentInfo.Version != "" {
		w.version = reply.AgentInfo.Version
	}
	return w.launch.CheckVersion(w.version)
}

// stop ends the process in the background. Stopping twice is safe.
func (w *Worker) stop() { w.lose(&LostError{Reason: "was stopped", WorthRetrying: true}) }

func (w *Worker) isLost() bool { return w.life.Err() != nil }
