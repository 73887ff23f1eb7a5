package geminicli

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/prompt"
)

// message is the part of a transcript's message that the bridge reads.
type message struct {
	ID        string         `json:"id"`
	Type      string         `json:"type"` // user, gemini, or a kind that the model does not see
	Time      time.Time      `json:"timestamp"`
	Content   parts          `json:"content"`
	Model     string         `json:"model,omitempty"`
	ToolCalls []recordedCall `json:"toolCalls,omitempty"`

	line []byte // the whole record, as the CLI wrote it
}

type recordedCall struct {
	Name   string          `json:"name"`
	Args   json.RawMessage `json:"args"`
	Result parts           `json:"result"`
}

type part struct {
	Text     string    `json:"text,omitempty"`
	Data     *blob     `json:"inlineData,omitempty"`
	Response *response `json:"functionResponse,omitempty"`
}

type blob struct {
	MIMEType string `json:"mimeType"`
	Data     []byte `json:"data"`
}

type response struct {
	Fields struct {
		Output string `json:"output"`
	} `json:"response"`
}

// parts are a message's content, which the CLI records as a list or as plain text.
type parts []part

func (p *parts) UnmarshalJSON(content []byte) error {
	if bytes.HasPrefix(content, []byte(`"`)) {
		*p = parts{{}}
		return json.Unmarshal(content, &(*p)[0].Text)
	}
	_ = json.Unmarshal(content, (*[]part)(p)) // What has another form holds nothing that the bridge reads.
	return nil
}

func (m message) isToolResults() bool {
	return m.Type == "user" && slices.ContainsFunc(m.Content, func(p part) bool { return p.Response != nil })
}

// isSessionContext finds the CLI's own opening message, which it makes anew for each session.
func (m message) isSessionContext() bool {
	return len(m.Content) == 1 && strings.HasPrefix(m.Content[0].Text, "<session_context>")
}

// recordOf returns a message as a line of a transcript.
func recordOf(kind string, content ...prompt.Part) []byte {
	m := message{ID: rand.Text(), Type: kind, Time: time.Now().UTC()}
	for _, p := range content {
		if m.Content = append(m.Content, part{Text: p.Text}); p.IsMedia() {
			m.Content[len(m.Content)-1].Data = &blob{p.MIMEType, p.Data}
		}
	}
	line, _ := json.Marshal(m) // It always encodes.
	return append(line, '\n')
}

// recording is what the CLI wrote during one turn.
type recording struct {
	// messages are in their order, each in its last form. They include any that the
	// CLI took back, as it does with all of a turn that is cancelled or fails.
	messages []message
	// all has every record of a message, and those by which the CLI altered earlier
	// messages, in their order.
	all [][]byte

	collapsed  bool // the CLI cut old tool output, or dropped old pictures
	summarised bool // the CLI replaced earlier messages by a summary
}

func parseRecording(transcript []byte) (r recording) {
	places := map[string]int{}
	for line := range bytes.Lines(transcript) {
		var m message
		switch {
		case bytes.HasPrefix(line, []byte(`{"$patch"`)), bytes.HasPrefix(line, []byte(`{"$rewindTo"`)), bytes.HasPrefix(line, []byte(`{"$set":{"messages"`)):
			r.collapsed = r.collapsed || bytes.Contains(line, []byte("to conserve memory]")) || bytes.Contains(line, []byte("<tool_output_masked>"))
		case json.Unmarshal(line, &m) != nil, m.ID == "", m.ID == placeholderID, m.isSessionContext():
			continue
		default:
			r.summarised = r.summarised || m.Type == "user" && len(m.Content) == 1 && strings.HasPrefix(strings.TrimSpace(m.Content[0].Text), "<state_snapshot>")
			if _, known := places[m.ID]; !known {
				places[m.ID], r.messages = len(r.messages), append(r.messages, m)
			}
			m.line = line
			r.messages[places[m.ID]] = m
		}
		r.all = append(r.all, line)
	}
	return r
}

// lines returns the records to keep. Unless a summary has replaced the history, the
// CLI's changes are left out, since all they do is forget.
func (r recording) lines() []byte {
	if r.summarised {
		return bytes.Join(r.all, nil)
	}
	var lines []byte
	for _, m := range r.messages {
		lines = append(lines, m.line...)
	}
	return lines
}

// The two ways in which the CLI records an image or a PDF that a tool has returned.
// Neither can match inside a JSON string, where quotes are escaped.
var (
	mediaInResponse     = regexp.MustCompile(`,"parts":\[(\{"inlineData":\{[^{}]*\}\},?)+\]`)
	mediaBesideResponse = regexp.MustCompile(`,\{"inlineData":\{[^{}]*\}\}`)
)

// dropToolMedia takes the images and PDFs out of the last round of tool results, if the
// turn ended with those. It reports whether there were any.
func (r recording) dropToolMedia() (dropped bool) {
	if len(r.messages) < 2 || !r.messages[len(r.messages)-1].isToolResults() {
		return false
	}
	for i := len(r.messages) - 2; i < len(r.messages); i++ { // The calls' record has the results too.
		line := mediaBesideResponse.ReplaceAll(mediaInResponse.ReplaceAll(r.messages[i].line, nil), nil)
		r.messages[i].line, dropped = line, dropped || len(line) < len(r.messages[i].line)
	}
	return dropped
}

// model returns the full name of the model that answered, or "".
func (r recording) model() string {
	for _, m := range slices.Backward(r.messages) {
		if m.Model != "" {
			return m.Model
		}
	}
	return ""
}

func (r recording) calls() (calls []recordedCall) {
	for _, m := range r.messages {
		calls = append(calls, m.ToolCalls...)
	}
	return calls
}

func (c recordedCall) output() string {
	if len(c.Result) == 0 || c.Result[0].Response == nil {
		return ""
	}
	return c.Result[0].Response.Fields.Output
}

var sourceLine = regexp.MustCompile(`(?m)^\[\d+\] (.*?) \((https?://\S+)\)$`)

// sources returns the pages that the CLI listed below a web search's result. ACP does not carry them.
func (c recordedCall) sources() (sources []engine.Source) {
	if start := strings.LastIndex(c.output(), "\n\nSources:\n[1] "); start >= 0 {
		for _, line := range sourceLine.FindAllStringSubmatch(c.output()[start:], -1) {
			sources = append(sources, engine.Source{Title: line[1], URL: line[2]})
		}
	}
	return sources
}
