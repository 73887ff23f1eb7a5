package webtools

import (
	"context"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/tools/compat"
	"gemini-bridge/internal/tools/runner"
	"gemini-bridge/internal/web"
	"gemini-bridge/internal/workspace"
)

type askAboutPagesArguments struct {
	compat.PromptArguments
	URLs []string `json:"urls" jsonschema:"Up to 20 public http or https addresses: pages, images, PDFs."`
	compat.ApprovalOptions
}

func askAboutPagesTool(runs *runner.Runner, maxAccess workspace.Access) mcpserver.Tool {
	t := mcpserver.Define(compat.ActingAt(maxAccess, mcpserver.Spec{
		Name: "gemini_web_fetch", Title: "Ask Gemini about web pages",
		Description: "Fetch public pages, attach them to a prompt, and wait for Gemini's answer. It only reads, unless approval_mode asks for more." + compat.ReturnsExitReport,
	}), func(ctx context.Context, c *mcpserver.Call, args askAboutPagesArguments) (*mcp.CallToolResult, error) {
		// The addresses become attachments, where anything else would be read as a file.
		if len(args.URLs) == 0 || slices.ContainsFunc(args.URLs, func(address string) bool { return !web.IsURL(address) }) {
			return compat.ExitResult(c, "", "", fault.New(fault.Invalid, "urls must be one or more addresses that start with http:// or https://, not %.200q", args.URLs))
		}
		return compat.Prompt{Text: args.Prompt, Attachments: args.URLs, Options: args.RunOptions, Approval: args.ApprovalOptions}.Run(ctx, c, runs)
	})
	return compat.ChooseApprovalMode(t)
}
