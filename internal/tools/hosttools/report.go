package hosttools

import (
	"cmp"
	"fmt"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/hostcmd"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/proc"
)

// commandReport is the result of shell_exec and of a declared tool.
type commandReport struct {
	ExitCode int          `json:"exit_code"`
	Stdout   string       `json:"stdout"`
	Stderr   string       `json:"stderr"`
	Error    *fault.Error `json:"error,omitempty"`
}

// reportCommand cuts the output of a command to fit in a result. A command that
// ran out of time still gets a report. Any other error is returned.
func reportCommand(c *mcpserver.Call, r hostcmd.Result, err error) (commandReport, error) {
	c.Audit.Folder, c.Audit.Program = r.Dir, cmp.Or(r.Program, c.Audit.Program)
	if fault.Is(err, fault.Timeout) {
		c.Audit.Outcome = string(fault.Timeout)
	} else if err != nil {
		return commandReport{}, err
	}
	// The streams share the limit. A quarter is kept for stderr, which says why a command failed.
	room := max(c.MaxOut()/4, c.MaxOut()-utf8.RuneCount(r.Stdout.Kept))
	room = min(room, utf8.RuneCount(r.Stderr.Kept))
	return commandReport{ExitCode: r.ExitCode, Stdout: clipStream(r.Stdout, c.MaxOut()-room), Stderr: clipStream(r.Stderr, room), Error: fault.From(err)}, nil
}

// commandResult returns the [commandReport] as a result. An exit code other than 0 makes it an error.
func commandResult(c *mcpserver.Call, r hostcmd.Result, err error) (*mcp.CallToolResult, error) {
	report, err := reportCommand(c, r, err)
	if err != nil {
		return nil, err
	}
	result, err := mcpserver.StructuredResult(report)
	result.IsError = report.ExitCode != 0
	return result, err
}

// clipStream is like [mcpserver.Clip], for a stream whose end was counted but not kept.
func clipStream(stream proc.Capture, limit int) string {
	if stream.Dropped == 0 {
		return mcpserver.Clip(string(stream.Kept), limit)
	}
	kept := mcpserver.Head(string(stream.Kept), limit)
	return fmt.Sprintf("%s\n[cut: %d more bytes]", kept, int64(len(stream.Kept)-len(kept))+stream.Dropped)
}
