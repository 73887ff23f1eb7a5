package gemini

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/coder/acp-go-sdk"

	"gemini-bridge/internal/fault"
)

const (
	// maxNarration is the longest text before a tool call that is taken for
	// talk such as "I will look", and left out of a finished answer.
	maxNarration = 400
	// maxResponse stops a model that never does.
	maxResponse = 32 << 20
)

// turn builds an answer from the CLI's updates, and puts the model's tool calls
// to the gate.
type turn struct {
	gate     *gate
	observer Observer
	ctx      context.Context
	abort    context.CancelCauseFunc

	mu      sync.Mutex
	answer  Answer
	earlier []string        // the text of each reply that ended in tool calls
	reply   strings.Builder // the text of the current one
	// ended is whether the current reply came with its token count, and counts
	// whether the CLI has shown that it would if it were whole.
	ended, counts bool
	// permitted has every tool call that the CLI announced, by id, and whether the gate allowed it.
	permitted map[string]bool
}

func newTurn(answer Answer, gate *gate, observer Observer) *turn {
	answer.Tools = map[string]int{}
	return &turn{answer: answer, gate: gate, observer: observer, permitted: map[string]bool{}}
}

func (t *turn) play(ctx context.Context, w *worker, message *message) (Answer, error) {
	t.ctx, t.abort = context.WithCancelCause(ctx)
	defer t.abort(nil)
	stop := w.listen(t.answer.SessionID, t)
	reply, err := w.prompt(t.ctx, t.answer.SessionID, message.blocks)
	stop()

	if t.ctx.Err() != nil {
		err = context.Cause(t.ctx)
	} else if err == nil {
		err = t.judge(reply.StopReason, message)
	}
	answer := t.collect(err == nil)
	answer.Changed, answer.Diff = t.gate.edits.diff()
	if answer.Tools[webSearchTool] > 0 {
		answer.Sources = t.gate.transcript.sources(t.gate.searchIDs())
	}
	answer.Models = reply.tokensByModel()
	return answer, err
}

// judge finds the failures that the CLI reports as the ordinary end of a turn.
func (t *turn) judge(reason acp.StopReason, message *message) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case reason == acp.StopReasonMaxTokens:
		return message.tooLarge("this does not fit in the model's context window, with the conversation so far")
	case reason == acp.StopReasonMaxTurnRequests:
		return fault.New(fault.Blocked, "Gemini CLI stopped the run, because the model was looping or passed model.maxSessionTurns. Continue with session_id and a narrower request")
	case reason != acp.StopReasonEndTurn:
		return fault.New(fault.Blocked, "Gemini ended its turn with %q. Reword the request", reason)
	case strings.TrimSpace(t.reply.String()) == "":
		return fault.New(fault.Blocked, "Gemini gave no answer: a safety filter blocked it, or the reply was empty. Reword the request, or try another model")
	case t.counts && !t.ended:
		return fault.New(fault.Unavailable, "the connection to Gemini broke before the answer was complete. Continue with session_id, or ask again")
	}
	return nil
}

func (t *turn) soFar() Answer { return t.collect(false) }

func (t *turn) collect(finished bool) Answer {
	t.mu.Lock()
	defer t.mu.Unlock()
	answer := t.answer
	answer.Tools, answer.Denied = maps.Clone(answer.Tools), slices.Clone(answer.Denied)
	answer.Changed = t.gate.edits.touched()
	var texts []string
	for _, text := range t.earlier {
		if !finished || len(text) > maxNarration {
			texts = append(texts, text)
		}
	}
	if t.reply.Len() > 0 {
		texts = append(texts, t.reply.String())
	}
	answer.Response = strings.Join(texts, "\n\n")
	return answer
}

