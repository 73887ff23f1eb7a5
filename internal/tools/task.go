package tools

import (
	"cmp"
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/workspace"
)

type taskArguments struct {
	promptArguments
	Access workspace.Access `json:"access,omitempty" jsonschema:"edit (default) writes files. full also runs any command as the user."`
}

func taskTool(s *Services) tool {
	description := "Have Gemini change files in the folder. Returns the files changed and a diff, which `git apply -R` undoes. "
	if s.MaxAccess.Includes(workspace.Full) {
		description += "Changes made by commands at full access are not in the diff."
	} else {
		description += "It cannot run commands: the user has not allowed full access."
	}
	return define(spec{
		name: "gemini_task", title: "Delegate a task to Gemini", description: description,
		needs: workspace.Edit, destructive: true, openWorld: true,
	}, func(ctx context.Context, c *call, args taskArguments) (*mcp.CallToolResult, error) {
		return c.askGemini(ctx, args.request(cmp.Or(args.Access, workspace.Edit)), args.TimeoutS, args.Background)
	}).choose("access", string(workspace.Edit), string(workspace.Full))
}
