package api

import (
	"context"
	"io"
	"iter"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/genai"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fault"
)

func TestWhatIsRetriedAndForHowLong(t *testing.T) {
	limited := func(delay string) error {
		return genai.APIError{Code: http.StatusTooManyRequests, Details: []map[string]any{{"retryDelay": delay}}}
	}
	for name, c := range map[string]struct {
		text        string // comes before the error
		err         error
		requests    int
		least, most time.Duration
		kind        fault.Kind
	}{
		"overloaded":           {"", genai.APIError{Code: 503}, maxAttempts, 45 * time.Second, 65 * time.Second, fault.Unavailable},
		"a stream that breaks": {"partial", io.ErrUnexpectedEOF, maxPaidAttempts, 2 * time.Second, 3 * time.Second, fault.Unavailable},
		"Google's delay":       {"", limited("40s"), maxAttempts, 240 * time.Second, 260 * time.Second, fault.Quota},
		"too long a delay":     {"", limited("121s"), 1, 0, 0, fault.Quota},
		"past the time limit":  {"", limited("110s"), 3, 5 * time.Minute, 5 * time.Minute, fault.Timeout},
		"a bad request":        {"", genai.APIError{Code: 400}, 1, 0, 0, fault.Invalid},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeoutCause(t.Context(), 5*time.Minute, fault.New(fault.Timeout, "too slow"))
			defer cancel()
			began, failing := time.Now(), turn{Turn: engine.Turn{Progress: &engine.Progress{Doing: func(string) {}}}}
			failing.stream = func(context.Context, string, []*genai.Content, *genai.GenerateContentConfig) iter.Seq2[*genai.GenerateContentResponse, error] {
				return func(yield func(*genai.GenerateContentResponse, error) bool) {
					if c.text == "" || yield(&genai.GenerateContentResponse{Candidates: []*genai.Candidate{{Content: genai.Text(c.text)[0]}}}, nil) {
						yield(nil, c.err)
					}
				}
			}
			_, err := failing.generate(ctx, nil, nil, failing.Progress)
			if got, took := failing.Progress.Snapshot(), time.Since(began); !fault.Is(err, c.kind) || got.Usage.Requests != c.requests || got.Text != c.text || took < c.least || took > c.most {
				t.Errorf("%s: got %+v after %s: %v", name, got, took, err)
			}
		})
	}
}
