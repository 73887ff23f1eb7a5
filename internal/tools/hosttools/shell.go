package hosttools

import (
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/hostcmd"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/workspace"
)

type shellArguments struct {
	Cmd      string  `json:"cmd" jsonschema:"The command line."`
	Cwd      string  `json:"cwd,omitempty" jsonschema:"Folder to start in. Default: the first shared folder."`
	TimeoutS float64 `json:"timeout_s,omitempty" jsonschema:"Time limit in seconds. Default: 120, unless the user set another."`
}

type shellReport struct {
	Code   int    `json:"code"`
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`
}

func shellTool(host *hostcmd.Service) mcpserver.Tool {
	shell, _ := hostcmd.ShellCommand()
	return mcpserver.Define(mcpserver.Spec{
		Name: "Shell", Title: "Run a shell command", Needs: workspace.Edit, Destructive: true, OpenWorld: true,
		Description: "Run a command line with " + shell + " on the user's machine, with all of the user's rights. " +
			"Whatever it starts ends with it. The code is 124 if it ran out of time.",
	}, func(ctx context.Context, c *mcpserver.Call, args shellArguments) (*mcp.CallToolResult, error) {
		c.Audit.Access = string(workspace.Full)
		limit, err := mcpserver.TimeLimit(args.TimeoutS, 0)
		if err != nil {
			return nil, err
		}
		ran, err := host.Shell(ctx, args.Cmd, hostcmd.Call{Dir: args.Cwd, Timeout: limit})
		report, err := reportCommand(c, ran, err)
		if err != nil {
			return nil, err
		}
		if report.Error != nil {
			report.Stderr = strings.TrimPrefix(report.Stderr+"\n"+report.Error.Message, "\n")
		}
		result, err := mcpserver.JSONResult(shellReport{report.ExitCode, report.Stdout, report.Stderr})
		result.IsError = report.ExitCode != 0
		return result, err
	})
}
