// Package filetools is the files toolset. Its tools let the client read, search
// and write files in the shared folders itself, without Gemini.
package filetools

import (
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/workspace"
)

// New returns the toolset. Its tools reach only what ws shares.
func New(ws *workspace.Workspace) mcpserver.Toolset {
	return mcpserver.Toolset{Name: "files", Tools: []mcpserver.Tool{
		readFileTool(ws),
		readManyFilesTool(ws),
		readFolderTool(ws),
		findFilesTool(ws),
		searchTextTool(ws),
		writeFileTool(ws),
		editTool(ws),
		saveMemoryTool(ws),
	}}
}

// resolve checks the path that a call is about, and notes it for the audit log.
func resolve(c *mcpserver.Call, ws *workspace.Workspace, name string, access workspace.Access) (workspace.Path, error) {
	p, err := ws.Resolve("", name)
	c.Audit.Path, c.Audit.Access = p.String(), string(access)
	return p, err
}

func isUnsetOrTrue(option *bool) bool { return option == nil || *option }
