package wrappertools

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/tools/compat"
	"gemini-bridge/internal/tools/runner"
)

type searchArguments struct {
	Query string `json:"query" jsonschema:"What to find out."`
	compat.RunOptions
	compat.ApprovalOptions
}

func searchTool(runs *runner.Runner) mcpserver.Tool {
	t := mcpserver.Define(mcpserver.Spec{
		Name: "gemini_search", Title: "Search the web with Gemini", ReadOnly: true, OpenWorld: true,
		Description: "Search Google through Gemini, and wait for an answer with its sources. It sees no files, whatever include_dirs and approval_mode say." + compat.ReturnsExitReport,
		Advice: []mcpserver.Advice{{
			Use:  "search the web",
			Text: "For current facts from the web: gemini_search.",
		}},
	}, func(ctx context.Context, c *mcpserver.Call, args searchArguments) (*mcp.CallToolResult, error) {
		return compat.Prompt{Text: args.Query, SearchOnly: true, Options: args.RunOptions, Approval: args.ApprovalOptions, AsCLI: true}.Run(ctx, c, runs)
	})
	return compat.ChooseApprovalMode(t)
}
