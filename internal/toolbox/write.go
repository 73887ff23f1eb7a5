package toolbox

import (
	"context"
	"strings"

	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/workspace"
)

type writeArguments struct {
	FilePath string `json:"file_path"`
	Content  string `json:"content"`
}

func (a writeArguments) subject() string { return a.FilePath }

func writeTool() tool {
	return define(tool{
		Declaration: Declaration{Name: "write", Description: "Create a file and the folders above it, or replace all of a file that was attached or that you have read."},
		needs:       workspace.Edit, usesFiles: true, standsFor: []geminiconfig.Tool{geminiconfig.WriteFile},
	}, (*invocation).write)
}

func (c *invocation) write(ctx context.Context, args writeArguments) (Result, error) {
	p, err := c.file(args.FilePath)
	if err == nil {
		err = c.Scope.checkPolicy(geminiconfig.WriteFile, "file_path", p, geminiconfig.Arguments{"content": args.Content})
	}
	if err != nil {
		return Result{}, err
	}
	protected, err := c.changeText(ctx, p, rewrite{whole: true, apply: func(old string, _ bool) (string, error) {
		if !strings.ContainsAny(old, "\r\n") {
			return args.Content, nil
		}
		return workspace.WithBreaksOf(old, strings.ReplaceAll(args.Content, "\r\n", "\n")), nil
	}})
	return outcome("Wrote "+c.Outbox.Name(p), protected), err
}
