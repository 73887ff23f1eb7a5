package tools

import (
	"cmp"
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/gemini"
	"gemini-bridge/internal/hostcmd"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/workspace"
)

// actingAt sets the hints of a tool that lets Gemini do as much as access allows.
func (s spec) actingAt(access workspace.Access) spec {
	s.readOnly, s.destructive, s.openWorld = access == workspace.Read, access != workspace.Read, true
	return s
}

// awaitGemini plays a turn to its end. With an error, the answer is what there was so far.
func (c *call) awaitGemini(ctx context.Context, req gemini.Request, timeoutS float64) (gemini.Answer, error) {
	r, err := c.runGemini(ctx, req, timeoutS, untilDone)
	switch {
	case err != nil:
	case r.Error != nil:
		err = r.Error
	case r.Status != job.Done:
		err = fault.New(fault.Unavailable, "the run was cancelled before it ended. Send the request again if it is still wanted")
	}
	return r.Result.Answer, err
}

// noteFailure is for a tool that puts its failure in a result of its own shape.
// It tells the audit log, and returns nil for nil.
func (c *call) noteFailure(err error) *fault.Error {
	failed := fault.From(err)
	if failed != nil {
		c.entry.Outcome = cmp.Or(c.entry.Outcome, string(failed.Kind))
		failed.Message = clip(failed.Message, maxListBytes)
	}
	return failed
}

// shapedResult is [jsonResult] for a value that may describe a failure.
func shapedResult[T any](value T, failed *fault.Error) (*mcp.CallToolResult, error) {
	result, err := jsonResult(value)
	result.IsError = failed != nil
	return result, err
}

// exitReport has the shape of a finished run of the CLI.
type exitReport struct {
	OK       bool   `json:"ok"`
	ExitCode int    `json:"exit_code"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
}

const returnsExitReport = " Returns JSON: {ok, exit_code, stdout, stderr}."

// exitResult gives a failure the exit code 1, or timeout(1)'s 124.
func (c *call) exitResult(stdout, stderr string, err error) (*mcp.CallToolResult, error) {
	report := exitReport{OK: err == nil, Stdout: clip(strings.TrimSpace(stdout), c.MaxOut)}
	failed := c.noteFailure(err)
	if failed != nil {
		report.ExitCode, stderr = 1, Report{Error: failed}.Text()+"\n"+stderr
		if failed.Kind == fault.Timeout {
			report.ExitCode = hostcmd.TimedOut
		}
	}
	report.Stderr = strings.TrimSpace(stderr)
	return shapedResult(report, failed)
}