func (t *turn) update(u update) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch u.Kind {
	case "agent_message_chunk":
		if u.Meta.Retry {
			t.reply.Reset()
		}
		t.reply.WriteString(u.text())
		t.ended = false
		t.observer.Doing("Writing the answer")
		if t.reply.Len() > maxResponse {
			t.abort(fault.New(fault.TooLarge, "the answer passed %d MB and was stopped. Ask for less", maxResponse>>20))
		}
	case "agent_thought_chunk":
		if u.Meta.Retry {
			t.ended, t.counts = false, true
		}
		headline, _, _ := strings.Cut(u.text(), "\n")
		t.observer.Doing(shorten(strings.Trim(headline, "*_ ")))
	case "usage_update":
		t.ended, t.counts = true, true
	case "tool_call":
		t.endReply()
		t.permitted[u.ID] = false
		if u.Status != "pending" {
			t.noteUnasked(u.toolCall)
		}
	case "tool_call_update":
		t.endReply()
		t.noteResult(u)
	}
}

func (t *turn) endReply() {
	if text := strings.TrimSpace(t.reply.String()); text != "" {
		t.earlier = append(t.earlier, text)
	}
	t.reply.Reset()
}

var errGateBypassed = fault.New(fault.Denied, "Gemini CLI ran a tool without asking the bridge, so the run was stopped. "+
	"A system-wide Gemini policy may allow that tool: ask whoever manages this machine, or remove the rule")

// noteUnasked fails closed, with an exception: the CLI does not ask about a call
// that it already knows will fail, such as an edit whose text is not in the file.
func (t *turn) noteUnasked(call toolCall) {
	switch name := call.tool(); {
	case harmlessTools[name]:
	case writingTools[name], name == shellTool && strings.Contains(call.Title, "gemini"):
		if err := t.gate.checkUnasked(call); err != nil {
			t.deny(call, err)
		}
	default:
		t.abort(errGateBypassed)
	}
}

func (t *turn) noteResult(u update) {
	permitted, announced := t.permitted[u.ID]
	switch {
	case u.Status == "completed" && !permitted && !harmlessTools[u.tool()]:
		t.abort(errGateBypassed)
	case u.Status == "completed":
		t.gate.edits.confirm(u.ID)
	case t.ctx.Err() != nil: // After a cancel, the CLI blames its policy for every call that it drops.
	case u.Status == "failed" && strings.HasSuffix(u.text(), "denied by policy."):
		t.deny(u.toolCall, errors.New("your Gemini policy forbids it"))
	case u.Status == "failed" && !announced && (writingTools[u.tool()] || containsAny(u.text(), "not in workspace", "ignore patterns")):
		t.deny(u.toolCall, errors.New("Gemini CLI refused: "+shorten(u.text())))
	}
}

// permit returns the id of the permission option that answers a tool call. It
// is never one of the "always" options, so the next call asks again.
func (t *turn) permit(call toolCall) string {
	const allowOnce, reject = "proceed_once", "cancel"
	if t.ctx.Err() != nil {
		return reject
	}
	err := t.gate.decide(t.ctx, call)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.permitted[call.ID] = err == nil; err == nil {
		t.answer.Tools[call.tool()]++
		t.observer.Decided(call.tool(), call.path(), true)
		t.observer.Doing(call.describe())
		return allowOnce
	}
	t.deny(call, err)
	// ACP's refusal carries no reason, and reads to the model as "stop". CLI 0.72
	// fails a call that is answered with an unknown option, and quotes that option.
	if retry, ok := errors.AsType[*retryableError](err); ok {
		return retry.advice
	}
	return reject
}

func (t *turn) deny(call toolCall, reason error) {
	entry := call.describe()
	if !errors.Is(reason, errAboveAccess) {
		entry += " (" + reason.Error() + ")"
	}
	t.answer.Denied = append(t.answer.Denied, entry)
	t.observer.Decided(call.tool(), call.path(), false)
}

// shorten makes text fit on one line of a list.
func shorten(text string) string {
	const most = 200
	text = strings.Join(strings.Fields(text), " ")
	if utf8.RuneCountInString(text) > most {
		return string([]rune(text)[:most]) + "…"
	}
	return text
}
