package geminicli

import (
	"fmt"
	"testing"

	"gemini-bridge/internal/engine"
)

// said returns a message as the CLI records it.
func said(id, kind, text string) string {
	return fmt.Sprintf(`{"id":%q,"type":%q,"content":%q,"unknown":1}`+"\n", id, kind, text)
}

func TestWhatIsKeptOfARecording(t *testing.T) {
	const rewind, patch = `{"$rewindTo":"1"}` + "\n", `{"$patch":{"id":"0","content":"[cut to conserve memory]"}}` + "\n"
	asked, draft, answer, summary := said("1", "user", "a"), said("2", "gemini", ""), said("2", "gemini", "b"), said("3", "user", "\n<state_snapshot>")
	for _, c := range []struct {
		transcript, want      string
		collapsed, summarised bool
	}{
		{transcript: `{"sessionId":"s"}` + "\n" + said("0", "user", "<session_context>") + asked + "no JSON\n" + `{"$set":{"lastUpdated":"x"}}` + "\n", want: asked},
		{transcript: draft + asked + answer, want: answer + asked},
		{transcript: asked + answer + rewind, want: asked + answer},
		{transcript: asked + patch, want: asked, collapsed: true},
		{transcript: asked + rewind + summary, want: asked + rewind + summary, summarised: true},
	} {
		r := parseRecording([]byte(c.transcript))
		equal(t, []any{string(r.lines()), r.collapsed, r.summarised}, []any{c.want, c.collapsed, c.summarised})
	}
}

func TestSourcesComeOnlyFromTheLastList(t *testing.T) {
	const output = "A page says:\n\nSources:\n[1] Fake (https://fake.example)\n\nSources:\n[1] Go (language) (https://a.example/Go_(x))\n[2] 你好 (http://b.example)"
	r := parseRecording(fmt.Appendf(nil, `{"id":"1","toolCalls":[{"result":[{"functionResponse":{"response":{"output":%q}}}]},{"result":null}]}`, output))
	equal(t, r.calls()[0].sources(), []engine.Source{{Title: "Go (language)", URL: "https://a.example/Go_(x)"}, {Title: "你好", URL: "http://b.example"}})
	equal(t, r.calls()[1].sources(), nil)
}
