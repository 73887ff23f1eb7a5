// Package mcpserver serves tools over the Model Context Protocol (MCP). It holds
// what every tool shares, and no tool of its own.
//
// A tool is made with [Define] and belongs to a [Toolset]. The server coerces its
// arguments, recovers from its panics, reports its failure and writes the audit
// log. A tool does slow work with [Call.RunJob], so that the work can outlive the
// call. A job's result is shown as a [Report], unless it has a [Kind] of its own.
package mcpserver

import (
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/audit"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/workspace"
)

// Options configure a server.
type Options struct {
	Version        string
	Toolsets       []string         // the names of the toolsets that are on
	MaxAccess      workspace.Access // a tool that needs more is not listed
	Wait           time.Duration    // how long a call waits for its job
	DefaultTimeout time.Duration    // the time limit of a job that has no other
	MaxOut         int              // the most characters in a result that has no pages

	Jobs  *job.Manager[Outcome]
	Audit *audit.Log
}

// server is the state that all calls share. It does not change once it serves.
type server struct {
	Options
	renderers    []Renderer
	wholeResults bool // whether a job's result comes in one piece instead of pages
}

// NewServer returns an MCP server that offers the tools which opts turn on.
//
// Pass every toolset, including those that are off. Servers share their jobs, so
// each must be able to show the results of tools that it does not offer.
func NewServer(opts Options, toolsets ...Toolset) *mcp.Server {
	s := &server{Options: opts, renderers: renderersOf(toolsets)}
	return s.serve(toolsets)
}

func (s *server) serve(toolsets []Toolset) *mcp.Server {
	offered := s.offeredTools(toolsets)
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
