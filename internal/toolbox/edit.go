package toolbox

import (
	"context"
	"fmt"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/workspace"
)

type editArguments struct {
	FilePath      string `json:"file_path"`
	OldString     string `json:"old_string" jsonschema:"The exact text, with enough around it to be unique."`
	NewString     string `json:"new_string"`
	AllowMultiple bool   `json:"allow_multiple,omitempty" jsonschema:"Replace every occurrence."`
}

func (a editArguments) subject() string { return a.FilePath }

func editTool() tool {
	return define(tool{
		Declaration: Declaration{Name: "edit", Description: "Replace text in a file. It needs no earlier read. The changes of one reply are made in their order."},
		needs:       workspace.Edit, usesFiles: true, standsFor: []geminiconfig.Tool{geminiconfig.Replace},
	}, (*invocation).edit)
}

func (c *invocation) edit(ctx context.Context, args editArguments) (Result, error) {
	p, err := c.file(args.FilePath)
	if err == nil {
		err = c.Scope.checkPolicy(geminiconfig.Replace, "file_path", p, geminiconfig.Arguments{"old_string": args.OldString, "new_string": args.NewString})
	}
	if err != nil {
		return Result{}, err
	}
	var how string
	protected, err := c.changeText(ctx, p, rewrite{apply: func(text string, exists bool) (edited string, err error) {
		if !exists {
			return "", c.missing(p)
		}
		edited, how, err = args.applyTo(text)
		return edited, err
	}})
	return outcome("Edited "+c.Outbox.Name(p)+how, protected), err
}

// applyTo returns the edited text, and words for anything that the model may not expect.
func (a editArguments) applyTo(text string) (edited, how string, err error) {
	switch a.OldString {
	case "":
		return "", "", fault.New(fault.Invalid, "old_string is empty. Give the text to replace, or use write for a whole file")
	case a.NewString:
		return "", "", fault.New(fault.Invalid, "old_string and new_string are the same, so nothing would change")
	}
	edited, count, err := workspace.ReplaceText(text, a.OldString, a.NewString, 0)
	switch {
	case err != nil, count == 1:
		return edited, "", err
	case count > 1 && a.AllowMultiple:
		return edited, fmt.Sprintf(" in %d places", count), nil
	case count > 1:
		return "", "", fault.New(fault.Invalid, "old_string occurs %d times, so nothing was changed. Add the lines around it to make it unique, or set allow_multiple", count)
	}
	edited, err = replaceReindented(text, a.OldString, a.NewString)
	return edited, ", with the file's own indentation in place of yours", err
}
