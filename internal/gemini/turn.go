package gemini

import (
	"context"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/coder/acp-go-sdk"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// maxResponse stops a model that never does.
const maxResponse = 32 << 20

// narration is one sentence that announces a tool call, such as "I will look."
// A finished answer leaves it out. Any other text before a call may be the answer itself.
var narration = regexp.MustCompile(`(?i)^(?:(?:ok|okay|first|now|next),? )?(?:I will|I'll|I am going to|I'm going to|let me|let's) (?:[^.!?:\n]|\.\S)*[.:…]*$`)

// turn builds an answer from the CLI's updates.
type turn struct {
	*calls
	base Answer // what was known before it began

	mu      sync.Mutex
	earlier []string        // the text of each reply that ended in tool calls
	reply   strings.Builder // the text of the current one
	// whole is whether the current reply came with its token count, and counted
	// whether the CLI has shown that it would if it were whole.
	whole, counted bool
	// answered is whether an earlier reply stands as the answer: only the model's own notes have followed it.
	answered bool
}

func (t *turn) play(w *worker, message *message) (Answer, error) {
	defer t.abort(nil)
	stop := w.listen(t.base.SessionID, t)
	reply, err := w.prompt(t.ctx, t.base.SessionID, message.blocks)
	stop()

	diff, diffDir := t.gate.edits.diff()
	if t.ctx.Err() != nil {
		err = context.Cause(t.ctx)
	} else if err == nil {
		err = t.judge(reply.StopReason, message, diff != "")
	}
	answer := t.collect(err == nil)
	answer.Diff, answer.Sources, answer.Models = diff, t.sources(), reply.tokensByModel()
	answer.Note = t.note(answer, diffDir, err)
	return answer, err
}

// judge finds the failures that the CLI reports as the ordinary end of a turn.
func (t *turn) judge(reason acp.StopReason, message *message, edited bool) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	hasText := strings.TrimSpace(t.reply.String()) != ""
	switch {
	case reason == acp.StopReasonMaxTokens:
		return message.tooLarge("this does not fit in the model's context window, with the conversation so far")
	case reason == acp.StopReasonMaxTurnRequests:
		return fault.New(fault.Blocked, "Gemini CLI stopped the run, because the model was looping or passed model.maxSessionTurns. Continue with session_id and a narrower request")
	case reason != acp.StopReasonEndTurn:
		return fault.New(fault.Blocked, "Gemini ended its turn with %q. Reword the request", reason)
	case !hasText && !t.answered && !edited:
		return fault.New(fault.Blocked, "Gemini gave no answer: a safety filter blocked it, or the reply was empty. Reword the request, or try another model")
	case hasText && t.counted && !t.whole:
		return fault.New(fault.Unavailable, "the connection to Gemini broke before the answer was complete. Continue with session_id, or ask again")
	}
	return nil
}

// note says what the answer's other fields do not show.
func (t *turn) note(answer Answer, diffDir string, err error) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	sc := t.gate.scope
	var notes []string
	add := func(applies bool, note string) {
		if applies {
			notes = append(notes, note)
		}
	}
	searched := answer.Tools[webSearchTool] > 0
	add(sc.searchOnly && err == nil && !searched, "Gemini answered without searching, so this is not based on the web and has no sources.")
	add(sc.searchOnly && err == nil && searched && len(answer.Sources) == 0, "Gemini searched, but the search failed or returned no sources.")
	add(err == nil && !t.answered && strings.TrimSpace(t.reply.String()) == "", "Gemini made these edits and then said nothing, so check that the task is complete.")
	add(sc.access == workspace.Full && answer.Tools[shellTool] > 0, "Gemini ran commands. What those changed is not in changed or diff.")
	add(diffDir != sc.dir.String(), "To undo the diff, run git apply -R in "+diffDir+".")
	return strings.Join(notes, " ")
}

func (t *turn) soFar() Answer { return t.collect(false) }

func (t *turn) collect(finished bool) Answer {
	answer := t.base
	t.score(&answer)
	t.mu.Lock()
	defer t.mu.Unlock()
	var texts []string
	for _, text := range t.earlier {
		if !finished || !narration.MatchString(text) {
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
		t.whole = false
		t.observer.Doing("Writing the answer")
		if t.reply.Len() > maxResponse {
			t.abort(fault.New(fault.TooLarge, "the answer passed %d MB and was stopped. Ask for less", maxResponse>>20))
		}
	case "agent_thought_chunk":
		if u.Meta.Retry {
			t.whole, t.counted = false, true
		}
		headline, _, _ := strings.Cut(u.text(), "\n")
		t.observer.Doing(shorten(strings.Trim(headline, "*_ ")))
	case "usage_update":
		t.whole, t.counted = true, true
	case "tool_call":
		t.endReply(u.toolCall)
		t.announced(u.toolCall)
	case "tool_call_update":
		t.endReply(u.toolCall)
		t.ended(u.toolCall, u.text())
	}
}

func (t *turn) endReply(call toolCall) {
	if text := strings.TrimSpace(t.reply.String()); text != "" {
		t.earlier, t.answered = append(t.earlier, text), !narration.MatchString(text)
	}
	t.answered = t.answered && harmlessTools[call.tool()]
	t.reply.Reset()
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
