package engine

import (
	"errors"
	"slices"

	"google.golang.org/genai"

	"gemini-bridge/internal/fault"
)

// ErrEmpty is the failure of a turn whose last reply ended normally, but said nothing.
var ErrEmpty = errors.New("the reply was empty")

// Interrupted is put in the history in place of the rest of a reply that never came.
const Interrupted = "[This reply was interrupted before it was finished.]"

// Unsearched is the note on the answer to a search that the model did not make.
const Unsearched = "Gemini answered without searching, so this is not based on the web and has no sources."

// MediaDropped is the note on a turn in which Google refused what a tool had returned.
const MediaDropped = "Google refused an image or a PDF that Gemini had read, so that was taken out of the conversation."

// Ending is how a reply ended.
type Ending struct {
	Reason  genai.FinishReason // "" if the stream just stopped
	IsEmpty bool               // it has neither text nor a tool call
}

// IsWorthRetrying reports whether the same request may well end better.
func (e Ending) IsWorthRetrying() bool {
	return e.Reason == "" || e.Reason == genai.FinishReasonStop && e.IsEmpty || e.isMalformed()
}

func (e Ending) isMalformed() bool {
	return slices.Contains([]genai.FinishReason{
		genai.FinishReasonMalformedFunctionCall, genai.FinishReasonMalformedResponse, genai.FinishReasonUnexpectedToolCall,
	}, e.Reason)
}

// Err returns nil for a whole reply, and otherwise a failure with its cause.
func (e Ending) Err() error {
	reason := fault.Shorten(string(e.Reason))
	switch {
	case e.Reason == genai.FinishReasonStop && e.IsEmpty:
		return fault.New(fault.Blocked, "Gemini gave no answer: %w. Reword the request, or try another model", ErrEmpty)
	case e.Reason == genai.FinishReasonStop:
		return nil
	case e.Reason == "", e.Reason == genai.FinishReasonUnspecified, e.Reason == genai.FinishReasonContinuation:
		return fault.New(fault.Unavailable, "the connection to Gemini broke before the answer was complete. Continue with session_id, or ask again")
	case e.Reason == genai.FinishReasonMaxTokens:
		return fault.New(fault.TooLarge, "the answer was cut off at the model's output limit (%s). Continue with session_id, or ask for less at once", reason)
	case e.isMalformed():
		return fault.New(fault.Blocked, "Gemini could not form its tool call, however often it tried (%s), so that step was not done. Continue with session_id and ask for smaller steps", reason)
	case e.IsEmpty:
		return fault.New(fault.Blocked, "Gemini gave no answer, because Google stopped it (%s). Reword the request, or try another model", reason)
	}
	return fault.New(fault.Blocked, "Google stopped the answer before its end (%s). Reword the request, or try another model", reason)
}

// PromptBlocked is the failure of a request that Google did not let the model see.
func PromptBlocked(reason string) error {
	return fault.New(fault.Blocked, "Gemini gave no answer, because Google blocked the request (%s). Reword it, or attach other files", fault.Shorten(reason))
}
