package tools

import "github.com/modelcontextprotocol/go-sdk/mcp"

func imageTools() []tool { return nil }

func imageResult(r record) *mcp.CallToolResult { return textResult(string(r.Status)) }
