package tools

import (
	"context"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/hostcmd"
)

type execArguments struct {
	Command  string   `json:"command" jsonschema:"The program alone."`
	Args     []string `json:"args,omitempty" jsonschema:"One item for each argument, the fixed ones included."`
	Cwd      string   `json:"cwd,omitempty" jsonschema:"Folder to run in. Default: the first shared folder."`
	Stdin    string   `json:"stdin,omitempty" jsonschema:"Text for its standard input."`
	TimeoutS float64  `json:"timeout_s,omitempty" jsonschema:"Time limit in seconds. Default: 30, unless the user set another."`
}

func execTool(rules []hostcmd.Rule) tool {
	t := define(spec{
		name: "shell_exec", title: "Run an allowed command", destructive: true, openWorld: true,
		description: fmt.Sprintf("Run a program on the user's machine, with no shell: no pipes, globs or variables. Allowed: %q. "+
			"A program listed alone takes any arguments. Otherwise args must start as listed, and may add only operands and the options in brackets.", rules),
	}, func(ctx context.Context, c *call, args execArguments) (*mcp.CallToolResult, error) {
		limit, err := timeLimit(args.TimeoutS, 0)
		if err != nil {
			return nil, err
		}
		return c.commandResult(c.Host.Exec(ctx, args.Command, args.Args, hostcmd.Call{Dir: args.Cwd, Stdin: args.Stdin, Timeout: limit}))
	})
	var programs []string
	for _, rule := range rules {
		if !slices.Contains(programs, rule.Program()) {
			programs = append(programs, rule.Program())
		}
	}
	t.listed = tool{schema: t.schema.CloneSchemas()}.choose("command", programs...).schema
	return t
}
