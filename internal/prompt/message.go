// Package prompt builds what the model is sent: the system prompt, standing
// instructions, attachments and the caller's own words. All file content and
// command output goes through one [Outbox], which masks the credentials in it.
package prompt

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Part is a piece of a message: text, or an image or a PDF.
type Part struct {
	Text     string
	MIMEType string
	Data     []byte
}

// IsMedia reports whether the part is an image or a PDF.
func (p Part) IsMedia() bool { return p.Data != nil }

// Message is one turn's input. Its last part is the caller's prompt, as typed.
type Message []Part

var mediaTypes = []string{"image/png", "image/jpeg", "image/webp", "application/pdf"}

// mediaType returns the MIME type of an image or a PDF, and otherwise "".
func mediaType(start []byte) string {
	if kind := http.DetectContentType(start); slices.Contains(mediaTypes, kind) {
		return kind
	}
	return ""
}

// Compose builds a message. What is most likely to be the same in another
// conversation comes first, because Google caches a request by its beginning.
// An attachment that the model already has is not sent again.
func Compose(outbox *Outbox, instructions string, attachments *Attachments, situation, prompt string) (Message, error) {
	parts, err := outbox.attach(attachments.files)
	if err != nil {
		return nil, err
	}
	var b builder
	b.text.WriteString(instructions)
	var unchanged []string
	for i, part := range parts {
		switch name := attachments.files[i].name; {
		case part == nil:
			unchanged = append(unchanged, name)
		case part.IsMedia():
			fmt.Fprintf(&b.text, "--- Attached file: %s ---\n", name)
			b.add(*part)
		default:
			fmt.Fprintf(&b.text, "--- Attached file: %s ---\n%s\n--- End of %s ---\n\n", name, part.Text, name)
		}
	}
	if len(unchanged) > 0 {
		const mostNamed = 50
		fmt.Fprintf(&b.text, "%d of the attached files are not repeated, because you have them above, unchanged: %s\n\n",
			len(unchanged), strings.Join(unchanged[:min(len(unchanged), mostNamed)], ", "))
	}
	if outbox.learnSituation(situation) {
		b.text.WriteString(situation + "\n\n")
	}
	// Gemini CLI takes a message that starts with / or $ for one of its own commands,
	// and drops one that starts with /, ? or certain tags from a resumed history.
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(prompt))
	if b.text.Len() > 0 || b.parts != nil || !unicode.IsLetter(first) && !unicode.IsDigit(first) {
		b.text.WriteString("The request follows.\n")
	}
	b.add(Part{Text: prompt})
	return b.parts, nil
}

// builder joins text into as few parts as it can.
type builder struct {
	parts Message
	text  strings.Builder
}

func (b *builder) add(part Part) {
	if b.text.Len() > 0 {
		b.parts = append(b.parts, Part{Text: b.text.String()})
		b.text.Reset()
	}
	b.parts = append(b.parts, part)
}
