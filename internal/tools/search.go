package tools

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/gemini"
)

type searchArguments struct {
	Query    string  `json:"query" jsonschema:"What to find out."`
	Model    string  `json:"model,omitempty" jsonschema:"auto, pro, flash, flash-lite or a full name."`
	TimeoutS float64 `json:"timeout_s,omitempty" jsonschema:"Time limit in seconds."`
}

func searchTool() tool {
	return define(spec{
		name: "gemini_search", title: "Search the web with Gemini", readOnly: true, openWorld: true,
		description: "Search Google through Gemini, for current facts. Returns an answer and the sources that the search returned. It sees no files.",
	}, func(ctx context.Context, c *call, args searchArguments) (*mcp.CallToolResult, error) {
		return c.askGemini(ctx, gemini.Request{Prompt: args.Query, Model: args.Model, SearchOnly: true}, args.TimeoutS, false)
	})
}
