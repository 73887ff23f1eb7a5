package geminicli

import (
	"strings"
	"testing"

	"gemini-bridge/internal/engine/geminicli/acp"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/proc"
)

func TestTheCLIsErrorsAreExplainedWithoutItsSecrets(t *testing.T) {
	l := &launch{config: &geminiconfig.Config{}, env: proc.Env{"GEMINI_API_KEY": "PRIVATE-1", "https_proxy": "http://me:PRIVATE-2@proxy"}}
	for _, c := range []struct {
		err    error
		kind   fault.Kind
		phrase string
	}{
		{&acp.RequestError{Code: -32000, Message: "bad PRIVATE-1"}, fault.Auth, "rejected the API key"},
		{&acp.RequestError{Code: -32603, Data: []byte(`{"details":"{\"error\":{\"code\":404,\"message\":\"gone\"}}"}`)}, fault.Model, `"gone"`},
		{&acp.LostError{Log: "Error: via http://me:PRIVATE-2@proxy\n    at onError (PRIVATE.js)\nNode.js v24"}, fault.Crashed, "Error: via [https_proxy]"},
		{&acp.LostError{Log: "IneligibleTierError"}, fault.Auth, "--engine api"},
		{&acp.LostError{Log: "Unknown argument: acp"}, fault.NotInstalled, OldestVersion},
	} {
		if err := l.explain(c.err, "m"); !fault.Is(err, c.kind) || !strings.Contains(err.Error(), c.phrase) || strings.Contains(err.Error(), "PRIVATE") {
			t.Errorf("want %s with %q, got %v", c.kind, c.phrase, err)
		}
	}
}
