package tools

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// flatResult is a result of text blocks, as it goes on the wire. The SDK's own
// type nests two marshalers, and encoding/json scans the output of each again,
// which takes ten times as long as reading a file does (go-sdk v1.9.1).
type flatResult struct {
	mcp.ResultBase
	Content    []flatText `json:"content"`
	IsError    bool       `json:"isError,omitempty"`
	ResultType string     `json:"resultType,omitempty"`
}

type flatText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// flatten is middleware that sends a result of plain text as a [flatResult].
// One with structured content stays as it is, for other middleware to read.
func flatten(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		nested, isResult := result.(*mcp.CallToolResult)
		call, isCall := request.(*mcp.CallToolRequest)
		if err != nil || !isResult || !isCall || len(nested.Content) == 0 || nested.StructuredContent != nil || nested.InputRequests != nil {
			return result, err
		}
		flat := &flatResult{ResultBase: mcp.ResultBase{Meta: nested.Meta}, IsError: nested.IsError}
		if isSessionless(call) {
			flat.ResultType = "complete"
		}
		for _, content := range nested.Content {
			block, isText := content.(*mcp.TextContent)
			if !isText || block.Meta != nil || block.Annotations != nil {
				return result, nil
			}
			flat.Content = append(flat.Content, flatText{"text", block.Text})
		}
		return flat, nil
	}
}
