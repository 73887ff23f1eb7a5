package filetools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/workspace"
)

type readFileArguments struct {
	Path string `json:"path" jsonschema:"The file. A relative path starts at the first shared folder."`
}

func readFileTool(ws *workspace.Workspace) mcpserver.Tool {
	return mcpserver.Define(mcpserver.Spec{
		Name: "ReadFile", Title: "Read a file", ReadOnly: true, Idempotent: true,
		Description: "Return the text of a file in the shared folders on the user's machine.",
		Advice: []mcpserver.Advice{{
			Use:  "work with files",
			Text: "To read files yourself: ReadFile, ReadFolder, FindFiles, SearchText.",
		}},
	}, func(_ context.Context, c *mcpserver.Call, args readFileArguments) (*mcp.CallToolResult, error) {
		p, err := resolve(c, ws, args.Path, workspace.Read)
		if err != nil {
			return nil, err
		}
		text, err := readMarked(ws.Secrets(), p, c.MaxOut())
		return mcpserver.TextResult(text), err
	})
}

// readMarked returns up to limit characters of a file, and a note if there is more.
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

func readManyFilesTool(ws *workspace.Workspace) mcpserver.Tool {
	return mcpserver.Define(mcpserver.Spec{
		Name: "ReadManyFiles", Title: "Read several files", ReadOnly: true, Idempotent: true,
		Description: "Return the text of several files, as a JSON object keyed by absolute path. One that cannot be read has <error: why> as its text.",
	}, func(ctx context.Context, c *mcpserver.Call, args readManyFilesArguments) (*mcp.CallToolResult, error) {
		c.Audit.Access = string(workspace.Read)
		texts, secrets, room := map[string]string{}, ws.Secrets(), c.MaxOut()
		var left omissions
		var anyFailed bool
		for i, name := range args.Paths {
			if room <= 0 || ctx.Err() != nil {
				left.cut = fmt.Sprintf("the result is full. Ask again for the last %d of the paths", len(args.Paths)-i)
				break
			}
			var text string
			p, err := ws.Resolve("", name)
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
