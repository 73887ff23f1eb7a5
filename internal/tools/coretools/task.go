package coretools

import (
	"cmp"
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/tools/runner"
	"gemini-bridge/internal/workspace"
)

type taskArguments struct {
	promptArguments
	Access workspace.Access `json:"access,omitempty" jsonschema:"edit (default) writes files. full also runs any command as the user."`
	Apply  *bool            `json:"apply,omitempty" jsonschema:"false writes nothing, and returns the changes in proposed, for gemini_apply."`
	Verify string           `json:"verify,omitempty" jsonschema:"A command that checks the work, such as go test ./... Gemini gets up to three tries. It runs code that Gemini wrote, with the user's rights, before anyone has read it."`
}

func taskTool(runs *runner.Runner, maxAccess workspace.Access) mcpserver.Tool {
	description := "Have Gemini change files in the folder. Returns the files changed and the start of a diff. gemini_apply can undo it."
	if !maxAccess.Includes(workspace.Full) {
		description += " It cannot run commands, and verify takes only those that shell_exec does: the user has not allowed full access."
	}
	t := mcpserver.Define(mcpserver.Spec{
		Name: "gemini_task", Title: "Delegate a task to Gemini", Description: description,
		Needs: workspace.Edit, Destructive: true, OpenWorld: true,
		Advice: []mcpserver.Advice{{
			Use:  "delegate edits",
			Text: "To have files changed: gemini_task. Trust its stat and diff over what the response claims.",
		}},
	}, func(ctx context.Context, c *mcpserver.Call, args taskArguments) (*mcp.CallToolResult, error) {
		req := args.request(cmp.Or(args.Access, workspace.Edit))
		req.Apply, req.Verify = args.Apply, strings.TrimSpace(args.Verify)
		return runs.Ask(ctx, c, req, args.jobOptions())
	}).Choose("access", string(workspace.Edit), string(workspace.Full)).Choose("effort", engine.Efforts...)
	return explainURLs(t, runs)
}
