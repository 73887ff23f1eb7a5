package api

import (
	"testing"

	"google.golang.org/genai"
)

func TestPartsThatGoBackToTheModel(t *testing.T) {
	type parts = []*genai.Part
	text := func(text string) *genai.Part { return &genai.Part{Text: text} }
	signed := func(text string) *genai.Part { return &genai.Part{Text: text, ThoughtSignature: []byte("s")} }
	thought, signedThought := &genai.Part{Text: "hm", Thought: true}, &genai.Part{Text: "hm", Thought: true, ThoughtSignature: []byte("t")}
	call := &genai.Part{FunctionCall: &genai.FunctionCall{ID: "1", Name: "read"}, ThoughtSignature: []byte("c")}
	for _, c := range []struct {
		stream, want parts
		text         string
	}{
		{parts{thought, text("a"), nil, text("b"), signed("")}, parts{signed("ab")}, "ab"},
		{parts{signed("a"), text("b"), signed("c"), text("d")}, parts{signed("a"), signed("bc"), text("d")}, "abcd"},
		{parts{signedThought, text("a"), call, text("")}, parts{signedThought, text("a"), call}, "a"},
		{parts{call, signed("")}, parts{call}, ""},
	} {
		var b replyBuilder
		for _, part := range c.stream {
			b.add(part)
		}
		got, text := b.finish()
		equal(t, got, c.want)
		equal(t, text, c.text)
	}
}
