package coretools

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/agent"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/tools/runner"
)

type searchArguments struct {
	Query    string  `json:"query" jsonschema:"What to find out."`
	Model    string  `json:"model,omitempty" jsonschema:"flash (default), pro, flash-lite or a full name."`
	TimeoutS float64 `json:"timeout_s,omitempty" jsonschema:"Time limit in seconds."`
}

func searchTool(runs *runner.Runner) mcpserver.Tool {
	return mcpserver.Define(mcpserver.Spec{
		Name: "gemini_search", Title: "Search the web with Gemini", ReadOnly: true, OpenWorld: true,
		Description: "Search Google through Gemini, for current facts. Returns an answer and the sources that the search returned. It sees no files.",
		Advice: []mcpserver.Advice{{
			Use:  "search the web",
			Text: "For current facts from the web: gemini_search.",
		}},
	}, func(ctx context.Context, c *mcpserver.Call, args searchArguments) (*mcp.CallToolResult, error) {
		req := agent.Request{Prompt: args.Query, Model: args.Model, SearchOnly: true}
		return runs.Ask(ctx, c, req, mcpserver.JobOptions{TimeoutS: args.TimeoutS})
	})
}
