// Package hosttools has the tools that run commands on the user's machine: the
// allowlist, the shell, and the tools that the settings file declares.
package hosttools

import (
	"gemini-bridge/internal/hostcmd"
	"gemini-bridge/internal/mcpserver"
)

// New returns the tools that the host's settings allow. They are on whatever the
// user's toolsets are, except that the allowlist's tool needs offerAllowlist.
func New(host *hostcmd.Service, offerAllowlist bool) mcpserver.Toolset {
	var tools []mcpserver.Tool
	if rules := host.Rules(); len(rules) > 0 && offerAllowlist {
		tools = append(tools, execTool(host, rules))
	}
	if host.HasShell() {
		tools = append(tools, shellTool(host))
	}
	for _, declared := range host.Tools() {
		tools = append(tools, declaredTool(host, declared))
	}
	return mcpserver.Toolset{Tools: tools}
}

// BuiltInNames returns the names of the tools that [New] can offer besides the declared ones.
func BuiltInNames() []string {
	return []string{execTool(nil, nil).Name, shellTool(nil).Name}
}
