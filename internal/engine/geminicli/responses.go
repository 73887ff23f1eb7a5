package geminicli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"google.golang.org/genai"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/store"
)

// responsesFile is where a worker writes each of Google's responses before it acts on it.
const responsesFile = "responses.jsonl"

// exchange is one request to Google, as far as its response shows.
type exchange struct {
	streamed bool // as the conversation's own requests are
	grounded bool
	blocked  bool // it has no candidate at all
	text     string
	reason   genai.FinishReason
	usage    account.Usage
}

// responseLog reads a worker's [responsesFile], which has what ACP leaves out: why a
// reply ended, and the tokens of retries, searches, routing and summaries. It names
// no session, so each turn claims the responses that fit what it has seen.
// It is safe for concurrent use.
type responseLog struct {
	path string

	mu        sync.Mutex
	turns     int // in progress
	offset    int64
	unclaimed []exchange
}

func (l *responseLog) beginTurn() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.turns++
}

// endTurn returns the response to each of a turn's replies, or nil where there is
// none, and the other requests that count as the turn's. searches are the results
// that its web searches gave.
func (l *responseLog) endTurn(replies []reply, searches []string) (answers []*exchange, others []exchange) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.read()
	for _, r := range replies {
		sameSize := func(e exchange) bool { return e.streamed && r.tokens == e.usage.Input+e.usage.Output }
		answer := l.claim(func(e exchange) bool { return e.streamed && e.text == r.text && (r.tokens == 0 || sameSize(e)) })
		if answer == nil && r.tokens > 0 {
			answer = l.claim(sameSize) // A hook may have changed the text.
		}
		answers = append(answers, answer)
	}
	for _, result := range searches {
		result = citationMark.ReplaceAllString(result, "")
		if search := l.claim(func(e exchange) bool {
			return e.grounded && strings.Contains(result, citationMark.ReplaceAllString(e.text, ""))
		}); search != nil {
			others = append(others, *search)
		}
	}
	// Nothing tells whose a router's or a summary's request was, so the first turn to end counts it.
	l.turns--
	l.unclaimed = slices.DeleteFunc(l.unclaimed, func(e exchange) bool {
		ours := l.turns == 0 || !e.streamed && !e.grounded
		if ours {
			others = append(others, e)
		}
		return ours
	})
	if l.turns == 0 && os.Remove(l.path) == nil {
		l.offset = 0
	}
	return answers, others
}

var citationMark = regexp.MustCompile(`\[\d+\]`)

func (l *responseLog) claim(fits func(exchange) bool) *exchange {
	i := slices.IndexFunc(l.unclaimed, fits)
	if i < 0 {
		return nil
	}
	claimed := l.unclaimed[i]
	l.unclaimed = slices.Delete(l.unclaimed, i, i+1)
	return &claimed
}

func (l *responseLog) read() {
	file, err := os.Open(l.path)
	if err != nil {
		return
	}
	defer file.Close()
	content, _ := io.ReadAll(io.NewSectionReader(file, l.offset, 1<<62))
	content = store.WholeLines(content)
	l.offset += int64(len(content))
	for line := range bytes.Lines(content) {
		if e, ok := parseExchange(line); ok {
			l.unclaimed = append(l.unclaimed, e)
		}
	}
}

func parseExchange(line []byte) (e exchange, ok bool) {
	var record struct {
		Method   string          `json:"method"`
		Response json.RawMessage `json:"response"`
	}
	if json.Unmarshal(line, &record) != nil || !strings.HasPrefix(record.Method, "generateContent") {
		return e, false
	}
	if e.streamed = record.Method == "generateContentStream"; !e.streamed {
		record.Response = slices.Concat([]byte("["), record.Response, []byte("]"))
	}
	var chunks []struct {
		Candidates []struct {
			Content struct {
				Parts []struct {
					Text    string `json:"text"`
					Thought bool   `json:"thought"`
				} `json:"parts"`
			} `json:"content"`
			Reason    genai.FinishReason `json:"finishReason"`
			Grounding json.RawMessage    `json:"groundingMetadata"`
		} `json:"candidates"`
		Usage *genai.GenerateContentResponseUsageMetadata `json:"usageMetadata"`
	}
	_ = json.Unmarshal(record.Response, &chunks) // What can be read is enough.
	var text strings.Builder
	e.usage, e.blocked = account.UsageOf(nil), len(chunks) > 0
	for _, chunk := range chunks {
		if chunk.Usage != nil {
			e.usage = account.UsageOf(chunk.Usage)
		}
		for _, candidate := range chunk.Candidates[:min(1, len(chunk.Candidates))] {
			e.reason, e.grounded, e.blocked = cmp.Or(candidate.Reason, e.reason), e.grounded || candidate.Grounding != nil, false
			for _, part := range candidate.Content.Parts {
				if !part.Thought {
					text.WriteString(part.Text)
				}
			}
		}
	}
	e.text = text.String()
	return e, true
}

func (l *responseLog) turnCount() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.turns
}
