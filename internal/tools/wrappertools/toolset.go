// Package wrappertools is the wrappers toolset. Its tools take Gemini CLI's own
// options, wait for the answer, and return it as the output of a process.
//
// Two of them have the same names as tools of the core toolset, and replace those
// when this toolset comes later in the server's list.
package wrappertools

import (
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/tools/runner"
	"gemini-bridge/internal/workspace"
)

// Name is the toolset's name in the settings.
const Name = "wrappers"

// New returns the toolset.
func New(runs *runner.Runner, maxAccess workspace.Access) mcpserver.Toolset {
	return mcpserver.Toolset{Name: Name, Tools: []mcpserver.Tool{
		promptTool(runs),
		promptPlusTool(runs, maxAccess),
		memoryPromptTool(runs, maxAccess),
		searchTool(runs),
	}}
}
