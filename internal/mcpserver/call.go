package mcpserver

import (
	"cmp"
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/audit"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/job"
)

// Call is one tools/call request in progress. It is not safe for concurrent use,
// so a job's work must not use it.
type Call struct {
	// Audit is the call's line in the audit log, which is written when the call
	// returns. A tool fills in the folder, the path and the access that it used.
	Audit audit.Entry

	server        *server
	request       *mcp.CallToolRequest
	began         time.Time
	progressCount float64 // how many progress notifications were sent
}

func (s *server) newCall(request *mcp.CallToolRequest) *Call {
	c := &Call{server: s, request: request, began: time.Now(), Audit: audit.Entry{Event: audit.Call, Tool: request.Params.Name}}
	if client := request.ClientInfo(); client != nil {
		c.Audit.Client = client.Name
	}
	return c
}

// handler returns the function that serves every call of t. It runs the tool,
// turns an error into a result for the model, and writes the audit log.
func (s *server) handler(t Tool) mcp.ToolHandler {
	return func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		c := s.newCall(request)
		result, err := c.runGuarded(ctx, t)
		switch {
		case err != nil:
			c.Audit.Outcome, c.Audit.Reason, result = string(fault.From(err).Kind), refusalReason(err), failureResult(err)
		case result.IsError:
			c.Audit.Outcome = cmp.Or(c.Audit.Outcome, string(job.Failed))
		default:
			c.Audit.Outcome = cmp.Or(c.Audit.Outcome, string(job.Done))
		}
		c.Audit.DurationMS = time.Since(c.began).Milliseconds()
		s.Audit.Write(c.Audit)
		return result, nil
	}
}

// runGuarded runs the tool and turns a panic into an error, so that one bug does
// not end the other calls.
func (c *Call) runGuarded(ctx context.Context, t Tool) (result *mcp.CallToolResult, err error) {
	err = fault.Guard(t.Name, func() (err error) {
		result, err = t.handle(ctx, c, c.request.Params.Arguments)
		return err
	})
	return result, err
}

// Progress tells the client what is going on, if it asked to be told.
func (c *Call) Progress(ctx context.Context, message string) {
	if token := c.request.Params.GetProgressToken(); token != nil {
		c.progressCount++
		_ = c.request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: c.progressCount, Message: message})
	}
}

// NoteFailure is for a tool that puts its failure in a result of its own shape,
// instead of returning it. It records the failure's kind for the audit log, and
// returns the failure cut to a length that fits a result. It returns nil for nil.
func (c *Call) NoteFailure(err error) *fault.Error {
	if err == nil {
		return nil
	}
	failure := shortFailure(err)
	c.Audit.Outcome, c.Audit.Reason = cmp.Or(c.Audit.Outcome, string(failure.Kind)), refusalReason(err)
	return failure
}

// refusalReason is "" unless err is a refusal.
func refusalReason(err error) string {
	if !fault.Is(err, fault.Denied) {
		return ""
	}
	return fault.Reason(err)
}

// MaxOut returns the most characters that a result without pages may hold.
func (c *Call) MaxOut() int { return c.server.MaxOut }

// DefaultTimeout returns the time limit of a job that has no other.
func (c *Call) DefaultTimeout() time.Duration { return c.server.DefaultTimeout }

// TimeLimit checks a timeout_s argument and returns it as a duration. For 0 it returns fallback.
func TimeLimit(seconds float64, fallback time.Duration) (time.Duration, error) {
	const longest = 24 * time.Hour
	switch {
	case seconds == 0:
		return fallback, nil
	case seconds < 0 || seconds > longest.Seconds():
		return 0, fault.New(fault.Invalid, "timeout_s must be between 0 and %.0f seconds", longest.Seconds())
	}
	return time.Duration(seconds * float64(time.Second)), nil
}
