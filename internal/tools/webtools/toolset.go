// Package webtools is the web toolset. Its tools fetch public pages, ask Gemini
// about them, and search Google through Gemini.
package webtools

import (
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/tools/runner"
	"gemini-bridge/internal/web"
	"gemini-bridge/internal/workspace"
)

// Name is the toolset's name in the settings.
const Name = "web"

// New returns the toolset. The fetcher may be nil only if the toolset is off.
func New(fetcher *web.Fetcher, runs *runner.Runner, maxAccess workspace.Access) mcpserver.Toolset {
	return mcpserver.Toolset{Name: Name, Tools: []mcpserver.Tool{
		fetchTool(fetcher),
		askAboutPagesTool(runs, maxAccess),
		googleSearchTool("GoogleSearch", runs),
		googleSearchTool("GeminiGoogleSearch", runs),
	}}
}
