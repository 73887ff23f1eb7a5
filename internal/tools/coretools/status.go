package coretools

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/agent"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/workspace"
)

type statusReport struct {
	BridgeVersion string           `json:"bridge_version"`
	Roots         []string         `json:"roots"`
	MaxAccess     workspace.Access `json:"max_access"`
	Toolsets      []string         `json:"toolsets"`
	agent.Status
}

func statusTool(opts Options) mcpserver.Tool {
	return mcpserver.Define(mcpserver.Spec{
		Name: "gemini_status", Title: "Show the Gemini set-up", ReadOnly: true, Idempotent: true, OpenWorld: true,
		Description: "Show the engine, versions, the sign-in method, models, shared folders, the access allowed and tokens used, or why Gemini cannot work. Spends no tokens.",
		Advice:      []mcpserver.Advice{{Text: "For the shared folders, the models and the set-up: gemini_status."}},
	}, func(ctx context.Context, _ *mcpserver.Call, _ struct{}) (*mcp.CallToolResult, error) {
		return mcpserver.StructuredResult(statusReport{
			BridgeVersion: opts.Version, Roots: append([]string{}, opts.Workspace.Roots()...),
			MaxAccess: opts.MaxAccess, Toolsets: opts.Toolsets, Status: opts.Agent.Status(ctx),
		})
	})
}
