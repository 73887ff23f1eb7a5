//nolint:staticcheck // MCP deprecated roots in 2026-07-28, but they are how today's clients name their folders.
package tools

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/workspace"
)

const (
	// rootsFreshFor is how long an answer is trusted from a client that need not announce changes.
	rootsFreshFor = time.Minute
	// rootsTimeout is how long a client with a session has to answer.
	rootsTimeout = 5 * time.Second
	// rootsQuestion names our input request, and is the state that marks the call which answers it.
	rootsQuestion = "roots"
)

// FollowRoots keeps a client's roots in the workspace. It is for a server with
// one client, and asks nothing before the first tool call.
func FollowRoots(w *workspace.Workspace) mcp.Middleware {
	f := &rootsFollower{workspace: w}
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == "notifications/roots/list_changed" {
				f.changes.Add(1)
			}
			call, isCall := request.(*mcp.CallToolRequest)
			if !isCall || !offersRoots(call) {
				return next(ctx, method, request)
			}
			if isSessionless(call) {
				return f.askInResult(call, func() (mcp.Result, error) { return next(ctx, method, request) })
			}
			f.askInSession(ctx, call.Session)
			return next(ctx, method, request)
		}
	}
}

type rootsFollower struct {
	workspace *workspace.Workspace
	changes   atomic.Int64 // announced by the client

	mu       sync.Mutex
	answered time.Time
	seen     int64 // changes, as of the last answer
}

func offersRoots(call *mcp.CallToolRequest) bool {
	capabilities := call.ClientCapabilities()
	return capabilities != nil && capabilities.RootsV2 != nil
}

// askInSession asks once, and again after each change that the client announces.
// A client that fails to answer offers nothing.
func (f *rootsFollower) askInSession(ctx context.Context, session *mcp.ServerSession) {
	f.mu.Lock()
	defer f.mu.Unlock()
	changes := f.changes.Load()
	if !f.answered.IsZero() && f.seen == changes {
		return
	}
	// The answer serves later calls too, so it outlives this one.
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), rootsTimeout)
	defer stop()
	answer, err := session.ListRoots(ctx, nil)
	if err != nil {
		slog.Warn("the client did not list its roots", "error", err)
	}
	f.adopt(answer, changes)
}

// askInResult is for the sessionless revisions. There, a server asks in a call's
// result, the client repeats the call with the answer, and a change need not be
// announced. So it also asks when the last answer is old, and before it refuses a folder.
func (f *rootsFollower) askInResult(call *mcp.CallToolRequest, run func() (mcp.Result, error)) (mcp.Result, error) {
	isAnswer := call.Params.RequestState == rootsQuestion
	f.mu.Lock()
	if isAnswer {
		answer, _ := call.Params.InputResponses[rootsQuestion].(*mcp.ListRootsResult)
		f.adopt(answer, f.changes.Load())
	}
	isFresh := isAnswer || f.seen == f.changes.Load() && time.Since(f.answered) < rootsFreshFor
	f.mu.Unlock()

	if isFresh {
		if result, err := run(); err != nil || isAnswer || !lacksRoot(result) {
			return result, err
		}
	}
	return &mcp.CallToolResult{RequestState: rootsQuestion, InputRequests: mcp.InputRequestMap{rootsQuestion: &mcp.ListRootsParams{}}}, nil
}

// lacksRoot reports whether a call was refused, before any work began, for want of a root.
func lacksRoot(result mcp.Result) bool {
	report, ok := reportIn(result)
	return ok && report.JobID == "" && report.Error != nil && errors.Is(report.Error, workspace.ErrOutside)
}

// adopt needs f.mu. A nil answer offers nothing.
func (f *rootsFollower) adopt(answer *mcp.ListRootsResult, changes int64) {
	var dirs []string
	if answer != nil {
		for _, root := range answer.Roots {
			if dir, ok := localFolder(root); ok {
				dirs = append(dirs, dir)
			}
		}
	}
	for _, dir := range f.workspace.Offer(dirs) {
		slog.Warn("a root of the client is not shared, because it is missing or is no project folder", "folder", dir, "setting", "root")
	}
	f.answered, f.seen = time.Now(), changes
}

// localFolder is false for a root that is not on this machine.
func localFolder(root *mcp.Root) (string, bool) {
	if root == nil {
		return "", false
	}
	uri, err := url.Parse(root.URI)
	if err != nil || uri.Scheme != "file" || uri.Host != "" && uri.Host != "localhost" {
		return "", false
	}
	dir := filepath.FromSlash(uri.Path)
	if len(dir) > 1 && strings.HasSuffix(filepath.VolumeName(dir[1:]), ":") { // file:///C:/src on Windows
		dir = dir[1:]
	}
	return dir, filepath.IsAbs(dir)
}
