// Package coretools is the core toolset, which is on by default. Its tools ask
// Gemini, delegate edits, search the web, make images and follow jobs.
package coretools

import (
	"gemini-bridge/internal/agent"
	"gemini-bridge/internal/imagegen"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/tools/runner"
	"gemini-bridge/internal/workspace"
)

// Name is the toolset's name in the settings.
const Name = "core"

// Options are the settings and services that the tools use.
type Options struct {
	Version   string   // of the bridge
	Toolsets  []string // the names of those that are on
	MaxAccess workspace.Access

	Runner    *runner.Runner
	Images    *imagegen.Service
	Jobs      *job.Manager[mcpserver.Outcome]
	Workspace *workspace.Workspace
	Agent     *agent.Service
}

// New returns the toolset.
func New(opts Options) mcpserver.Toolset {
	return mcpserver.Toolset{
		Name: Name,
		Tools: []mcpserver.Tool{
			promptTool(opts.Runner),
			taskTool(opts.Runner, opts.MaxAccess),
			applyTool(opts.Agent),
			searchTool(opts.Runner),
			imageTool(opts.Images),
			jobTool(opts.Jobs),
			cancelTool(opts.Jobs),
			statusTool(opts),
		},
		Kinds: []mcpserver.Renderer{imageKind},
	}
}
