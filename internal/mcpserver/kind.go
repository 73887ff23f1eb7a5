package mcpserver

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/agent"
	"gemini-bridge/internal/fault"
)

// Kind is a kind of job result that holds a detail of type T beside the answer,
// and has its own way to be shown. A toolset declares one and lists it in
// [Toolset.Kinds]. Its jobs then return what [Kind.Outcome] makes.
type Kind[T any] struct {
	// Key names the detail in job records, so neither it nor T's JSON form may
	// change without a migration. No other kind and no field of an answer may have it.
	Key string
	// Render shows one page of a job, which may be running or may have failed.
	// It gets the whole report, and can call [Report.Page] to cut the text in it.
	// It must not use a service, because it also runs when its toolset is off.
	Render func(report Report, detail T, page Page) (*mcp.CallToolResult, error)
}

// Outcome returns a job result of this kind.
func (k Kind[T]) Outcome(answer agent.Answer, detail T) Outcome {
	return Outcome{Answer: answer, details: map[string]any{k.Key: detail}}
}

// Renderer is a [Kind] with any type of detail.
type Renderer interface {
	key() string
	render(r Record, page Page) (*mcp.CallToolResult, error)
}

func (k Kind[T]) key() string { return k.Key }

func (k Kind[T]) render(r Record, page Page) (*mcp.CallToolResult, error) {
	var detail T
	switch value := r.Result.details[k.Key].(type) {
	case json.RawMessage:
		if err := json.Unmarshal(value, &detail); err != nil {
			return nil, fault.New(fault.Unavailable, "the record of job %s is damaged (%w). Ask again", r.ID, err)
		}
	case T:
		detail = value
	}
	return k.Render(reportOf(r), detail, page)
}

// renderersOf returns the kinds of all the toolsets. It panics if a key is used
// twice, because stored results could then not be told apart.
func renderersOf(toolsets []Toolset) (renderers []Renderer) {
	for _, set := range toolsets {
		for _, kind := range set.Kinds {
			if isAnswerField(kind.key()) || slices.ContainsFunc(renderers, func(other Renderer) bool { return other.key() == kind.key() }) {
				panic(fmt.Sprintf("mcpserver: the key %q of a kind of result is already in use", kind.key()))
			}
			renderers = append(renderers, kind)
		}
	}
	return renderers
}

// render returns the page of a job's result that starts at offset. A result of no
// known kind is shown as a plain [Report].
func (s *server) render(r Record, offset int) (*mcp.CallToolResult, error) {
	page := Page{Offset: offset, Whole: s.wholeResults}
	for _, kind := range s.renderers {
		if _, ok := r.Result.details[kind.key()]; ok {
			return kind.render(r, page)
		}
	}
	report, err := reportOf(r).Page(page)
	if err != nil {
		return nil, err
	}
	return report.Result(), nil
}
