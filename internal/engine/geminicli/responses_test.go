package geminicli

import (
	"fmt"
	"path/filepath"
	"testing"
)

func streamed(text, reason string, tokens int) string {
	return fmt.Sprintf(`{"method":"generateContentStream","response":[{"candidates":[{"content":{"parts":[{"text":"hm","thought":true},{"text":%q}]},"finishReason":%q}]},`+
		`{"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":1}}]}`+"\n", text, reason, tokens-1)
}

func TestOverlappingTurnsClaimTheirOwnResponses(t *testing.T) {
	const (
		routed   = `{"method":"generateContent","response":{"candidates":[{}]}}` + "\n" + `{"method":"countTokens","response":{}}` + "\n"
		searched = `{"method":"generateContent","response":{"candidates":[{"content":{"parts":[{"text":"a[0] is b."}]},"groundingMetadata":{}}]}}` + "\n"
		blocked  = `{"method":"generateContentStream","response":[{"promptFeedback":{}}]}` + "\n"
	)
	l := &responseLog{path: filepath.Join(t.TempDir(), responsesFile)}
	l.beginTurn()
	l.beginTurn()
	all := streamed("same", "MAX_TOKENS", 10) + routed + searched + streamed("same", "STOP", 20) + streamed("before a hook", "SAFETY", 30)
	save(t, l.path, all[:len(all)-9]) // The CLI is still writing the last line.
	answers, others := l.endTurn([]reply{{"never came", 0}, {"same", 20}}, nil)
	equal(t, []any{answers[0] == nil, string(answers[1].reason), len(others), others[0].grounded}, []any{true, "STOP", 1, false})

	save(t, l.path, all)
	answers, others = l.endTurn([]reply{{"same", 10}, {"after a hook", 30}}, []string{"Results: a[0] is b.[1]"})
	equal(t, []any{string(answers[0].reason), string(answers[1].reason), len(others), others[0].grounded}, []any{"MAX_TOKENS", "SAFETY", 1, true})
	equal(t, isThere(l.path), false)

	l.beginTurn()
	save(t, l.path, blocked)
	answers, _ = l.endTurn([]reply{{}}, nil)
	equal(t, answers[0].blocked, true)
}
