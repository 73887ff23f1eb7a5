package hosttools

import (
	"context"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/hostcmd"
	"gemini-bridge/internal/mcpserver"
)

type execArguments struct {
	Command  string   `json:"command" jsonschema:"The program alone."`
	Args     []string `json:"args,omitempty" jsonschema:"One item for each argument, the fixed ones included."`
	Cwd      string   `json:"cwd,omitempty" jsonschema:"Folder to run in. Default: the first shared folder."`
	Stdin    string   `json:"stdin,omitempty" jsonschema:"Text for its standard input."`
	TimeoutS float64  `json:"timeout_s,omitempty" jsonschema:"Time limit in seconds. Default: 30, unless the user set another."`
}

func execTool(host *hostcmd.Service, rules []hostcmd.Rule) mcpserver.Tool {
	t := mcpserver.Define(mcpserver.Spec{
		Name: "shell_exec", Title: "Run an allowed command", Destructive: true, OpenWorld: true,
		Description: fmt.Sprintf("Run a program on the user's machine, with no shell: no pipes, globs or variables. Allowed: %q. "+
			"A program listed alone takes any arguments. Otherwise args must start as listed, and may add only operands and the options in brackets.", rules),
		Advice: []mcpserver.Advice{{
			Use:  "run allowed commands",
			Text: "To run a command that the user has allowed: shell_exec.",
		}},
	}, func(ctx context.Context, c *mcpserver.Call, args execArguments) (*mcp.CallToolResult, error) {
		c.Audit.Program = hostcmd.ProgramOf(args.Command)
		limit, err := mcpserver.TimeLimit(args.TimeoutS, 0)
		if err != nil {
			return nil, err
		}
		ran, err := host.Exec(ctx, args.Command, args.Args, hostcmd.Call{Dir: args.Cwd, Stdin: args.Stdin, Timeout: limit})
		return commandResult(c, ran, err)
	})
	var programs []string
	for _, rule := range rules {
		if !slices.Contains(programs, rule.Program()) {
			programs = append(programs, rule.Program())
		}
	}
	// The service refuses any other program, and explains how the user can allow it.
	return t.Suggest("command", programs...)
}
