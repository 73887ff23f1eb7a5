package engine

import (
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/fault"
)

// The limits of one run.
const (
	// MaxRequests limits a run's cost, in case the model never finishes.
	MaxRequests = 200
	// maxResponse limits an answer's size, in case the model never stops writing.
	maxResponse = 32 << 20
)

// Source is a page that a web search returned.
type Source struct {
	Title string `json:"title"`
	URL   string `json:"url"`
}

// Progress collects what a run has produced so far. It is safe for concurrent use.
type Progress struct {
	// Doing tells whoever waits what the model is busy with. It must return quickly.
	Doing func(activity string)
	// Prices turn tokens into money.
	Prices account.Models

	mu       sync.Mutex
	earlier  []string        // the text of each finished reply
	reply    strings.Builder // the text of the current one
	size     int
	usage    account.Usage
	unpriced bool
	tokens   map[string]int // by model
	sources  []Source
	notes    []string
}

// Write adds text to the current reply. It fails once the answer is too large.
func (p *Progress) Write(text string) error {
	p.Doing("Writing the answer")
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reply.WriteString(text)
	if p.size+p.reply.Len() > maxResponse {
		return fault.New(fault.TooLarge, "the answer passed %d MB and was stopped. Ask for less", maxResponse>>20)
	}
	return nil
}

// Thinking reports a summary of the model's thoughts by its headline.
func (p *Progress) Thinking(summary string) {
	if headline, _, _ := strings.Cut(strings.TrimSpace(summary), "\n"); headline != "" {
		p.Doing(fault.Shorten(strings.Trim(headline, "*_ ")))
	}
}

// Reply returns the text of the current reply.
func (p *Progress) Reply() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.reply.String()
}

// DiscardReply drops the text of a reply that broke off and is asked for again.
func (p *Progress) DiscardReply() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reply.Reset()
}

// EndReply keeps the current reply's text, whatever it says, and starts the next reply.
func (p *Progress) EndReply() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if text := strings.TrimSpace(p.reply.String()); text != "" {
		p.earlier, p.size = append(p.earlier, text), p.size+len(text)
	}
	p.reply.Reset()
}

// Spend counts one request. billed is false where a licence pays for it.
func (p *Progress) Spend(model string, request account.Usage, billed bool) {
	usd, known := p.Prices.Price(model, request)
	p.mu.Lock()
	defer p.mu.Unlock()
	request.USD = usd
	p.usage = p.usage.Plus(request)
	if request.Tokens() == 0 {
		return
	}
	if p.tokens == nil {
		p.tokens = map[string]int{}
	}
	p.tokens[model] += request.Tokens()
	p.unpriced = p.unpriced || !known || !billed
}

// CheckRequests returns an error if the run may make no further request. pending is
// the number that it has made but not yet counted with [Progress.Spend].
func (p *Progress) CheckRequests(pending int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.usage.Requests+pending >= MaxRequests {
		return fault.New(fault.TooLarge, "the run was stopped at its limit of %d requests to the model. Nothing is lost: continue with session_id", MaxRequests)
	}
	return nil
}

// Cite adds a source unless the run already has it, and returns its number, from 1.
func (p *Progress) Cite(source Source) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Contains(p.sources, source) {
		p.sources = append(p.sources, source)
	}
	return slices.Index(p.sources, source) + 1
}

// Note tells the caller, once, something that the result's other fields do not show.
func (p *Progress) Note(sentence string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Contains(p.notes, sentence) {
		p.notes = append(p.notes, sentence)
	}
}

// Snapshot is a [Progress] at one moment.
type Snapshot struct {
	Text    string
	Usage   account.Usage
	Tokens  map[string]int // by model
	Sources []Source
	Notes   []string
}

// Snapshot returns a copy of what there is so far.
func (p *Progress) Snapshot() Snapshot {
	p.mu.Lock()
	defer p.mu.Unlock()
	texts := slices.Clone(p.earlier)
	if strings.TrimSpace(p.reply.String()) != "" {
		texts = append(texts, p.reply.String())
	}
	s := Snapshot{strings.Join(texts, "\n\n"), p.usage, maps.Clone(p.tokens), slices.Clone(p.sources), slices.Clone(p.notes)}
	if s.Usage.USD = math.Round(s.Usage.USD*1e6) / 1e6; p.unpriced {
		s.Usage.USD = 0 // A part of the cost would read as all of it.
	}
	return s
}
