package account

import (
	"fmt"

	"google.golang.org/genai"
)

// Usage is what some requests took. Job records store it.
type Usage struct {
	Requests int `json:"requests"`
	Input    int `json:"input"`            // tokens sent, the cached ones included
	Cached   int `json:"cached,omitempty"` // tokens that Google already held, and bills for less
	Output   int `json:"output"`
	Thinking int `json:"thinking,omitempty"`
	// USD is an estimate. It is 0 where a price is unknown or a licence pays.
	USD float64 `json:"usd,omitempty"`
}

// UsageOf returns the usage of one request. A request that failed has no metadata.
func UsageOf(metadata *genai.GenerateContentResponseUsageMetadata) Usage {
	if metadata == nil {
		return Usage{Requests: 1}
	}
	return Usage{
		Requests: 1, Input: int(metadata.PromptTokenCount), Cached: int(metadata.CachedContentTokenCount),
		Output: int(metadata.CandidatesTokenCount), Thinking: int(metadata.ThoughtsTokenCount),
	}
}

// Plus returns the sum of two usages.
func (u Usage) Plus(other Usage) Usage {
	return Usage{u.Requests + other.Requests, u.Input + other.Input, u.Cached + other.Cached, u.Output + other.Output, u.Thinking + other.Thinking, u.USD + other.USD}
}

// Tokens returns all the tokens that are billed.
func (u Usage) Tokens() int { return u.Input + u.Output + u.Thinking }

// String sums the usage up in a few words. It is "" if there was no request.
func (u Usage) String() string {
	if u.Requests == 0 {
		return ""
	}
	text := fmt.Sprintf("requests %d, input %d, cached %d, output %d, thinking %d", u.Requests, u.Input, u.Cached, u.Output, u.Thinking)
	if u.USD > 0 {
		text += fmt.Sprintf(", about $%.4f", u.USD)
	}
	return text
}
