package compat

import (
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/hostcmd"
	"gemini-bridge/internal/mcpserver"
)

// exitReport describes a call as if it were a process that has exited.
type exitReport struct {
	OK       bool   `json:"ok"`
	ExitCode int    `json:"exit_code"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
}

// ReturnsExitReport ends the description of a tool that returns an [ExitResult].
const ReturnsExitReport = " Returns JSON: {ok, exit_code, stdout, stderr}."

// ExitResult returns stdout and stderr as the output of a process. If err is not
// nil, it comes first in stderr, and the exit code is 1, or 124 for a timeout.
func ExitResult(c *mcpserver.Call, stdout, stderr string, err error) (*mcp.CallToolResult, error) {
	report := exitReport{OK: err == nil, Stdout: mcpserver.Clip(strings.TrimSpace(stdout), c.MaxOut())}
	failure := c.NoteFailure(err)
	if failure != nil {
		report.ExitCode, stderr = 1, mcpserver.Report{Error: failure}.Text()+"\n"+stderr
		if failure.Kind == fault.Timeout {
			report.ExitCode = hostcmd.TimedOut
		}
	}
	report.Stderr = strings.TrimSpace(stderr)
	return ShapedResult(report, failure)
}
