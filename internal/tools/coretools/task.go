package coretools

import (
	"cmp"
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/tools/runner"
	"gemini-bridge/internal/workspace"
)

type taskArguments struct {
	promptArguments
	Access workspace.Access `json:"access,omitempty" jsonschema:"edit (default) writes files. full also runs any command as the user."`
}

func taskTool(runs *runner.Runner, maxAccess workspace.Access) mcpserver.Tool {
	description := "Have Gemini change files in the folder. Returns the files changed and a diff, which `git apply -R` undoes. "
	if maxAccess.Includes(workspace.Full) {
		description += "Changes made by commands at full access are not in the diff."
	} else {
		description += "It cannot run commands: the user has not allowed full access."
	}
	t := mcpserver.Define(mcpserver.Spec{
		Name: "gemini_task", Title: "Delegate a task to Gemini", Description: description,
		Needs: workspace.Edit, Destructive: true, OpenWorld: true,
		Advice: []mcpserver.Advice{{
			Use:  "delegate edits",
			Text: "To have files changed: gemini_task. Trust its changed and diff over what the response claims.",
		}},
	}, func(ctx context.Context, c *mcpserver.Call, args taskArguments) (*mcp.CallToolResult, error) {
		return runs.Ask(ctx, c, args.request(cmp.Or(args.Access, workspace.Edit)), args.jobOptions())
	}).Choose("access", string(workspace.Edit), string(workspace.Full))
	return explainURLs(t, runs)
}
