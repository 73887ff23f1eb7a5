package imagegen

import (
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
)

// Batch is the pictures of one request, in the form that job records store.
type Batch struct {
	Engine    string    `json:"engine,omitempty"` // "" until one is chosen
	Model     string    `json:"model"`
	Requested int       `json:"requested"`
	Tokens    int       `json:"tokens,omitempty"`   // the extension does not tell
	Pictures  []Picture `json:"pictures,omitempty"` // in the order of their numbers
	Failures  []Failure `json:"failures,omitempty"`
}

// Picture is a file that was written.
type Picture struct {
	Path    string `json:"path"`
	Width   int    `json:"width"`
	Height  int    `json:"height"`
	Bytes   int    `json:"bytes"`
	Words   string `json:"words,omitempty"` // what the model said beside it
	Preview []byte `json:"preview_jpeg"`
}

// Failure is a path that did not get its picture.
type Failure struct {
	Path  string       `json:"path"`
	Error *fault.Error `json:"error"`
}

// err gives every distinct reason, if the batch has nothing but failures.
func (b Batch) err() error {
	if len(b.Pictures) > 0 {
		return nil
	}
	var reasons []string
	for _, failure := range b.Failures {
		if !slices.Contains(reasons, failure.Error.Message) {
			reasons = append(reasons, failure.Error.Message)
		}
	}
	return fault.New(b.Failures[0].Error.Kind, "%s", strings.Join(reasons, "\n"))
}
