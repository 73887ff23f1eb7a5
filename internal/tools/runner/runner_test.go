package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/agent"
	"gemini-bridge/internal/audit"
	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/toolbox"
	"gemini-bridge/internal/workspace"
)

// scripted is an engine whose turns a function plays.
type scripted struct {
	engine.Engine
	play func(context.Context, engine.Turn) error
}

func (s scripted) Play(ctx context.Context, turn engine.Turn) error { return s.play(ctx, turn) }

func (scripted) OwnInstructions(*geminiconfig.Config, workspace.Access, []workspace.Path) (users, projects bool) {
	return false, false
}

func TestCancelledRunIsAFailureWithItsAnswerAndItsAuditTrail(t *testing.T) {
	root, state := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(root, "a"), []byte("PRIVATE"), 0o600))
	var jobs *job.Manager[mcpserver.Outcome]
	play := func(ctx context.Context, turn engine.Turn) error {
		turn.Tools.Call(ctx, toolbox.Call{Name: "run", Arguments: []byte(`{"command":"echo PRIVATE"}`)})
		return errors.Join(turn.Progress.Write("so far"), jobs.Cancel(jobs.Recent(1)[0].ID), ctx.Err())
	}
	ws, err := workspace.New(workspace.Options{Roots: []string{root}, Empty: filepath.Join(state, "empty")})
	must(t, err)
	service := agent.New(agent.Options{
		Engine: engine.API, API: scripted{play: play}, MaxAccess: workspace.Read, Home: state, StateDir: state, Workspace: ws,
		Env: proc.Env{"GEMINI_CLI_SYSTEM_SETTINGS_PATH": filepath.Join(state, "none")},
	})
	opts := mcpserver.Options{
		MaxOut: 20, DefaultTimeout: time.Minute,
		Jobs: job.NewManager[mcpserver.Outcome](filepath.Join(state, "jobs")), Audit: audit.New(filepath.Join(state, "audit")),
	}
	defer opts.Jobs.Close()
	jobs = opts.Jobs
	tool := mcpserver.Define(mcpserver.Spec{Name: "ask"}, func(ctx context.Context, c *mcpserver.Call, args struct {
		File string `json:"file"`
	}) (*mcp.CallToolResult, error) {
		answer, err := New(service, nil, opts.Audit).Await(ctx, c, agent.Request{Prompt: "PRIVATE", Access: workspace.Read, Attachments: []string{args.File}}, 0)
		return mcpserver.TextResult(fmt.Sprint(answer.Response, ": ", err)), nil
	})
	clientEnd, serverEnd := mcp.NewInMemoryTransports()
	_, serverErr := mcpserver.NewServer(opts, mcpserver.Toolset{Tools: []mcpserver.Tool{tool}}).Connect(t.Context(), serverEnd, nil)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), clientEnd, nil)
	must(t, errors.Join(serverErr, err))
	defer func() { must(t, session.Close()) }()
	for file, want := range map[string]string{"a": "so far: the run was cancelled", "HTTP://127.0.0.1/a": "fetching is off", "gone": "gone"} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "ask", Arguments: map[string]string{"file": file}})
		must(t, err)
		if got := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(got, want) {
			t.Errorf("%s: got %q", file, got)
		}
	}

	started := jobs.Recent(9)
	if len(started) != 1 || started[0].Folder != ws.Roots()[0] {
		t.Fatalf("want one job, in the root, and none for the wrong requests: got %+v", started)
	}
	lines, _ := os.ReadFile(filepath.Join(state, "audit"))
	trail := regexp.MustCompile(`"sent".*` + started[0].ID + `.*"files".*\n.*"gate".*"run".*` + started[0].ID + `.*"denied","reason"`)
	if !trail.Match(lines) || bytes.Contains(lines, []byte("PRIVATE")) {
		t.Errorf("the audit log holds:\n%s", lines)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
