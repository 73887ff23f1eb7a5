package geminicli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/engine/geminicli/acp"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/prompt"
	"gemini-bridge/internal/toolbox"
	"gemini-bridge/internal/workspace"
)

// turn is one [engine.Turn] in progress.
type turn struct {
	engine.Turn
	engine  *Engine
	launch  *launch
	history *history

	// These are set when the session is open.
	worker        *worker
	session       *session
	withdrawTools func()
	chatsDir      string
	hasTools      atomic.Bool

	// ctx ends when the turn is cancelled, or the bridge stops it through abort.
	ctx   context.Context
	abort context.CancelCauseFunc

	replies  replies
	ownCalls ownCalls
	pictures pictures
	// serving is held for reading by each call to the toolbox, so that the turn can wait for the last.
	serving sync.RWMutex
	// announced has an element for each call to the toolbox that the CLI has announced, and not yet made.
	announced   chan struct{}
	servedRound atomic.Int64 // of the last such call
}

// Play implements [engine.Engine].
func (e *Engine) Play(ctx context.Context, given engine.Turn) (err error) {
	t := &turn{Turn: given, engine: e, announced: make(chan struct{}, 1024)}
	t.ctx, t.abort = context.WithCancelCause(ctx)
	defer t.abort(nil)
	if scope := t.Tools.Scope; scope.Access == workspace.Full {
		t.launch, err = e.projectLaunch(t.Config, scope.Dirs, t.Proxy)
	} else {
		t.launch, err = e.sharedLaunch(t.Config, t.Effort, t.Proxy)
	}
	if err == nil {
		t.history, err = loadHistory(t.History)
	}
	if err != nil {
		return engine.Withdrawn(err)
	}
	if t.Search {
		t.Message = slices.Concat(prompt.Message{{Text: "Use " + string(geminiconfig.WebSearch) + " once to answer what follows. Answer from what it returns, and keep its citation marks.\n"}}, t.Message)
	}
	release, err := t.open(ctx)
	if err != nil {
		// The message waits in the history for the conversation to go on.
		return cmp.Or(t.history.endTurn(t.unrecorded()), t.launch.explain(err, t.modelName("")))
	}
	defer release()
	return t.play()
}

func (t *turn) play() error {
	tr := t.session.transcript
	if err := t.history.beginTurn(tr.path); err != nil {
		return engine.Withdrawn(err)
	}
	_ = tr.clear() // If the disk is full, the turn is stored from what ACP shows.
	message := slices.Concat(t.pictures.begin(t.history.records, t.Message), t.Message)
	t.worker.responses.beginTurn()
	stop := t.worker.Listen(tr.sessionID, t)
	t.Progress.Doing("Waiting for Gemini")
	reason, err := t.worker.Prompt(t.ctx, tr.sessionID, blocksOf(message))
	stop()
	if errors.Is(err, acp.ErrStuck) {
		t.engine.pool.Retire(t.worker.Worker) // It stops when its other turns have ended.
	}
	err = cmp.Or(context.Cause(t.ctx), err)
	t.abort(nil)
	t.serving.Lock()
	defer t.serving.Unlock()
	t.recordChanges() // of a call whose end the CLI never reported
	t.ownCalls.wait()

	recorded := parseRecording(readTranscript(tr.path))
	model := t.modelName(recorded.model())
	last := t.account(recorded, model)
	if err = t.launch.explain(err, model); err == nil {
		err = t.judge(reason, last)
	}
	if fault.Is(err, fault.Auth) {
		t.engine.pool.Retire(t.worker.Worker) // The user may mend a sign-in that only a new process would read.
	}
	if err = t.store(recorded, last, err); err == nil {
		err = t.checkOutcome()
	}
	if t.addNotes(recorded); recorded.summarised {
		t.Tools.Outbox.Forget()
	}
	return err
}

