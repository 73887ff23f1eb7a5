package geminicli

import (
	"encoding/json"
	"fmt"
	"testing"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/engine/geminicli/acp"
)

func TestRepliesAreToldApartByTheirUpdates(t *testing.T) {
	text := func(kind, text string) string {
		return fmt.Sprintf(`{"sessionUpdate":%q,"content":{"text":%q}}`, kind, text)
	}
	says := func(words string) string { return text("agent_message_chunk", words) }
	const (
		ends  = `{"sessionUpdate":"usage_update","used":9}`
		calls = `{"sessionUpdate":"tool_call"}`
		retry = `{"sessionUpdate":"agent_thought_chunk","_meta":{"retry":true}}`
	)
	for name, c := range map[string]struct {
		updates         []string
		answer          string
		attempts        []reply
		rounds, refused int
	}{
		"text and parallel calls":    {[]string{says("a"), says("b"), ends, calls, calls, says("c"), ends}, "ab\n\nc", []reply{{"ab", 9}, {"c", 9}}, 1, 0},
		"a retry that calls a tool":  {[]string{says("broken"), retry, ends, calls, says("c"), ends}, "c", []reply{{"broken", 0}, {"", 9}, {"c", 9}}, 1, 0},
		"a retry of an ended reply":  {[]string{says("useless"), ends, retry, says("c"), ends}, "c", []reply{{"useless", 9}, {"c", 9}}, 0, 0},
		"a call that is not shown":   {[]string{says("a"), ends, ends, says("c"), ends}, "a\n\nc", []reply{{"a", 9}, {"", 9}, {"c", 9}}, 2, 0},
		"a refusal, and then no end": {[]string{text("agent_thought_chunk", "[Retry 1/9] busy"), says("cut")}, "cut", []reply{{"cut", 0}}, 0, 1},
	} {
		var r replies
		progress := &engine.Progress{Doing: func(string) {}}
		for _, encoded := range c.updates {
			var u acp.Update
			equal(t, json.Unmarshal([]byte(encoded), &u), nil)
			equal(t, r.follow(u, progress), nil)
		}
		attempts, refused := r.all()
		equal(t, []any{name, progress.Snapshot().Text, attempts, r.rounds(), refused}, []any{name, c.answer, c.attempts, c.rounds, c.refused})
	}
}
