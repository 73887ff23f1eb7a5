package toolbox

import (
	"context"
	"strings"

	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/workspace"
)

type findArguments struct {
	Pattern string `json:"pattern" jsonschema:"A glob, such as *.go or src/**/*.{ts,tsx}."`
	DirPath string `json:"dir_path,omitempty"`
}

func (a findArguments) subject() string { return a.Pattern }

func findTool() tool {
	return define(tool{
		Declaration: Declaration{Name: "find", ReadOnly: true, Description: "Find files and folders by name, at any depth."},
		needs:       workspace.Read, usesFiles: true, standsFor: []geminiconfig.Tool{geminiconfig.Glob},
	}, (*invocation).find)
}

func (c *invocation) find(ctx context.Context, args findArguments) (Result, error) {
	dir, err := c.folder(ctx, args.DirPath)
	if err == nil {
		err = c.Scope.checkPolicy(geminiconfig.Glob, "dir_path", dir, geminiconfig.Arguments{"pattern": args.Pattern})
	}
	if err != nil {
		return Result{}, err
	}
	glob, err := c.parseGlob(args.Pattern, dir)
	if err != nil {
		return Result{}, err
	}
	l, err := c.listBelow(ctx, dir, glob, maxNames)
	return l.result(strings.TrimPrefix(c.Outbox.Name(dir)+"/", "./"), "No name matches.", "Narrow the pattern or dir_path for the others."), err
}
