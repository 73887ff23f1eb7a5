package geminicli

import (
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"google.golang.org/genai"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/toolbox"
	"gemini-bridge/internal/workspace"
)

// account counts the turn's requests and collects its sources. It returns the
// response to the last request, or nil if none is known.
func (t *turn) account(recorded recording, model string) (last *exchange) {
	var searches []string
	for _, call := range recorded.calls() {
		name, isOurs := strings.CutPrefix(call.Name, toolPrefix)
		switch {
		case call.Name == string(geminiconfig.WebSearch):
			searches = append(searches, call.output())
			for _, source := range call.sources() {
				t.Progress.Cite(source)
			}
		case t.Tools.Scope.Access != workspace.Full && (!isOurs || !slices.Contains(t.session.tools, name)):
			// The CLI answers such a call itself, and says nothing of it over ACP.
			var args struct {
				Path    string `json:"file_path"`
				Command string `json:"command"`
			}
			_ = json.Unmarshal(call.Args, &args) // They only make the entry clearer.
			t.Tools.RecordNotOffered(name, args.Path+args.Command)
		}
	}

	billed := t.Config.SignIn() == geminiconfig.WithKey || t.Config.SignIn() == geminiconfig.WithVertex
	replies, refused := t.replies.all()
	answers, others := t.worker.responses.endTurn(replies, searches)
	for _, answer := range answers {
		if last = answer; answer == nil {
			refused++
		} else {
			t.Progress.Spend(model, answer.usage, billed)
		}
	}
	for _, other := range others {
		if other.grounded && t.Tools.Scope.Access != workspace.Full {
			t.Progress.Spend(t.engine.opts.Models.Resolve("flash"), other.usage, billed)
		} else {
			t.Progress.Spend(model, other.usage, billed)
		}
	}
	for range refused {
		t.Progress.Spend(model, account.UsageOf(nil), billed)
	}
	return last
}

// judge finds the failures that the CLI reports as the ordinary end of a turn.
func (t *turn) judge(reason sdk.StopReason, last *exchange) error {
	ending := engine.Ending{Reason: genai.FinishReasonStop, IsEmpty: strings.TrimSpace(t.Progress.Reply()) == ""}
	switch {
	case reason == sdk.StopReasonMaxTokens:
		return fault.New(fault.TooLarge, "with the conversation so far, this does not fit in the model's context window. %s", account.TextAdvice.TooLarge)
	case reason == sdk.StopReasonMaxTurnRequests:
		return fault.New(fault.Blocked, "Gemini CLI stopped the run, because the model was looping or passed model.maxSessionTurns. Continue with session_id and a narrower request")
	case reason != sdk.StopReasonEndTurn:
		return fault.New(fault.Blocked, "Gemini ended its turn with %q. Reword the request", reason)
	case last == nil: // A hook has answered in the model's place, or stopped the turn.
	case last.blocked:
		return engine.PromptBlocked("Gemini CLI does not say why")
	default:
		ending.Reason = last.reason
	}
	return ending.Err()
}

// checkOutcome fails a turn that was answered, but could not do what it was for.
func (t *turn) checkOutcome() error {
	counts, _ := t.Tools.Tally()
	searchErr := t.ownCalls.searchFailure()
	switch {
	case t.Search && searchErr != nil && len(t.Progress.Snapshot().Sources) == 0:
		return searchErr
	case t.Search && counts[toolbox.WebSearch] == 0:
		t.Progress.Note(engine.Unsearched)
	case !t.hasTools.Load() && t.Tools.Scope.Access == workspace.Edit:
		return fault.New(fault.Denied, "%s, so Gemini could neither read nor change files. Ask whoever manages Gemini here, or use --engine api", noToolsCause)
	case searchErr != nil:
		t.Progress.Note("A web search failed: " + searchErr.Error() + ".")
	}
	return nil
}

const noToolsCause = "Gemini CLI did not take the bridge's tools, as happens when an administrator has turned MCP off"

// addNotes says what the CLI did that the result's other fields do not show.
func (t *turn) addNotes(recorded recording) {
	note := func(applies bool, sentence string) {
		if applies {
			t.Progress.Note(sentence)
		}
	}
	atFull := t.Tools.Scope.Access == workspace.Full
	note(!t.hasTools.Load() && t.replies.began() && t.Tools.Scope.Access == workspace.Read, noToolsCause+". So Gemini could not read or search files, and had only what was attached.")
	note(t.Config.HasToolHooks() && !atFull && !t.Search, toolHooksNote+".")
	note(atFull && t.Effort != "", "At full access Gemini CLI keeps its own thinking level, so effort had no effect.")
	note(recorded.summarised, "Gemini CLI replaced the earlier part of this conversation by a summary, so the model no longer has all of it. Attach again what it still needs.")
	note(recorded.collapsed && atFull, "Gemini CLI cut the output of older tool calls, and dropped older images and PDFs, to save memory. The model can read them again.")
	note(recorded.collapsed && !atFull, "Gemini CLI cut the output of older tool calls to save memory. The model was told, and can read again.")
}
