package tools

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const instructions = `gemini-bridge runs Google's Gemini on the user's machine. Use it for a second opinion, to read more than fits in your context, to delegate edits, and to search the web.

- To ask or review: gemini_prompt. Put files, folders or globs in attachments instead of pasting them. It cannot change anything.
- To have files changed: gemini_task. Trust its changed and diff over what the response claims.
- For current facts with sources: gemini_search.
- To follow up: pass the result's session_id.
- If status is "running", the work goes on: call gemini_job with job_id until it ends. Do not repeat the request. gemini_cancel stops it.
- If there is a next_offset, call gemini_job with job_id and that offset for the rest.
- An error says what to do next. If it names a setting, only the user can change that. gemini_status shows the set-up.`

// NewServer returns an MCP server that offers the tools that s enables.
func NewServer(s *Services) *mcp.Server {
	capabilities := &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}
	capabilities.AddExtension(tasksExtension, nil)
	server := mcp.NewServer(
		&mcp.Implementation{Name: "gemini-bridge", Version: s.Version},
		&mcp.ServerOptions{Instructions: instructions, Capabilities: capabilities},
	)
	for _, t := range s.table() {
		server.AddTool(t.describe(), s.handler(t))
	}
	s.serveTasks(server)
	return server
}

// isSessionless reports whether a request is of protocol revision 2026-07-28 or later.
func isSessionless[P mcp.Params](request *mcp.ServerRequest[P]) bool {
	return request.ProtocolVersion() >= "2026-07-28"
}

// reportIn returns the Report in a tool's result, for middleware.
func reportIn(result mcp.Result) (report Report, ok bool) {
	if called, _ := result.(*mcp.CallToolResult); called != nil {
		report, ok = called.StructuredContent.(Report)
	}
	return report, ok
}

// ToolsetNames returns what [Services.Toolsets] may hold.
func ToolsetNames() (names []string) {
	for _, set := range toolsets {
		names = append(names, set.name)
	}
	return names
}
