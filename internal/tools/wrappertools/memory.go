package wrappertools

import (
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/tools/compat"
	"gemini-bridge/internal/tools/runner"
	"gemini-bridge/internal/workspace"
)

type memoryPromptArguments struct {
	promptPlusArguments
	MemoryPaths []string `json:"memory_paths,omitempty" jsonschema:"Files of conventions and background, sent ahead of the attachments."`
}

// prompt attaches the memory files first, and tells the model to follow them.
// An empty prompt stays empty, so that it is still refused.
func (a memoryPromptArguments) prompt() compat.Prompt {
	p, memory := a.promptPlusArguments.prompt(), withoutAtSigns(a.MemoryPaths)
	p.Attachments = slices.Concat(memory, p.Attachments)
	if len(memory) > 0 && strings.TrimSpace(p.Text) != "" {
		p.Text = "These attached files are the project's memory, which you should follow: " + strings.Join(memory, ", ") + "\n\n" + p.Text
	}
	return p
}

func memoryPromptTool(runs *runner.Runner, maxAccess workspace.Access) mcpserver.Tool {
	t := mcpserver.Define(compat.ActingAt(maxAccess, mcpserver.Spec{
		Name: "gemini_prompt_with_memory", Title: "Ask Gemini, with standing context",
		Description: "Ask Gemini with memory files as leading context, and wait for its answer. It only reads, unless approval_mode asks for more." + compat.ReturnsExitReport,
	}), func(ctx context.Context, c *mcpserver.Call, args memoryPromptArguments) (*mcp.CallToolResult, error) {
		return args.prompt().Run(ctx, c, runs)
	})
	return compat.ChooseApprovalMode(t)
}
