package webtools

import (
	"cmp"
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/agent"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/tools/compat"
	"gemini-bridge/internal/tools/runner"
)

type googleSearchArguments struct {
	Query    string  `json:"query" jsonschema:"What to find out."`
	Model    string  `json:"model,omitempty" jsonschema:"auto, pro, flash, flash-lite or a full name."`
	TimeoutS float64 `json:"timeout_s,omitempty" jsonschema:"Time limit in seconds."`
	Limit    int     `json:"limit,omitempty" jsonschema:"Most results to list. Default: 5."`
	Mode     string  `json:"mode,omitempty" jsonschema:"Has no effect: every mode uses Gemini's own search."`
	CseID    string  `json:"cse_id,omitempty" jsonschema:"Has no effect."`
	APIKey   string  `json:"api_key,omitempty" jsonschema:"Has no effect, and is sent nowhere."`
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

// searchMode is the mode that every result names, whichever one the call asked for.
const searchMode = "gemini_cli"

func googleSearchTool(name string, runs *runner.Runner) mcpserver.Tool {
	return mcpserver.Define(mcpserver.Spec{
		Name: name, Title: "Search Google", ReadOnly: true, OpenWorld: true,
		Description: "Search Google through Gemini, and wait for an answer and the pages behind it. " +
			"Returns JSON: {ok, mode, answer, results: [{title, link, snippet}]}, or {ok, mode, error}. Snippets are empty.",
	}, func(ctx context.Context, c *mcpserver.Call, args googleSearchArguments) (*mcp.CallToolResult, error) {
		answer, err := runs.Await(ctx, c, agent.Request{Prompt: args.Query, Model: args.Model, SearchOnly: true}, args.TimeoutS)
		if failure := c.NoteFailure(err); failure != nil {
			return compat.ShapedResult(googleSearchReport{Mode: searchMode, Error: failure.Message}, failure)
		}
		report := googleSearchReport{OK: true, Mode: searchMode, Answer: mcpserver.Clip(answer.Response, c.MaxOut()), Results: []searchResult{}, Note: answer.Note}
		limit := max(1, cmp.Or(args.Limit, 5))
		for _, source := range answer.Sources[:min(limit, len(answer.Sources))] {
			report.Results = append(report.Results, searchResult{Title: source.Title, Link: source.URL})
		}
		return mcpserver.JSONResult(report)
	}).Choose("mode", "auto", searchMode, "gcs")
}
