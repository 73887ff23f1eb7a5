package tools

import (
	"cmp"
	"context"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/audit"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/job"
)

// call is one tools/call request in progress.
type call struct {
	*Services
	request *mcp.CallToolRequest
	began   time.Time
	// entry is the call's line in the audit log. A tool adds its folder and access.
	entry    audit.Entry
	reported float64 // progress notifications sent
}

// handler is the way of every call: coerce the arguments, run the tool, word
// any failure, and write the audit log.
func (s *Services) handler(t tool) mcp.ToolHandler {
	return func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		c := &call{Services: s, request: request, began: time.Now(), entry: audit.Entry{Event: audit.Call, Tool: t.name}}
		if client := request.ClientInfo(); client != nil {
			c.entry.Client = client.Name
		}
		result, err := c.run(ctx, t)
		switch {
		case err != nil:
			c.entry.Outcome, result = string(fault.From(err).Kind), failure(err)
		case result.IsError:
			c.entry.Outcome = cmp.Or(c.entry.Outcome, string(job.Failed))
		default:
			c.entry.Outcome = cmp.Or(c.entry.Outcome, string(job.Done))
		}
		c.entry.DurationMS = time.Since(c.began).Milliseconds()
		s.Audit.Write(c.entry)
		return result, nil
	}
}

func (c *call) run(ctx context.Context, t tool) (result *mcp.CallToolResult, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a tool panicked", "tool", t.name, "cause", cause, "stack", string(debug.Stack()))
			err = fault.New(fault.Crashed, "gemini-bridge hit a bug in %s; its log has the details. Other calls are unaffected", t.name)
		}
	}()
	return t.handle(ctx, c, c.request.Params.Arguments)
}

// progress tells the client what is going on, if it asked to be told.
func (c *call) progress(ctx context.Context, message string) {
	if token := c.request.Params.GetProgressToken(); token != nil {
		c.reported++
		_ = c.request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: c.reported, Message: message})
	}
}

// timeLimit turns a timeout_s argument into a duration. 0 means fallback.
func timeLimit(seconds float64, fallback time.Duration) (time.Duration, error) {
	const longest = 24 * time.Hour
	switch {
	case seconds == 0:
		return fallback, nil
	case seconds < 0 || seconds > longest.Seconds():
		return 0, fault.New(fault.Invalid, "timeout_s must be between 0 and %.0f seconds", longest.Seconds())
	}
	return time.Duration(seconds * float64(time.Second)), nil
}
