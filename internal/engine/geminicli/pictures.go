package geminicli

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"gemini-bridge/internal/prompt"
	"gemini-bridge/internal/toolbox"
)

// Once a history passes 256 KB, CLI 0.72 drops every image and PDF that is older
// than the last three rounds of tool calls. No setting stops it.
const (
	dropsFromBytes = 200 << 10 // a little early, since the CLI's count has more in it than ours
	roundsKept     = 3
	picturesAgain  = "Here are the attached images and PDFs again, in their order, since the earlier copies are gone."
)

// pictures keeps a conversation's attached images and PDFs before the model, by
// sending them again just when the CLI would drop them. It is safe for concurrent use.
type pictures struct {
	mu    sync.Mutex
	media []prompt.Part
	size  int // of the history
	// sentAfter is how many rounds of this turn came before they were last sent. It is
	// negative if that was in an earlier turn.
	sentAfter int
}

// begin reads the history before a turn, and returns what must go before its message.
func (p *pictures) begin(records []byte, message prompt.Message) (again prompt.Message) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.size = len(records)
	if bytes.Contains(records, []byte(`"inlineData"`)) {
		for _, m := range parseRecording(records).messages {
			p.follow(m)
		}
	}
	for _, part := range message {
		p.size += len(part.Text) + len(part.Data)*4/3
	}
	if p.areDue(1) {
		again, p.sentAfter = slices.Concat(prompt.Message{{Text: picturesAgain}}, p.media), 0
	}
	for _, part := range message {
		p.add(part)
	}
	return again
}

func (p *pictures) follow(m message) {
	if m.isToolResults() && p.media != nil {
		p.sentAfter--
	}
	for _, part := range m.Content {
		switch {
		case part.Text == picturesAgain:
			p.sentAfter = 0
		case part.Response != nil && strings.Contains(part.Response.Fields.Output, picturesAgain):
			p.sentAfter = -1
		case part.Data != nil && m.Type == "user" && !m.isToolResults():
			p.add(prompt.Part{MIMEType: part.Data.MIMEType, Data: part.Data.Data})
		}
	}
}

func (p *pictures) add(part prompt.Part) {
	if part.IsMedia() && !slices.ContainsFunc(p.media, func(known prompt.Part) bool { return bytes.Equal(known.Data, part.Data) }) {
		p.media = append(p.media, part)
	}
}

// areDue reports whether the request that carries the results of this round would lack them.
func (p *pictures) areDue(round int) bool {
	return p.media != nil && p.size >= dropsFromBytes && round-p.sentAfter > roundsKept
}

// refresh adds them to the result of a call in this round, if they are due.
func (p *pictures) refresh(result toolbox.Result, round int) toolbox.Result {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.areDue(round) {
		result.Text, result.Media, p.sentAfter = result.Text+"\n"+picturesAgain, slices.Concat(result.Media, p.media), round-1
	}
	p.size += len(result.Text)
	for _, part := range result.Media {
		p.size += len(part.Data) * 4 / 3
	}
	return result
}
