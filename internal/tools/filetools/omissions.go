package filetools

import (
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/workspace"
)

// omissions is what a list leaves out. It goes in a text block of its own, so
// that the first block is always the JSON that a script expects.
type omissions struct {
	cut          string // why the list ends early, and what to do about it
	skipped      []string
	skippedCount int
}

// skip records a file that was left out. Only the first few are named.
func (o *omissions) skip(name string, reason error) {
	const mostNamed = 20
	if o.skippedCount++; o.skippedCount > mostNamed {
		return
	}
	for _, brief := range []error{workspace.ErrSecret, workspace.ErrEncoding} {
		if errors.Is(reason, brief) {
			reason = fmt.Errorf("%s: %w", name, brief)
		}
	}
	o.skipped = append(o.skipped, reason.Error())
}

// listResult returns list as JSON, followed by a note on what it leaves out.
func listResult[T any](list T, o omissions) (*mcp.CallToolResult, error) {
	var notes []string
	if o.cut != "" {
		notes = append(notes, "[cut: "+o.cut+"]")
	}
	if o.skippedCount > 0 {
		notes = append(notes, fmt.Sprintf("[skipped %d, such as: %s]", o.skippedCount, strings.Join(o.skipped, "; ")))
	}
	result, err := mcpserver.JSONResult(list)
	if notes != nil {
		result.Content = append(result.Content, &mcp.TextContent{Text: strings.Join(notes, "\n")})
	}
	return result, err
}
