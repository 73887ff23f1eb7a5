//nolint:staticcheck // MCP deprecated roots in 2026-07-28, but they are how today's clients name their folders.
package mcpserver

import (
	"context"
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
	// rootsQuestion is the name of our request for the roots. It is also the request
	// state, by which we recognize the call that carries the answer.
	rootsQuestion = "roots"
)

// FollowRoots returns middleware that offers the client's roots to the workspace
// and keeps them up to date. Use it only on a server that has one client. It does
// not ask for the roots before the first tool call.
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
	changes   atomic.Int64 // how many changes the client has announced

	mu       sync.Mutex
	answered time.Time
	seen     int64 // the value of changes at the last answer
}

func offersRoots(call *mcp.CallToolRequest) bool {
	capabilities := call.ClientCapabilities()
	return capabilities != nil && capabilities.RootsV2 != nil
}

// askInSession asks once, and again after each change that the client announces.
// A client that fails to answer is treated as having no roots.
func (f *rootsFollower) askInSession(ctx context.Context, session *mcp.ServerSession) {
	f.mu.Lock()
	defer f.mu.Unlock()
	changes := f.changes.Load()
	if !f.answered.IsZero() && f.seen == changes {
		return
	}
	// Later calls need the answer too, so cancelling this call must not stop the question.
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), rootsTimeout)
	defer stop()
	answer, err := session.ListRoots(ctx, nil)
	if err != nil {
		slog.Warn("the client did not list its roots", "error", err)
	}
	f.adopt(answer, changes)
}

// askInResult is for the sessionless revisions. There, the server asks in a call's
// result, and the client repeats the call with the answer. Such a client need not
// announce changes. So we also ask when the last answer is old, and when a call
// was refused, before any work began, because its folder is outside the roots.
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
		if result, err := run(); err != nil || isAnswer || !failedOutsideJob(result, workspace.ErrOutside) {
			return result, err
		}
	}
	return &mcp.CallToolResult{RequestState: rootsQuestion, InputRequests: mcp.InputRequestMap{rootsQuestion: &mcp.ListRootsParams{}}}, nil
}

// adopt offers the roots in answer to the workspace. A nil answer has no roots.
// The caller must hold f.mu.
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

// localFolder returns a root's path, and false if the root is not on this machine.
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
