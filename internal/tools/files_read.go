package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/workspace"
)

type readFileArguments struct {
	Path string `json:"path" jsonschema:"The file. A relative path starts at the first shared folder."`
}

func readFileTool() tool {
	return define(spec{
		name: "ReadFile", title: "Read a file", readOnly: true, idempotent: true,
		description: "Return the text of a file in the shared folders on the user's machine.",
	}, func(_ context.Context, c *call, args readFileArguments) (*mcp.CallToolResult, error) {
		p, err := c.file(args.Path, workspace.Read)
		if err != nil {
			return nil, err
		}
		text, err := readMarked(c.Workspace.Secrets(), p, c.MaxOut)
		return textResult(text), err
	})
}

func readMarked(secrets *workspace.Secrets, p workspace.Path, limit int) (string, error) {
	excerpt, err := secrets.ReadExcerpt(p, limit)
	if excerpt.Cut {
		return fmt.Sprintf("%s\n[cut: these are the first %d characters of %d bytes. SearchText reaches the rest]", excerpt.Text, limit, excerpt.Size), err
	}
	return excerpt.Text, err
}

type readManyFilesArguments struct {
	Paths         []string `json:"paths" jsonschema:"The files."`
	IgnoreMissing *bool    `json:"ignore_missing,omitempty" jsonschema:"Leave out a file that does not exist, instead of failing. Default: true."`
}

func readManyFilesTool() tool {
	return define(spec{
		name: "ReadManyFiles", title: "Read several files", readOnly: true, idempotent: true,
		description: "Return the text of several files, as a JSON object keyed by absolute path. One that cannot be read has <error: why> as its text.",
	}, func(ctx context.Context, c *call, args readManyFilesArguments) (*mcp.CallToolResult, error) {
		c.entry.Access = string(workspace.Read)
		texts, secrets, room := map[string]string{}, c.Workspace.Secrets(), c.MaxOut
		var left omissions
		var anyFailed bool
		for i, name := range args.Paths {
			if room <= 0 || ctx.Err() != nil {
				left.cut = fmt.Sprintf("the result is full. Ask again for the last %d of the paths", len(args.Paths)-i)
				break
			}
			var text string
			p, err := c.Workspace.Resolve("", name)
			if err == nil {
				name = p.String()
				if _, repeated := texts[name]; repeated {
					continue
				}
				text, err = readMarked(secrets, p, room)
			}
			switch missing := errors.Is(err, fs.ErrNotExist); {
			case missing && isUnsetOrTrue(args.IgnoreMissing):
				continue
			case missing:
				return nil, err
			case err != nil:
				text, anyFailed = fmt.Sprintf("<error: %v>", err), true
			}
			texts[name] = text
			room -= len(name) + utf8.RuneCountInString(text)
		}
		result, err := listResult(texts, left)
		result.IsError = anyFailed
		return result, err
	})
}

func isUnsetOrTrue(option *bool) bool { return option == nil || *option }
