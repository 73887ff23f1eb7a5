package wrappertools

import (
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/tools/compat"
	"gemini-bridge/internal/tools/runner"
	"gemini-bridge/internal/workspace"
)

func promptTool(runs *runner.Runner) mcpserver.Tool {
	return mcpserver.Define(mcpserver.Spec{
		Name: "gemini_prompt", Title: "Ask Gemini", ReadOnly: true, OpenWorld: true,
		Description: "Ask Gemini and wait for its answer. It can read the folder and search the web, but cannot write or run anything." + compat.ReturnsExitReport,
		Advice: []mcpserver.Advice{{
			Use:  "get a second opinion or a review from Google's Gemini",
			Text: "To ask, or to have more read than fits in your context: gemini_prompt. It cannot change anything.",
		}},
	}, func(ctx context.Context, c *mcpserver.Call, args compat.PromptArguments) (*mcp.CallToolResult, error) {
		return compat.Prompt{Text: args.Prompt, Options: args.RunOptions, AsCLI: true}.Run(ctx, c, runs)
	})
}

type promptPlusArguments struct {
	compat.PromptArguments
	Attachments []string `json:"attachments,omitempty" jsonschema:"Files, folders or globs to send along: text, images, PDFs."`
	compat.ApprovalOptions
}

func (a promptPlusArguments) prompt() compat.Prompt {
	return compat.Prompt{Text: a.Prompt, Attachments: withoutAtSigns(a.Attachments), Options: a.RunOptions, Approval: a.ApprovalOptions, AsCLI: true}
}

func promptPlusTool(runs *runner.Runner, maxAccess workspace.Access) mcpserver.Tool {
	t := mcpserver.Define(compat.ActingAt(maxAccess, mcpserver.Spec{
		Name: "gemini_prompt_plus", Title: "Ask Gemini, with attachments",
		Description: "Ask Gemini with files attached, and wait for its answer. It only reads, unless approval_mode asks for more." + compat.ReturnsExitReport,
		Advice:      []mcpserver.Advice{{Text: "To send files along: gemini_prompt_plus."}},
	}), func(ctx context.Context, c *mcpserver.Call, args promptPlusArguments) (*mcp.CallToolResult, error) {
		return args.prompt().Run(ctx, c, runs)
	})
	return compat.ChooseApprovalMode(t)
}

// withoutAtSigns turns the CLI's notation for a file, @path, into a plain path.
func withoutAtSigns(names []string) (paths []string) {
	for _, name := range names {
		paths = append(paths, strings.TrimPrefix(name, "@"))
	}
	return paths
}
