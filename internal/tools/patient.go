package tools

import (
	"context"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/job"
)

// NewPatientServer is [NewServer] for a reader with no limit of time or size: a
// call waits for its job and returns the report whole. When stop ends, a call
// cancels the job that it started, and returns what that had done.
func NewPatientServer(stop context.Context, s Services) *mcp.Server {
	s.Wait = untilDone
	server := NewServer(&s)
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			called, isCall := request.(*mcp.CallToolRequest)
			if !isCall {
				return next(ctx, method, request)
			}
			working, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(stop, cancel)()
			working, left := watchHandover(working)
			result, err := next(working, method, request)

			c := &call{Services: &s, request: called, began: time.Now()}
			if id := left.jobID; id != "" {
				defer context.AfterFunc(stop, func() { _ = s.Jobs.Cancel(id) })()
				return c.wholeResult(ctx, id)
			}
			switch report, _ := reportIn(result); {
			case report.JobID != "" && report.Status != job.Running:
				return c.wholeResult(ctx, report.JobID)
			case report.Error != nil && errors.Is(report.Error, context.Canceled):
				return nil, context.Canceled // Work that is no job has nothing to show.
			}
			return result, err
		}
	})
	return server
}

func (c *call) wholeResult(ctx context.Context, id string) (*mcp.CallToolResult, error) {
	r, err := c.waitForJob(ctx, id, untilDone)
	switch {
	case err != nil:
		return nil, err
	case r.Result.Images != nil:
		return jobResult(r, 0)
	}
	return reportOf(r).result(), nil
}
