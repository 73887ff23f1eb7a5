package tools

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// jsonResult returns value as JSON in the text block.
func jsonResult[T any](value T) (*mcp.CallToolResult, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return textResult(strings.TrimSuffix(text.String(), "\n")), err
}

// structuredResult returns value both as text and as structured content.
func structuredResult[T any](value T) (*mcp.CallToolResult, error) {
	result, err := jsonResult(value)
	result.StructuredContent = value
	return result, err
}

// clip keeps the first limit characters of text, and marks the cut.
func clip(text string, limit int) string {
	kept := head(text, limit)
	if len(kept) == len(text) {
		return text
	}
	return fmt.Sprintf("%s\n[cut: %d more characters]", kept, utf8.RuneCountInString(text[len(kept):]))
}

// head returns the first limit characters of text.
func head(text string, limit int) string {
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
