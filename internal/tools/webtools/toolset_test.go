package webtools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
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
	"gemini-bridge/internal/prompt"
	"gemini-bridge/internal/tools/runner"
	"gemini-bridge/internal/web"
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

// newFetcher reaches only a proxy on loopback, which answers for every page. A name
// that ends in .onion is never looked up.
func newFetcher(t *testing.T) *web.Fetcher {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/gone" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, map[string]string{"/gone": "moved away", "/picture": "\x89PNG\r\n\x1a\n\x00"}[r.URL.Path])
	}))
	t.Cleanup(proxy.Close)
	return web.New(web.Options{Proxy: func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) }})
}

func TestResultsKeepTheirShapes(t *testing.T) {
	state, fetcher := t.TempDir(), newFetcher(t)
	play := func(_ context.Context, turn engine.Turn) error {
		for _, title := range strings.Fields(turn.Message[len(turn.Message)-1].Text)[1:] {
			turn.Progress.Cite(engine.Source{Title: title})
		}
		return turn.Progress.Write(fmt.Sprint("pictures: ", slices.ContainsFunc(turn.Message, prompt.Part.IsMedia)))
	}
	ws, err := workspace.New(workspace.Options{Empty: filepath.Join(state, "empty")})
	must(t, err)
	service := agent.New(agent.Options{
		Engine: engine.API, API: scripted{play: play}, MaxAccess: workspace.Read, Home: state, StateDir: state, Workspace: ws,
		Env: proc.Env{"GEMINI_CLI_SYSTEM_SETTINGS_PATH": filepath.Join(state, "none")},
	})
	opts := mcpserver.Options{
		Toolsets: []string{Name}, MaxOut: 20, DefaultTimeout: time.Minute,
		Jobs: job.NewManager[mcpserver.Outcome](filepath.Join(state, "jobs")), Audit: audit.New(filepath.Join(state, "audit")),
	}
	defer opts.Jobs.Close()
	clientEnd, serverEnd := mcp.NewInMemoryTransports()
	_, serverErr := mcpserver.NewServer(opts, New(fetcher, runner.New(service, fetcher, opts.Audit), workspace.Read)).Connect(t.Context(), serverEnd, nil)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), clientEnd, nil)
	must(t, errors.Join(serverErr, err))
	defer func() { must(t, session.Close()) }()
	for _, c := range []struct {
		tool, arguments, want string
		fails                 bool
	}{
		{"WebFetch", `{"url":"http://site.onion/gone"}`, `"ok":false,"status":404,"content":"moved away","error":"`, true},
		{"WebFetch", `{"url":"http://site.onion/picture"}`, `"ok":false,"status":200,"content":null,"error":"this is not text`, true},
		{"WebFetch", `{"url":"notes.txt"}`, `"ok":false,"status":null,"content":null`, true},
		{"gemini_web_fetch", `{"prompt":"a","urls":["http://site.onion/picture"]}`, `"stdout":"pictures: true"`, false},
		{"gemini_web_fetch", `{"prompt":"a","urls":["http://site.onion/picture","notes.txt"]}`, "urls must be", true},
		{"GoogleSearch", `{"query":"nothing"}`, `"results":[]`, false},
		{"GoogleSearch", `{"query":"cite a b","limit":-1}`, `"results":[{"title":"a","link":"","snippet":""}]`, false},
		{"GoogleSearch", `{"query":" "}`, `{"ok":false,"mode":"gemini_cli","error":"the prompt is empty`, true},
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: json.RawMessage(c.arguments)})
		must(t, err)
		if got := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(got, c.want) || result.IsError != c.fails {
			t.Errorf("%s %s: got %s", c.tool, c.arguments, got)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
