package tools

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/gemini"
	"gemini-bridge/internal/workspace"
)

type statusReport struct {
	BridgeVersion string           `json:"bridge_version"`
	Roots         []string         `json:"roots"`
	MaxAccess     workspace.Access `json:"max_access"`
	Toolsets      []string         `json:"toolsets"`
	gemini.Status
}

func statusTool() tool {
	return define(spec{
		name: "gemini_status", title: "Show the Gemini set-up", readOnly: true, idempotent: true, openWorld: true,
		description: "Show versions, the sign-in method, models, shared folders, the access allowed and tokens used, or why Gemini cannot work. Spends no tokens.",
	}, func(ctx context.Context, c *call, _ struct{}) (*mcp.CallToolResult, error) {
		return structuredResult(statusReport{
			BridgeVersion: c.Version, Roots: append([]string{}, c.Workspace.Roots()...), MaxAccess: c.MaxAccess, Toolsets: c.Toolsets,
			Status: c.Gemini.Status(ctx),
		})
	})
}
