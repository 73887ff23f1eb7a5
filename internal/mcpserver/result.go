package mcpserver

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// TextResult returns a result with one text block.
func TextResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// JSONResult returns value as JSON in a text block.
func JSONResult[T any](value T) (*mcp.CallToolResult, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return TextResult(strings.TrimSuffix(text.String(), "\n")), err
}

// StructuredResult returns value both as text and as structured content.
func StructuredResult[T any](value T) (*mcp.CallToolResult, error) {
	result, err := JSONResult(value)
	result.StructuredContent = value
	return result, err
}

// Clip keeps the first limit characters of text, and marks the cut.
func Clip(text string, limit int) string {
	kept := Head(text, limit)
	if len(kept) == len(text) {
		return text
	}
	return fmt.Sprintf("%s\n[cut: %d more characters]", kept, utf8.RuneCountInString(text[len(kept):]))
}

// Head returns the first limit characters of text.
func Head(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for i := range text {
		if limit--; limit < 0 {
			return text[:i]
		}
	}
	return text
}
