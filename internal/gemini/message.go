package gemini

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// Limits on one message.
const (
	maxTextBytes  = 4_000_000  // about the model's million tokens
	maxMediaBytes = 15_000_000 // in base64, the API's 20 MB for inline data
	maxFiles      = 20_000
)

var mediaTypes = []string{"image/png", "image/jpeg", "image/webp", "application/pdf"}

// message is a prompt with its attachments, ready to send.
type message struct {
	blocks  []block
	skipped []string
	briefs  bool // it holds the folder's GEMINI.md

	text                  strings.Builder // text attachments not yet in blocks
	sizes                 []attachedSize
	textBytes, mediaBytes int64
}

type attachedSize struct {
	name  string
	bytes int64
}

// compose puts the attachments first and the prompt last, in a block of its own.
//
// It uses no ACP resource blocks: with one, the CLI trims the prompt and runs
// other text into it. An image block carries a PDF just as well.
func compose(ctx context.Context, ws *workspace.Workspace, req Request, dir workspace.Path, u *user, briefed bool) (*message, error) {
	m := &message{textBytes: int64(len(req.Prompt))}
	files := &attacher{workspace: ws, secrets: ws.Secrets(), dir: dir, message: m, seen: map[string]bool{}}
	// The CLI loads a trusted folder's GEMINI.md itself.
	m.briefs = files.briefing(u.briefingNames(), u.trusts || briefed)
	for _, document := range req.Documents {
		if err := m.add(document.Name, bytes.NewReader(document.Content), int64(len(document.Content))); err != nil {
			return nil, fault.New(fault.Invalid, "cannot attach %s: %w. Attach text, an image (PNG, JPEG, WebP) or a PDF", document.Name, err)
		}
	}
	for _, name := range req.Attachments {
		if err := files.attach(ctx, name); err != nil {
			return nil, err
		}
	}
	m.skipped = slices.Concat(files.skipped, files.ignored)
	switch {
	case m.textBytes > maxTextBytes:
		return nil, m.tooLarge(fmt.Sprintf("the prompt and attachments hold %s of text, and the limit is %s", megabytes(m.textBytes), megabytes(maxTextBytes)))
	case m.mediaBytes > maxMediaBytes:
		return nil, m.tooLarge(fmt.Sprintf("the images and PDFs hold %s, and the limit is %s", megabytes(m.mediaBytes), megabytes(maxMediaBytes)))
	}

	// The CLI takes a message that starts with / or $ for one of its own commands,
	// and drops one that starts with /, ? or certain tags from a resumed history.
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(req.Prompt))
	if len(m.sizes) > 0 || !unicode.IsLetter(first) && !unicode.IsDigit(first) {
		m.text.WriteString("The user's message follows.\n")
	}
	m.flushText()
	m.blocks = append(m.blocks, block{Type: "text", Text: req.Prompt})
	return m, nil
}

// add attaches text, an image or a PDF of the given size. Past a limit it only
// counts, so that the refusal can name the biggest files without holding them.
func (m *message) add(name string, content io.Reader, size int64) error {
	const sniffSize = 4096
	data := make([]byte, min(size, sniffSize))
	if _, err := io.ReadFull(content, data); err != nil {
		return err
	}
	kind := http.DetectContentType(data)
	isMedia := slices.Contains(mediaTypes, kind)
	if !isMedia && !strings.Contains(kind, "utf-16") && bytes.IndexByte(data, 0) >= 0 {
		return workspace.ErrBinary
	}
	total, limit := &m.textBytes, int64(maxTextBytes)
	if isMedia {
		total, limit = &m.mediaBytes, maxMediaBytes
	}
	if *total+size <= limit {
		head := len(data)
		data = slices.Grow(data, int(size)-head)[:size]
		if _, err := io.ReadFull(content, data[head:]); err != nil {
			return err
		}
		if isMedia {
			m.addMedia(name, kind, data)
		} else if err := m.addText(name, data); err != nil {
			return err
		}
	}
	*total += size
	m.sizes = append(m.sizes, attachedSize{name, size})
	return nil
}

func (m *message) addText(name string, data []byte) error {
	text, err := workspace.Text(data)
	if err == nil {
		fmt.Fprintf(&m.text, "--- Attached file: %s ---\n%s\n--- End of %s ---\n\n", name, text, name)
	}
	return err
}

func (m *message) addMedia(name, mimeType string, data []byte) {
	fmt.Fprintf(&m.text, "--- Attached file: %s ---\n", name)
	m.flushText()
	m.blocks = append(m.blocks, block{Type: "image", MIMEType: mimeType, Data: data})
}

func (m *message) flushText() {
	if m.text.Len() > 0 {
		m.blocks = append(m.blocks, block{Type: "text", Text: m.text.String()})
		m.text.Reset()
	}
}

func (m *message) tooLarge(problem string) error {
	if len(m.sizes) == 0 {
		return fault.New(fault.TooLarge, "%s. Send less, or start a new conversation", problem)
	}
	slices.SortStableFunc(m.sizes, func(a, b attachedSize) int { return cmp.Compare(b.bytes, a.bytes) })
	var biggest []string
	for _, file := range m.sizes[:min(5, len(m.sizes))] {
		biggest = append(biggest, fmt.Sprintf("%s (%s)", file.name, megabytes(file.bytes)))
	}
	return fault.New(fault.TooLarge, "%s. The biggest files are %s. Attach less, or attach nothing and let Gemini read what it needs", problem, strings.Join(biggest, ", "))
}

// megabytes rounds up, so that a size past a limit never reads as the limit.
func megabytes(bytes int64) string { return fmt.Sprint(math.Ceil(float64(bytes)/1e4)/100, " MB") }
