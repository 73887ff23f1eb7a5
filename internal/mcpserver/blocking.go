package mcpserver

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// NewBlockingServer is like [NewServer], for a client that has no limit of time or
// size. Every call waits until its job has ended, and returns the whole result.
//
// When stop ends, each call cancels the job that it started and returns what that
// job had done. A call that is interrupted outside a job fails with a protocol error.
func NewBlockingServer(stop context.Context, opts Options, toolsets ...Toolset) *mcp.Server {
	opts.Wait = forever
	s := &server{Options: opts, renderers: renderersOf(toolsets), wholeResults: true}
	server := s.serve(toolsets)
	server.AddReceivingMiddleware(s.finishJobs(stop))
	return server
}

// finishJobs returns middleware that waits for a job which a call left running.
// That happens when the call asked for the background, or when stop has ended.
func (s *server) finishJobs(stop context.Context) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			call, isCall := request.(*mcp.CallToolRequest)
			if !isCall {
				return next(ctx, method, request)
			}
			working, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(stop, cancel)()
			working, left := watchHandover(working)
			result, err := next(working, method, request)

			if id := left.jobID; id != "" {
				defer context.AfterFunc(stop, func() { _ = s.Jobs.Cancel(id) })()
				return s.newCall(call).AwaitJob(ctx, id, 0)
			}
			if failedOutsideJob(result, context.Canceled) {
				return nil, context.Canceled
			}
			return result, err
		}
	}
}
