package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"google.golang.org/genai"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fault"
)

// How a request is repeated. A request only asks for a reply, so repeating one never repeats an edit.
const (
	// maxAttempts is for a request that got no reply, and so cost nothing. The waits come to about a minute.
	maxAttempts = 7
	// maxPaidAttempts is for a reply that began, but broke off or was of no use.
	maxPaidAttempts = 3
	firstDelay      = time.Second
	// maxDelay is the longest wait that Google may ask for. Past it, the caller is told instead.
	maxDelay = 2 * time.Minute
)

// reply is what one request brought.
type reply struct {
	parts     []*genai.Part // as they go into the history
	text      string
	calls     []*genai.FunctionCall
	grounding *genai.GroundingMetadata
	usage     account.Usage
	reason    genai.FinishReason

	began    bool // some of it came
	rejected bool // Google would refuse the same request again, for what it holds
}

// writer receives a reply's text as it comes. [engine.Progress] is one.
type writer interface {
	Write(text string) error
	Thinking(summary string)
	DiscardReply()
}

// generate asks for one reply, and again if that is worth it. With an error, the
// reply holds the text that came before it.
func (t *turn) generate(ctx context.Context, contents []*genai.Content, config *genai.GenerateContentConfig, out writer) (reply, error) {
	for attempt, paid := 1, 0; ; attempt++ {
		r, failure, err := t.attempt(ctx, contents, config, out)
		if r.began {
			paid++
		}
		if err == nil || failure == nil || attempt == maxAttempts || paid == maxPaidAttempts || failure.Delay > maxDelay || t.Progress.CheckRequests(0) != nil {
			return r, err
		}
		// The random part keeps calls that failed together from coming back together.
		delay := firstDelay << (attempt - 1)
		delay = max(delay*3/4, failure.Delay) + rand.N(delay/4)
		t.Progress.Doing(fmt.Sprintf("[Retry %d/%d] %s. Trying again in %s", attempt, maxAttempts-1, fault.Shorten(t.account.Quote(failure.Message)), delay.Round(time.Second)))
		select {
		case <-ctx.Done():
			return r, context.Cause(ctx)
		case <-time.After(delay):
		}
		out.DiscardReply()
	}
}

// attempt sends one request. retry is set if its failure may pass.
func (t *turn) attempt(ctx context.Context, contents []*genai.Content, config *genai.GenerateContentConfig, out writer) (r reply, retry *account.Failure, err error) {
	r, err = t.receive(ctx, contents, config, out)
	t.Progress.Spend(t.model, r.usage, true)
	_, isOurs := errors.AsType[*fault.Error](err)
	switch {
	case err != nil && ctx.Err() != nil:
		return r, nil, context.Cause(ctx)
	case isOurs:
		return r, nil, err
	case err != nil:
		failure := account.FailureOf(err)
		r.rejected = failure.Kind() == fault.Invalid || failure.Kind() == fault.TooLarge
		if failure.IsPassing() {
			retry = &failure
		}
		if r.began && failure.Status == 0 {
			return r, retry, engine.Ending{}.Err()
		}
		return r, retry, t.account.Explain(failure, t.model, account.TextAdvice)
	}
	ending := engine.Ending{Reason: r.reason, IsEmpty: strings.TrimSpace(r.text) == "" && len(r.calls) == 0}
	// A model that has made its edits and has nothing to add is not asked again.
	isDone := r.reason == genai.FinishReasonStop && t.Tools.HasChanged()
	if r.began = true; ending.IsWorthRetrying() && !isDone {
		retry = &account.Failure{Message: "The reply was not whole"}
	}
	return r, retry, ending.Err()
}

func (t *turn) receive(ctx context.Context, contents []*genai.Content, config *genai.GenerateContentConfig, out writer) (r reply, err error) {
	var b replyBuilder
	r.usage = account.UsageOf(nil)
	defer func() { r.parts, r.text = b.finish() }()
	for chunk, err := range t.stream(ctx, t.model, contents, config) {
		if err != nil {
			return r, err
		}
		if r.began = true; chunk.UsageMetadata != nil {
			r.usage = account.UsageOf(chunk.UsageMetadata)
		}
		if feedback := chunk.PromptFeedback; feedback != nil && feedback.BlockReason != "" {
			r.rejected = true
			return r, engine.PromptBlocked(string(feedback.BlockReason))
		}
		if len(chunk.Candidates) == 0 || chunk.Candidates[0] == nil {
			continue
		}
		candidate := chunk.Candidates[0]
		r.reason, r.grounding = cmp.Or(candidate.FinishReason, r.reason), mergeGrounding(r.grounding, candidate.GroundingMetadata)
		for _, part := range cmp.Or(candidate.Content, &genai.Content{}).Parts {
			switch b.add(part); {
			case part == nil:
			case part.FunctionCall != nil:
				r.calls = append(r.calls, part.FunctionCall)
			case part.Thought:
				out.Thinking(part.Text)
			case part.Text != "":
				if err := out.Write(part.Text); err != nil {
					return r, err
				}
			}
		}
	}
	return r, nil
}
