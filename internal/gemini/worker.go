package gemini

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/acp-go-sdk"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
)

const (
	// answerLimit is how long a request that needs no model may go unanswered.
	answerLimit = 10 * time.Second
	// startLimit is longer, for a cold disk or a virus scanner.
	startLimit = 30 * time.Second
)

// worker is one running `gemini --acp`, which serves many sessions at once.
type worker struct {
	id     string
	launch *launch

	// life ends, with the reason as its cause, when the worker is of no more use.
	life context.Context
	lose context.CancelCauseFunc

	// ready is closed when start has set the fields below it.
	ready    chan struct{}
	startErr error
	version  string
	scratch  string
	conn     *acp.Connection

	// opening lets one session open at a time. Eight at once take 13 s, as they
	// back off from each other's lock file; in turn they take 0.25 s.
	opening   chan struct{}
	busyUntil atomic.Int64 // Unix time; see [worker.allowTimeFor]

	mu        sync.Mutex
	listeners map[string]listener // by session
	opened    []string            // the ids of its sessions
	offered   *modelList
}

// lostError says why a worker stopped serving.
type lostError struct {
	reason        string
	log           string // the end of its stderr
	worthRetrying bool   // a new worker may well do better
}

func (e *lostError) Error() string { return "Gemini CLI " + e.reason }

func newWorker(l *launch) *worker {
	w := &worker{id: rand.Text(), launch: l, ready: make(chan struct{}), opening: make(chan struct{}, 1), listeners: map[string]listener{}}
	w.life, w.lose = context.WithCancelCause(context.Background())
	return w
}

func (w *worker) start(procs *proc.Supervisor) {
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

func (w *worker) spawn(procs *proc.Supervisor) (err error) {
	if w.scratch, err = procs.TempDir(); err != nil {
		return err
	}
	var process *proc.Process
	if err = w.launch.writePolicy(w.scratch); err == nil {
		process, err = procs.Start(w.launch.inScratch(w.scratch))
	}
	if err != nil {
		_ = os.RemoveAll(w.scratch)
		return err
	}
	w.conn = acp.NewConnection(w.serve, bareNotFound{process.Stdin}, w.divertUpdates(process.Stdout))
	w.conn.SetLogger(slog.New(slog.DiscardHandler)) // It would log whole messages.
	go w.outlive(process)
	return nil
}

// outlive cleans up once the process ends or the worker is lost, whichever is first.
func (w *worker) outlive(process *proc.Process) {
	var log proc.Tail
	logged := make(chan struct{})
	go func() {
		defer close(logged)
		_, _ = io.Copy(&log, process.Stderr)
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
	w.lose(&lostError{reason: fmt.Sprintf("exited with code %d", code), log: log.String(), worthRetrying: isClosed(w.ready) || code > killedBySignal})
	_ = os.RemoveAll(w.scratch)
}

func (w *worker) initialize() error {
	reply, err := ask[acp.InitializeResponse](w, startLimit, acp.AgentMethodInitialize, acp.InitializeRequest{
		ProtocolVersion: acp.ProtocolVersionNumber,
		// The CLI's editing tools then read and write through the gate.
		ClientCapabilities: acp.ClientCapabilities{Fs: acp.FileSystemCapabilities{ReadTextFile: true, WriteTextFile: true}},
	})
	if err != nil {
		return err
	}
	if reply.AgentInfo == nil || reply.AgentInfo.Version == "" {
		return fault.New(fault.NotInstalled, "this Gemini CLI is too old to tell its version: %s or later is needed. %s", OldestVersion, installAdvice)
	}
	w.version = reply.AgentInfo.Version
	return checkVersion(w.version)
}

// stop ends the process in the background. Stopping twice is safe.
func (w *worker) stop() { w.lose(&lostError{reason: "was stopped", worthRetrying: true}) }

func (w *worker) isLost() bool { return w.life.Err() != nil }

// send makes a request and waits for as long as the worker lives.
func send[Reply, Params any](w *worker, method string, params Params) (Reply, error) {
	// Losing the worker ends the process, and with it this request.
	reply, err := acp.SendRequest[Reply](w.conn, context.Background(), method, params)
	if refusal, ok := errors.AsType[*acp.RequestError](err); ok && isLocal(refusal) {
		select {
		case <-w.life.Done():
		case <-time.After(answerLimit):
			w.lose(&lostError{reason: "broke the protocol", worthRetrying: true})
		}
		err = context.Cause(w.life)
	}
	return reply, err
}

// ask is send for a request that needs no model. A worker that leaves it
// unanswered is given up.
func ask[Reply, Params any](w *worker, limit time.Duration, method string, params Params) (Reply, error) {
	defer w.expectAnswer(limit)()
	return send[Reply](w, method, params)
}

// expectAnswer gives the worker up unless answered is called in time.
func (w *worker) expectAnswer(limit time.Duration) (answered func()) {
	waiting, answered := context.WithCancel(w.life)
	go func() {
		for wait := limit; pause(waiting, wait); {
			if wait = time.Until(time.Unix(w.busyUntil.Load(), 0)); wait <= 0 {
				w.lose(&lostError{reason: fmt.Sprintf("did not answer for %s", limit), worthRetrying: limit < startLimit})
			}
		}
	}()
	return answered
}

// allowTimeFor excuses the worker while it edits a large file. The CLI answers
// nothing while it works out a diff, which can take many seconds.
func (w *worker) allowTimeFor(content string) {
	const manyLines, allowance = 1000, 2 * time.Minute
	if strings.Count(content, "\n") >= manyLines {
		w.busyUntil.Store(time.Now().Add(allowance).Unix())
	}
}

// abandonable runs step and returns its result, or returns early when ctx ends.
// The step goes on regardless, since the CLI cannot abort it.
func abandonable[T any](ctx context.Context, step func() (T, error)) (result T, err error) {
	type outcome struct {
		result T
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		result, err := step()
		done <- outcome{result, err}
	}()
	select {
	case o := <-done:
		return o.result, o.err
	case <-ctx.Done():
		return result, context.Cause(ctx)
	}
}
