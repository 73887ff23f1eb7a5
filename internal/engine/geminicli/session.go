package geminicli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"gemini-bridge/internal/engine/geminicli/acp"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// worker is a running CLI, and what the engine knows of its sessions.
type worker struct {
	*acp.Worker
	responses responseLog
	sessions  sync.Map // *session by conversation; a turn takes its own out while it runs
}

// session is a conversation as one worker holds it.
type session struct {
	transcript transcript
	token      string   // for the toolbox
	tools      []string // the names of those that it was offered
	hasTools   bool     // the CLI took them
	// historySize is the history's size after the session's last turn. If that has
	// changed, another worker has played a turn since.
	historySize int
}

func (e *Engine) workerFor(w *acp.Worker) *worker {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.workers[w] == nil {
		e.workers[w] = &worker{Worker: w, responses: responseLog{path: filepath.Join(w.Scratch(), responsesFile)}}
		w.AfterLoss(func() {
			e.mu.Lock()
			defer e.mu.Unlock()
			delete(e.workers, w)
		})
	}
	return e.workers[w]
}

// open makes the conversation ready for its prompt on some worker. Nothing has
// reached the model yet, so a worker that is lost is simply replaced.
func (t *turn) open(ctx context.Context) (release func(), err error) {
	const attempts = 3
	for attempt := 1; ; attempt++ {
		w, err := t.engine.pool.Acquire(ctx, &t.launch.Launch, t.Progress.Doing)
		if err == nil {
			t.worker, t.withdrawTools = t.engine.workerFor(w), func() {}
			release = func() {
				t.withdrawTools()
				t.engine.pool.Release(w)
			}
			if err = t.openSession(ctx); err == nil {
				return release, nil
			}
			release()
		}
		if lost, ok := errors.AsType[*acp.LostError](err); !ok || !lost.WorthRetrying || attempt == attempts {
			return nil, err
		}
	}
}

func (t *turn) openSession(ctx context.Context) (err error) {
	tools := t.Tools.Declarations()
	if t.Tools.Scope.Access == workspace.Full {
		tools = nil
	}
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	held, _ := t.worker.sessions.LoadAndDelete(t.Conversation)
	s, isFresh := held.(*session)
	if isFresh = isFresh && s.historySize == t.history.size && slices.Equal(s.tools, names); !isFresh {
		s = &session{token: rand.Text(), tools: names, hasTools: len(tools) == 0}
	}
	t.session = s
	t.hasTools.Store(s.hasTools)

	var servers []acp.Server
	if len(tools) > 0 {
		server, withdraw, err := t.engine.tools.offer(s.token, tools, t)
		if err != nil {
			return err
		}
		servers, t.withdrawTools = []acp.Server{server}, withdraw
	}
	switch {
	case isFresh:
	case len(t.history.records) == 0:
		s.transcript, err = t.newSession(ctx, servers)
	default:
		s.transcript, err = t.loadSession(ctx, servers)
	}
	if err != nil {
		return err
	}
	offered, err := t.worker.Models(ctx)
	if err != nil {
		return err
	}
	// This also proves that the worker is alive before it gets the prompt.
	return t.worker.SetModel(ctx, s.transcript.sessionID, cmp.Or(t.Model, offered.Current))
}

func (t *turn) newSession(ctx context.Context, servers []acp.Server) (transcript, error) {
	id, err := t.worker.NewSession(ctx, servers...)
	if err != nil {
		return transcript{}, err
	}
	// If the file is not there, the CLI could not write it, or a starting one has just deleted it.
	return t.transcriptAt(findTranscript(t.chats(), id), id), nil
}

// loadSession opens a session under the conversation's own id. The CLI reads the
// transcript only while it loads, so the history need not stay there.
func (t *turn) loadSession(ctx context.Context, servers []acp.Server) (transcript, error) {
	if t.chats() == "" { // The CLI names the folder when it opens its first session.
		if _, err := t.worker.Models(ctx); err != nil {
			return transcript{}, err
		}
	}
	tr := t.transcriptAt("", t.Conversation)
	defer removeTranscript(tr.path)
	if err := tr.fill(t.history.records); err != nil {
		return tr, fault.New(fault.Unavailable, "cannot hand Gemini CLI the conversation's history: %w. Free some space, and try again", err)
	}
	return tr, t.worker.LoadSession(ctx, t.Conversation, servers...)
}

// transcriptAt takes the name that the CLI would give a new transcript, if path is "".
func (t *turn) transcriptAt(path, sessionID string) transcript {
	if path == "" {
		path = filepath.Join(cmp.Or(t.chats(), t.worker.Scratch()), fmt.Sprintf("session-%s-%.8s.jsonl", time.Now().UTC().Format("2006-01-02T15-04"), sessionID))
	}
	if t.Tools.Scope.Access != workspace.Full && t.chats() != "" {
		_ = os.Chmod(filepath.Dir(t.chats()), 0o700) // All that the CLI keeps there is about our conversations.
	}
	return transcript{path: path, sessionID: sessionID, dir: t.launch.Dir, lock: t.History.LockFile()}
}

func (t *turn) chats() string {
	if t.chatsDir == "" {
		t.chatsDir = chatsDir(t.Config, t.launch.Dir)
	}
	return t.chatsDir
}
