package filetools

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/workspace"
)

type writeFileArguments struct {
	Path    string `json:"path" jsonschema:"The file. Folders above it are made."`
	Content string `json:"content" jsonschema:"Its whole text."`
}

func writeFileTool(ws *workspace.Workspace) mcpserver.Tool {
	return mcpserver.Define(mcpserver.Spec{
		Name: "WriteFile", Title: "Write a file", Needs: workspace.Edit, Destructive: true, Idempotent: true,
		Description: "Create or replace a text file in the shared folders on the user's machine.",
		Advice:      []mcpserver.Advice{{Text: "To write files yourself: WriteFile, Edit."}},
	}, func(_ context.Context, c *mcpserver.Call, args writeFileArguments) (*mcp.CallToolResult, error) {
		p, err := resolve(c, ws, args.Path, workspace.Edit)
		if err != nil {
			return nil, err
		}
		return mcpserver.TextResult("ok"), p.WriteFile([]byte(args.Content))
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

func saveMemoryTool(ws *workspace.Workspace) mcpserver.Tool {
	return mcpserver.Define(mcpserver.Spec{
		Name: "SaveMemory", Title: "Save a note", Needs: workspace.Edit, Destructive: true,
		Description: "Add text to the end of a file, or overwrite it. The file is created if need be.",
	}, func(_ context.Context, c *mcpserver.Call, args saveMemoryArguments) (*mcp.CallToolResult, error) {
		p, err := resolve(c, ws, args.Path, workspace.Edit)
		if err == nil && args.Mode == "overwrite" {
			err = p.WriteFile([]byte(args.Content))
		} else if err == nil {
			err = p.Append(args.Content)
		}
		if err != nil {
			return nil, err
		}
		return mcpserver.JSONResult(saveReport{OK: true, Bytes: len(args.Content)})
	}).Choose("mode", "append", "overwrite")
}
