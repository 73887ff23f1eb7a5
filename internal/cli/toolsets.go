package cli

import (
	"slices"

	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/tools/admintools"
	"gemini-bridge/internal/tools/clitools"
	"gemini-bridge/internal/tools/coretools"
	"gemini-bridge/internal/tools/filetools"
	"gemini-bridge/internal/tools/hosttools"
	"gemini-bridge/internal/tools/runner"
	"gemini-bridge/internal/tools/webtools"
	"gemini-bridge/internal/tools/wrappertools"
	"gemini-bridge/internal/web"
)

// allToolsets returns every toolset, on or off, for a server to choose from.
func (b *bridge) allToolsets() []mcpserver.Toolset {
	return append(b.namedToolsets(), hosttools.New(b.Host, slices.Contains(b.Toolsets, coretools.Name)))
}

// namedToolsets returns the toolsets that --toolsets can name. Their order
// matters, because a tool replaces an earlier one of the same name.
func (b *bridge) namedToolsets() []mcpserver.Toolset {
	var attachmentFetcher *web.Fetcher
	if slices.Contains(b.Toolsets, webtools.Name) {
		attachmentFetcher = b.Web
	}
	runs := runner.New(b.Agent, attachmentFetcher, b.Audit)
	return []mcpserver.Toolset{
		coretools.New(coretools.Options{
			Version: b.Version, Toolsets: b.Toolsets, MaxAccess: b.MaxAccess,
			Runner: runs, Images: b.Images, Jobs: b.Jobs, Workspace: b.Workspace, Agent: b.Agent,
		}),
		clitools.New(runs, b.MaxAccess),
		wrappertools.New(runs, b.MaxAccess),
		admintools.New(b.Admin, b.MaxAccess),
		filetools.New(b.Workspace),
		webtools.New(b.Web, runs, b.MaxAccess),
	}
}

// builtInToolNames returns the name of every tool that some setting would offer,
// except the tools that the user declares. It needs neither b.Host nor b.Agent.
func (b *bridge) builtInToolNames() []string {
	return append(mcpserver.ToolNames(b.namedToolsets()...), hosttools.BuiltInNames()...)
}