// store takes the turn into the history. It returns err, or a failure of its own.
func (t *turn) store(recorded recording, last *exchange, err error) error {
	lines := recorded.lines()
	// The CLI stops recording a session for good once the disk has been full.
	isWhole := len(recorded.messages) > 0 && (err != nil || recorded.messages[len(recorded.messages)-1].Type == "gemini")
	switch rejected := fault.Is(err, fault.Invalid) || fault.Is(err, fault.TooLarge) || last != nil && last.blocked; {
	case rejected && !t.replies.began():
		lines, err = nil, engine.Withdrawn(err)
	case len(recorded.messages) == 0:
		lines = t.unrecorded()
	case rejected && recorded.dropToolMedia():
		t.Progress.Note(engine.MediaDropped)
		lines = append(recorded.lines(), t.lastReply(true)...)
	case recorded.messages[len(recorded.messages)-1].Type != "gemini":
		lines = append(lines, t.lastReply(err != nil)...)
	}
	if !isWhole && err == nil {
		t.Progress.Note("Gemini CLI could not record all of this turn, perhaps for a full disk. A follow-up has the request and the answer, but may lack some tool calls.")
		if len(recorded.messages) == 0 {
			lines = slices.Concat(recordOf("user", t.Message...), t.lastReply(false))
		}
	}
	if storeErr := t.history.endTurn(lines); storeErr != nil {
		return storeErr
	}
	removeTranscript(t.session.transcript.path)
	// After a failure the CLI has forgotten some of the turn, so the next one loads the session anew.
	if err == nil && isWhole {
		t.session.historySize, t.session.hasTools = t.history.size, t.hasTools.Load()
		t.worker.sessions.Store(t.Conversation, t.session)
	}
	return err
}

// unrecorded returns the records of a turn that failed before the CLI recorded any.
func (t *turn) unrecorded() []byte {
	return slices.Concat(recordOf("user", t.Message...), t.lastReply(true))
}

func (t *turn) lastReply(interrupted bool) []byte {
	text := t.Progress.Reply()
	if interrupted {
		text = strings.TrimSpace(text + "\n\n" + engine.Interrupted)
	}
	return recordOf("gemini", prompt.Part{Text: text})
}

func (t *turn) modelName(recorded string) string {
	return cmp.Or(recorded, t.engine.opts.Models.Resolve(t.Model), "Gemini")
}

// blocksOf uses no ACP resource blocks: with one, the CLI trims the prompt and runs
// other text into it. An image block carries a PDF just as well.
func blocksOf(message prompt.Message) (blocks []acp.Block) {
	for _, part := range message {
		if part.IsMedia() {
			blocks = append(blocks, acp.Block{Type: "image", MIMEType: part.MIMEType, Data: part.Data})
		} else {
			blocks = append(blocks, acp.Block{Type: "text", Text: part.Text})
		}
	}
	return blocks
}

func (t *turn) toolsListed() { t.hasTools.Store(true) }

func (t *turn) callTool(call toolbox.Call) toolbox.Result {
	t.serving.RLock()
	defer t.serving.RUnlock()
	// The announcement says which reply a call is of. It is sent first, but by another way.
	select {
	case <-t.announced:
	case <-t.ctx.Done():
	case <-time.After(time.Second):
	}
	round := t.replies.rounds()
	if t.servedRound.Swap(int64(round)) != int64(round) {
		t.Tools.BeginReply()
	}
	result := t.Tools.Call(t.ctx, call)
	if err := t.Tools.CheckProgress(); err != nil {
		t.abort(err)
	}
	return t.pictures.refresh(result, round)
}

// Updated implements [acp.Listener].
func (t *turn) Updated(u acp.Update) {
	if err := t.replies.follow(u, t.Progress); err != nil {
		t.abort(err)
	}
	if u.Kind == "tool_call" && strings.HasPrefix(u.Tool(), toolPrefix) {
		select {
		case t.announced <- struct{}{}:
		default:
		}
	}
	if u.Kind == "tool_call" || u.Kind == "tool_call_update" {
		t.followCall(u)
	}
}
