package api

import (
	"reflect"
	"strings"

	"google.golang.org/genai"
)

// replyBuilder turns the parts of a stream into those that go back to the model.
//
// Each call and each signature goes back as it came. Pieces of text are joined, up
// to a signature. Summaries of thoughts are left out unless they are signed: the
// signature carries the thinking, and the summary would only cost tokens.
type replyBuilder struct {
	parts   []*genai.Part
	all     strings.Builder // the reply's text
	pending int             // where the text that is in no part yet starts
}

func (b *replyBuilder) add(part *genai.Part) {
	if part == nil || part.Thought && part.ThoughtSignature == nil {
		return
	}
	rest := *part
	rest.Text, rest.Thought, rest.ThoughtSignature = "", false, nil
	if part.Thought && part.Text != "" || !reflect.ValueOf(rest).IsZero() {
		b.flush(nil)
		b.parts = append(b.parts, part)
		return
	}
	// Google sends a reply's last signature beside an empty text. The SDK would send
	// that back as a part with no data, which Google refuses. So the text before it carries it.
	if b.all.WriteString(part.Text); part.ThoughtSignature != nil {
		b.flush(part.ThoughtSignature)
	}
}

func (b *replyBuilder) flush(signature []byte) {
	if text := b.all.String()[b.pending:]; text != "" {
		b.parts, b.pending = append(b.parts, &genai.Part{Text: text, ThoughtSignature: signature}), b.all.Len()
	}
}

func (b *replyBuilder) finish() (parts []*genai.Part, text string) {
	b.flush(nil)
	return b.parts, b.all.String()
}
