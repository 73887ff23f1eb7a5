package tools

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/hostcmd"
	"gemini-bridge/internal/proc"
)

func hostTools(s *Services) (offered []tool) {
	if rules := s.Host.Rules(); len(rules) > 0 && slices.Contains(s.Toolsets, "core") {
		offered = append(offered, execTool(rules))
	}
	if s.Host.HasShell() {
		offered = append(offered, shellTool())
	}
	for _, declared := range s.Host.Tools() {
		offered = append(offered, declaredTool(declared))
	}
	return offered
}

// commandReport is the result of shell_exec and of a declared tool.
type commandReport struct {
	ExitCode int          `json:"exit_code"`
	Stdout   string       `json:"stdout"`
	Stderr   string       `json:"stderr"`
	Error    *fault.Error `json:"error,omitempty"`
}

// reportCommand keeps the output of a command that ran out of time, and passes any other error on.
func (c *call) reportCommand(r hostcmd.Result, err error) (commandReport, error) {
	c.entry.Folder = r.Dir
	if fault.Is(err, fault.Timeout) {
		c.entry.Outcome = string(fault.Timeout)
	} else if err != nil {
		return commandReport{}, err
	}
	// The streams share the limit. A quarter is kept for stderr, which says why a command failed.
	room := max(c.MaxOut/4, c.MaxOut-utf8.RuneCount(r.Stdout.Kept))
	room = min(room, utf8.RuneCount(r.Stderr.Kept))
	return commandReport{ExitCode: r.ExitCode, Stdout: clipStream(r.Stdout, c.MaxOut-room), Stderr: clipStream(r.Stderr, room), Error: fault.From(err)}, nil
}

func (c *call) commandResult(r hostcmd.Result, err error) (*mcp.CallToolResult, error) {
	report, err := c.reportCommand(r, err)
	if err != nil {
		return nil, err
	}
	result, err := structuredResult(report)
	result.IsError = report.ExitCode != 0
	return result, err
}

// clipStream is [clip] for a stream whose end was counted but not kept.
func clipStream(stream proc.Capture, limit int) string {
	if stream.Dropped == 0 {
		return clip(string(stream.Kept), limit)
	}
	kept := head(string(stream.Kept), limit)
	return fmt.Sprintf("%s\n[cut: %d more bytes]", kept, int64(len(stream.Kept)-len(kept))+stream.Dropped)
}
