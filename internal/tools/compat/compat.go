// Package compat holds what the cli, wrappers, admin and web toolsets share.
//
// Those toolsets keep the arguments and results of other MCP servers, which start
// Gemini CLI once for each call. So their options are named after the CLI's flags,
// and their results look like the output of a finished process.
package compat

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/workspace"
)

// ActingAt returns spec with the hints of a tool that lets Gemini do all that access allows.
func ActingAt(access workspace.Access, spec mcpserver.Spec) mcpserver.Spec {
	spec.ReadOnly, spec.Destructive, spec.OpenWorld = access == workspace.Read, access != workspace.Read, true
	return spec
}

// ShapedResult returns value as JSON text. It is for a value that describes its
// own failure, and marks the result as an error if failure is not nil.
func ShapedResult[T any](value T, failure *fault.Error) (*mcp.CallToolResult, error) {
	result, err := mcpserver.JSONResult(value)
	result.IsError = failure != nil
	return result, err
}
