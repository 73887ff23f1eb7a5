package tools

import (
	"cmp"
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/gemini"
)

type googleSearchArguments struct {
	searchArguments
	Limit  int    `json:"limit,omitempty" jsonschema:"Most results to list. Default: 5."`
	Mode   string `json:"mode,omitempty" jsonschema:"Has no effect: every mode uses Gemini's own search."`
	CseID  string `json:"cse_id,omitempty" jsonschema:"Has no effect."`
	APIKey string `json:"api_key,omitempty" jsonschema:"Has no effect, and is sent nowhere."`
}

type googleSearchReport struct {
	OK      bool           `json:"ok"`
	Mode    string         `json:"mode"`
	Answer  string         `json:"answer,omitempty"`
	Results []searchResult `json:"results,omitzero"`
	Note    string         `json:"note,omitempty"`
	Error   string         `json:"error,omitempty"`
}

type searchResult struct {
	Title   string `json:"title"`
	Link    string `json:"link"`
	Snippet string `json:"snippet"` // always empty: Gemini's search gives none
}

// searchMode is the one way of searching that is left.
const searchMode = "gemini_cli"

func googleSearchTool(name string) tool {
	return define(spec{
		name: name, title: "Search Google", readOnly: true, openWorld: true,
		description: "Search Google through Gemini, and wait for an answer and the pages behind it. " +
			"Returns JSON: {ok, mode, answer, results: [{title, link, snippet}]}, or {ok, mode, error}. Snippets are empty.",
	}, func(ctx context.Context, c *call, args googleSearchArguments) (*mcp.CallToolResult, error) {
		answer, err := c.awaitGemini(ctx, gemini.Request{Prompt: args.Query, Model: args.Model, SearchOnly: true}, args.TimeoutS)
		if failed := c.noteFailure(err); failed != nil {
			return shapedResult(googleSearchReport{Mode: searchMode, Error: failed.Message}, failed)
		}
		report := googleSearchReport{OK: true, Mode: searchMode, Answer: clip(answer.Response, c.MaxOut), Results: []searchResult{}, Note: answer.Note}
		limit := max(1, cmp.Or(args.Limit, 5))
		for _, source := range answer.Sources[:min(limit, len(answer.Sources))] {
			report.Results = append(report.Results, searchResult{Title: source.Title, Link: source.URL})
		}
		return jsonResult(report)
	}).choose("mode", "auto", searchMode, "gcs")
}
