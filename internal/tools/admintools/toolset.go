// Package admintools is the admin toolset. Its tools show Gemini CLI's version
// and extensions, and list, add and remove the MCP servers that it uses.
package admintools

import (
	"context"

	"gemini-bridge/internal/engine/geminicli/admin"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/workspace"
)

// Service inspects and changes Gemini CLI's set-up. Each method returns text for the model.
type Service interface {
	Version(ctx context.Context) (string, error)
	DescribeExtensions(ctx context.Context) (string, error)
	DescribeServers(ctx context.Context, scope admin.SettingsScope) (string, error)
	AddServer(ctx context.Context, scope admin.SettingsScope, name string, server admin.Server) (string, error)
	RemoveServer(ctx context.Context, scope admin.SettingsScope, name string) (string, error)
}

// New returns the toolset.
func New(service Service, maxAccess workspace.Access) mcpserver.Toolset {
	return mcpserver.Toolset{Name: "admin", Tools: []mcpserver.Tool{
		versionTool(service),
		listExtensionsTool(service),
		listServersTool(service, maxAccess),
		addServerTool(service),
		removeServerTool(service),
	}}
}
