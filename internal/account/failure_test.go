package account

import (
	"encoding/json"
	"io"
	"net"
	"net/url"
	"strings"
	"testing"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
)

func TestFailuresAreReadAndExplained(t *testing.T) {
	const key = "a-gateways-own-key"
	quoted := func(reply fakeapi.Reply) string {
		body, _ := json.Marshal(map[string]any{"error": reply.Error})
		return "got status: " + string(body) + " (more words)"
	}
	for _, c := range []struct {
		failure Failure
		kind    fault.Kind
		passing bool
		phrase  string
	}{
		{FailureIn(0, quoted(fakeapi.RateLimited("2.4s"))), fault.Quota, true, "a wait of 2s"},
		{FailureIn(0, quoted(fakeapi.Fail(500, "", quoted(fakeapi.DailyQuota())))), fault.Quota, false, "midnight"},
		{FailureIn(0, quoted(fakeapi.NoQuota())), fault.Quota, false, "waiting will not help"},
		{FailureIn(400, "API key not valid: "+key), fault.Auth, false, "valid: [key]"},
		{FailureIn(400, "The input token count exceeds the maximum number of tokens"), fault.TooLarge, false, "Attach less"},
		{FailureIn(400, "unknown field {a}"), fault.Invalid, false, "field {a}"},
		{FailureIn(404, "gone"), fault.Model, false, "retired"},
		{FailureIn(501, "never"), fault.Unavailable, false, "never"},
		{FailureIn(503, "x"+strings.Repeat("é", 600)), fault.Unavailable, true, "é…"},
		{FailureOf(&url.Error{Op: "Post", URL: "http://127.0.0.1/" + key, Err: io.EOF}), fault.Unavailable, true, `"EOF"`},
		{FailureOf(&url.Error{Op: "Post", Err: &net.DNSError{Err: "no such host", IsNotFound: true}}), fault.Unavailable, false, "no such host"},
	} {
		err := Account{Key: key}.Explain(c.failure, "some-model", TextAdvice)
		if !fault.Is(err, c.kind) || c.failure.IsPassing() != c.passing || !strings.Contains(err.Error(), c.phrase) || strings.Contains(err.Error(), key) {
			t.Errorf("want %s with %q, got %+v: %v", c.kind, c.phrase, c.failure, err)
		}
	}
}
