package acp

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

const (
	// openingTurn is how long a session that is opening holds up the next. The lock
	// that they contend for is taken early, and what follows may wait for Google.
	openingTurn = 500 * time.Millisecond
	// cancelLimit is how long the CLI has to end a turn that is cancelled.
	cancelLimit = 3 * time.Second
)

// Models are those that the CLI offers to the signed-in account.
type Models struct {
	Current   string `json:"currentModelId"`
	Available []struct {
		ID string `json:"modelId"`
	} `json:"availableModels"`
}

// Server is an MCP server that a session reaches over HTTP.
type Server struct {
	Type    string   `json:"type"` // always "http"
	Name    string   `json:"name"`
	URL     string   `json:"url"`
	Headers []Header `json:"headers"`
}

// Header is an HTTP header.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type sessionRequest struct {
	SessionID string   `json:"sessionId,omitempty"`
	Dir       string   `json:"cwd"`
	Servers   []Server `json:"mcpServers"`
}

type sessionReply struct {
	SessionID string `json:"sessionId"`
	Models    Models `json:"models"`
}

// NewSession returns the id of a new session.
func (w *Worker) NewSession(ctx context.Context, servers ...Server) (id string, err error) {
	reply, err := w.open(ctx, func() (sessionReply, error) {
		return ask[sessionReply](w, sdk.AgentMethodSessionNew, sessionRequest{"", w.launch.Dir, append([]Server{}, servers...)})
	})
	return reply.SessionID, err
}

// LoadSession opens a session from its transcript, in place of any with that id. It
// returns once the CLI has replayed the history, so that none of that can be taken
// for the next answer.
func (w *Worker) LoadSession(ctx context.Context, id string, servers ...Server) error {
	_, err := w.open(ctx, func() (sessionReply, error) {
		replay := &replay{ended: make(chan struct{})}
		defer w.Listen(id, replay)()
		reply, err := ask[sessionReply](w, sdk.AgentMethodSessionLoad, sessionRequest{id, w.launch.Dir, append([]Server{}, servers...)})
		if err != nil {
			return reply, err
		}
		defer w.pingMeanwhile()()
		select {
		case <-replay.ended:
			return reply, nil
		case <-w.life.Done():
			return reply, context.Cause(w.life)
		}
	})
	return err
}

// open runs a request that adds a session, when its turn comes.
func (w *Worker) open(ctx context.Context, request func() (sessionReply, error)) (sessionReply, error) {
	select {
	case w.opening <- struct{}{}:
	case <-ctx.Done():
		return sessionReply{}, context.Cause(ctx)
	}
	return abandonable(ctx, func() (sessionReply, error) {
		letNextIn := sync.OnceFunc(func() { <-w.opening })
		defer letNextIn()
		if w.isLost() {
			return sessionReply{}, context.Cause(w.life)
		}
		w.awaitRegistry()
		defer time.AfterFunc(openingTurn, letNextIn).Stop()
		reply, err := request()
		if err == nil {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.offered, w.sessions = &reply.Models, w.sessions+1
		}
		return reply, err
	})
}

func (w *Worker) sessionCount() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.sessions
}

// awaitRegistry waits briefly while another CLI, such as one that is starting,
// holds the lock that opening a session takes. CLI 0.72 would wait as well, but
// in steps that double from 100 ms.
func (w *Worker) awaitRegistry() {
	for began := time.Now(); time.Since(began) < time.Second; time.Sleep(2 * time.Millisecond) {
		if _, err := os.Stat(w.launch.RegistryLock); err != nil {
			return
		}
	}
}

// Models opens a session only if the worker has had none.
func (w *Worker) Models(ctx context.Context) (Models, error) {
	w.mu.Lock()
	offered := w.offered
	w.mu.Unlock()
	if offered != nil {
		return *offered, nil
	}
	if _, err := w.NewSession(ctx); err != nil {
		return Models{}, err
	}
	return w.Models(ctx)
}

// The ACP library has no type for this request.
const setModelMethod = "session/set_model"

type setModelRequest struct {
	SessionID string `json:"sessionId"`
	Model     string `json:"modelId"`
}

// SetModel chooses a session's model, by name or alias.
func (w *Worker) SetModel(ctx context.Context, sessionID, model string) error {
	_, err := abandonable(ctx, func() (struct{}, error) { return ask[struct{}](w, setModelMethod, setModelRequest{sessionID, model}) })
	return err
}

// ErrStuck is the error of a turn that the CLI did not end when it was cancelled.
// The session is of no more use.
var ErrStuck = errors.New("the turn did not end")

// Prompt sends a message, and returns why the turn ended. When ctx ends it cancels the turn.
func (w *Worker) Prompt(ctx context.Context, sessionID string, blocks []Block) (sdk.StopReason, error) {
	turn, end := context.WithCancelCause(context.Background())
	defer end(nil)
	defer context.AfterFunc(ctx, func() {
		defer time.AfterFunc(cancelLimit, func() { end(ErrStuck) }).Stop()
		// The CLI ignores a cancel that overtakes its prompt, so it is repeated.
		for ; turn.Err() == nil; pause(turn, 200*time.Millisecond) {
			_ = w.conn.SendNotification(turn, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: sdk.SessionId(sessionID)})
		}
	})()
	reply, err := abandonable(turn, func() (promptReply, error) {
		return ask[promptReply](w, sdk.AgentMethodSessionPrompt, promptRequest{sessionID, blocks})
	})
	return reply.StopReason, err
}

// replay listens to a session's history go by. The CLI lists its commands last.
type replay struct {
	once  sync.Once
	ended chan struct{}
}

func (r *replay) Updated(u Update) {
	if u.Kind == "available_commands_update" {
		r.once.Do(func() { close(r.ended) })
	}
}

func (*replay) Permits(ToolCall) bool { return false }
func (*replay) Logged(string)         {}
