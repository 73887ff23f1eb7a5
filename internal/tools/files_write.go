package tools

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/workspace"
)

type writeFileArguments struct {
	Path    string `json:"path" jsonschema:"The file. Folders above it are made."`
	Content string `json:"content" jsonschema:"Its whole text."`
}

func writeFileTool() tool {
	return define(spec{
		name: "WriteFile", title: "Write a file", needs: workspace.Edit, destructive: true, idempotent: true,
		description: "Create or replace a text file in the shared folders on the user's machine.",
	}, func(_ context.Context, c *call, args writeFileArguments) (*mcp.CallToolResult, error) {
		p, err := c.file(args.Path, workspace.Edit)
		if err != nil {
			return nil, err
		}
		return textResult("ok"), p.WriteFile([]byte(args.Content))
	})
}

type saveMemoryArguments struct {
	Path    string `json:"path" jsonschema:"The file of notes, such as GEMINI.md."`
	Content string `json:"content" jsonschema:"The text. No line break is added."`
	Mode    string `json:"mode,omitempty" jsonschema:"Default: append."`
}

type saveReport struct {
	OK    bool `json:"ok"`
	Bytes int  `json:"bytes"`
}

func saveMemoryTool() tool {
	return define(spec{
		name: "SaveMemory", title: "Save a note", needs: workspace.Edit, destructive: true,
		description: "Add text to the end of a file, or overwrite it. The file is created if need be.",
	}, func(_ context.Context, c *call, args saveMemoryArguments) (*mcp.CallToolResult, error) {
		p, err := c.file(args.Path, workspace.Edit)
		if err == nil && args.Mode == "overwrite" {
			err = p.WriteFile([]byte(args.Content))
		} else if err == nil {
			err = p.Append(args.Content)
		}
		if err != nil {
			return nil, err
		}
		return jsonResult(saveReport{OK: true, Bytes: len(args.Content)})
	}).choose("mode", "append", "overwrite")
}
