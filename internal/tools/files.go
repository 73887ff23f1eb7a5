package tools

import (
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/workspace"
)

func fileTools(*Services) []tool {
	return []tool{
		readFileTool(), readManyFilesTool(), readFolderTool(), findFilesTool(), searchTextTool(),
		writeFileTool(), editTool(), saveMemoryTool(),
	}
}

// file resolves the path that a call is about, and notes it for the audit log.
func (c *call) file(name string, access workspace.Access) (workspace.Path, error) {
	p, err := c.Workspace.Resolve("", name)
	c.entry.Path, c.entry.Access = p.String(), string(access)
	return p, err
}

// omissions is what a list leaves out. It goes in a text block of its own, so
// that the first is always the JSON that a script expects.
type omissions struct {
	cut          string // why the list ends early, and what to do about it
	skipped      []string
	skippedCount int
}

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

// listResult is [jsonResult], followed by what the list leaves out.
func listResult[T any](list T, o omissions) (*mcp.CallToolResult, error) {
	var notes []string
	if o.cut != "" {
		notes = append(notes, "[cut: "+o.cut+"]")
	}
	if o.skippedCount > 0 {
		notes = append(notes, fmt.Sprintf("[skipped %d, such as: %s]", o.skippedCount, strings.Join(o.skipped, "; ")))
	}
	result, err := jsonResult(list)
	if notes != nil {
		result.Content = append(result.Content, &mcp.TextContent{Text: strings.Join(notes, "\n")})
	}
	return result, err
}
