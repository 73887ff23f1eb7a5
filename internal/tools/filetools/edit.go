package filetools

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/workspace"
)

type editArguments struct {
	Path    string `json:"path" jsonschema:"The file."`
	Find    string `json:"find" jsonschema:"The exact text to replace; not a pattern."`
	Replace string `json:"replace" jsonschema:"What takes its place."`
	Count   int    `json:"count,omitempty" jsonschema:"The most replacements, from the top. Default: 0, for all."`
}

type editReport struct {
	Replaced int `json:"replaced"`
}

func editTool(ws *workspace.Workspace) mcpserver.Tool {
	return mcpserver.Define(mcpserver.Spec{
		Name: "Edit", Title: "Replace text in a file", Needs: workspace.Edit, Destructive: true,
		Description: "Replace text in a file, keeping its encoding and kind of line break. Returns {replaced}; if that is 0, nothing was written.",
	}, func(_ context.Context, c *mcpserver.Call, args editArguments) (*mcp.CallToolResult, error) {
		p, err := resolve(c, ws, args.Path, workspace.Edit)
		if err != nil {
			return nil, err
		}
		replaced, err := p.Replace(args.Find, args.Replace, args.Count)
		if err != nil {
			return nil, err
		}
		return mcpserver.JSONResult(editReport{replaced})
	})
}
