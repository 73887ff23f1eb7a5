package tools

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// NewServer returns an MCP server that offers the tools that s enables.
func NewServer(s *Services) *mcp.Server {
	offered := s.table()
	capabilities := &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}
	capabilities.AddExtension(tasksExtension, nil)
	server := mcp.NewServer(
		&mcp.Implementation{Name: "gemini-bridge", Version: s.Version},
		&mcp.ServerOptions{Instructions: instructions(offered), Capabilities: capabilities},
	)
	for _, t := range offered {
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

// BuiltInNames returns the name of every tool that some setting would offer.
func (s *Services) BuiltInNames() (names []string) {
	all := []tool{execTool(nil), shellTool()}
	for _, set := range toolsets {
		all = append(all, set.tools(s)...)
	}
	for _, t := range all {
		names = append(names, t.name)
	}
	return names
}
