package gemini

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/coder/acp-go-sdk"
)

// modelList is the models that the CLI offers to the signed-in account.
type modelList struct {
	Current   string `json:"currentModelId"`
	Available []struct {
		ID string `json:"modelId"`
	} `json:"availableModels"`
}

type sessionReply struct {
	SessionID string    `json:"sessionId"`
	Models    modelList `json:"models"`
}

func (w *worker) newSession(ctx context.Context) (id string, err error) {
	reply, err := w.open(ctx, func() (sessionReply, error) {
		return ask[sessionReply](w, answerLimit, acp.AgentMethodSessionNew, acp.NewSessionRequest{Cwd: w.launch.command.Dir, McpServers: []acp.McpServer{}})
	})
	return reply.SessionID, err
}

// loadSession returns once the CLI has replayed the history, so that none of it
// can be taken for the next answer.
func (w *worker) loadSession(ctx context.Context, id string) error {
	_, err := w.open(ctx, func() (sessionReply, error) {
		replay := &replay{ended: make(chan struct{})}
		defer w.listen(id, replay)()
		reply, err := ask[sessionReply](w, answerLimit, acp.AgentMethodSessionLoad, acp.LoadSessionRequest{
			SessionId: acp.SessionId(id), Cwd: w.launch.command.Dir, McpServers: []acp.McpServer{},
		})
		if err != nil {
			return reply, err
		}
		reply.SessionID = id
		defer w.expectAnswer(answerLimit)()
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
func (w *worker) open(ctx context.Context, request func() (sessionReply, error)) (sessionReply, error) {
	select {
	case w.opening <- struct{}{}:
	case <-ctx.Done():
		return sessionReply{}, context.Cause(ctx)
	}
	return abandonable(ctx, func() (sessionReply, error) {
		defer func() { <-w.opening }()
		if w.isLost() {
			return sessionReply{}, context.Cause(w.life)
		}
		if err := w.launch.writePolicy(w.scratch); err != nil {
			return sessionReply{}, err
		}
		w.awaitRegistry()
		reply, err := request()
		if err == nil {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.offered, w.opened = &reply.Models, append(w.opened, reply.SessionID)
		}
		return reply, err
	})
}

func (w *worker) openedSessions() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.opened
}

// awaitRegistry waits briefly while another CLI, such as one that is starting,
// holds the lock that opening a session takes. CLI 0.72 would wait as well, but
// in steps that double from 100 ms.
func (w *worker) awaitRegistry() {
	lock := w.launch.user.file("projects.json.lock")
	for began := time.Now(); time.Since(began) < time.Second; time.Sleep(2 * time.Millisecond) {
		if _, err := os.Stat(lock); err != nil {
			return
		}
	}
}

// models opens a session only if the worker has had none.
func (w *worker) models(ctx context.Context) (modelList, error) {
	w.mu.Lock()
	offered := w.offered
	w.mu.Unlock()
	if offered != nil {
		return *offered, nil
	}
	if _, err := w.newSession(ctx); err != nil {
		return modelList{}, err
	}
	return w.models(ctx)
}

func (w *worker) setModel(ctx context.Context, sessionID, model string) error {
	_, err := abandonable(ctx, func() (struct{}, error) {
		return ask[struct{}](w, answerLimit, "session/set_model", map[string]string{"sessionId": sessionID, "modelId": model})
	})
	return err
}

// ping returns nil if the worker answers. ACP has no ping, but the refusal of a
// session that does not exist serves as well.
func (w *worker) ping(ctx context.Context) error {
	err := w.setModel(ctx, "", "")
	if _, refused := errors.AsType[*acp.RequestError](err); refused {
		return nil
	}
	return err
}

// prompt sends the message and returns when the turn has ended. When ctx ends
// it cancels the turn. A worker that freezes meanwhile is given up.
func (w *worker) prompt(ctx context.Context, sessionID string, blocks []block) (promptReply, error) {
	turn, ended := context.WithCancel(context.Background())
	defer ended()
	defer context.AfterFunc(ctx, func() { w.cancelUntil(turn, sessionID) })()
	go w.pingUntil(turn)
	return send[promptReply](w, acp.AgentMethodSessionPrompt, promptRequest{sessionID, blocks})
}

// cancelUntil repeats itself, since the CLI ignores a cancel that overtakes its prompt.
func (w *worker) cancelUntil(turn context.Context, sessionID string) {
	defer w.expectAnswer(answerLimit)()
	for turn.Err() == nil {
		_ = w.conn.SendNotification(turn, acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: acp.SessionId(sessionID)})
		pause(turn, 200*time.Millisecond)
	}
}

// pingUntil tells a frozen worker from a slow model.
func (w *worker) pingUntil(turn context.Context) {
	for pause(turn, 2*time.Second) {
		_ = w.ping(turn) // Silence loses the worker, which fails the turn.
	}
}

// pause sleeps, and reports whether ctx is still going.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// replay listens to a session's history go by. The CLI lists its commands last.
type replay struct {
	once  sync.Once
	ended chan struct{}
}

func (r *replay) update(u update) {
	if u.Kind == "available_commands_update" {
		r.once.Do(func() { close(r.ended) })
	}
}
