package admintools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/audit"
	"gemini-bridge/internal/engine/geminicli/admin"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/workspace"
)

// describing is a Service that says what it was asked to do.
type describing struct{ Service }

func (describing) AddServer(_ context.Context, scope admin.SettingsScope, name string, server admin.Server) (string, error) {
	encoded, err := json.Marshal(server)
	return fmt.Sprintf("%s %s %s", scope, name, strings.ReplaceAll(string(encoded), `"`, "")), err
}

func (describing) Version(ctx context.Context) (string, error) {
	<-ctx.Done()
	return "", context.Cause(ctx)
}

func TestArgumentsReachTheServiceWithinATimeLimit(t *testing.T) {
	opts := mcpserver.Options{Toolsets: []string{"admin"}, MaxOut: 1000, DefaultTimeout: time.Minute, Audit: audit.New(filepath.Join(t.TempDir(), "audit"))}
	clientEnd, serverEnd := mcp.NewInMemoryTransports()
	_, serverErr := mcpserver.NewServer(opts, New(describing{}, workspace.Full)).Connect(t.Context(), serverEnd, nil)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), clientEnd, nil)
	must(t, errors.Join(serverErr, err))
	defer func() { must(t, session.Close()) }()
	for _, c := range []struct{ tool, arguments, want string }{
		{"gemini_mcp_add", `{"name":"a","command_or_url":"run","args":["1.10"],"env_vars":{"K":"x=y"}}`, "project a {command:run,args:[1.10],env:{K:x=y}}"},
		{"gemini_mcp_add", `{"name":"a","command_or_url":"u","transport":"sse","scope":"user","timeout_ms":"5"}`, "user a {url:u,type:sse,timeout:5}"},
		{"gemini_mcp_add", `{"name":"a","command_or_url":"u","scope":"system"}`, "Error (invalid)"},
		{"gemini_version", `{"timeout_s":0.001}`, `"ok":false,"exit_code":124`},
		{"gemini_version", `{"timeout_s":-1}`, `"ok":false,"exit_code":1,`},
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: json.RawMessage(c.arguments)})
		must(t, err)
		if got := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.arguments, got, c.want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
