package tools

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/audit"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/job"
)

// No input makes the binary panic, so this one test builds its own server.
func TestPanicIsAFailureAndTheSessionGoesOn(t *testing.T) {
	s := &Services{DefaultTimeout: time.Minute, Jobs: job.NewManager[Outcome](t.TempDir()), Audit: audit.New(filepath.Join(t.TempDir(), "audit"))}
	defer s.Jobs.Close()
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	for _, broken := range []tool{
		define(spec{name: "handler"}, func(context.Context, *call, struct{}) (*mcp.CallToolResult, error) { panic("in a handler") }),
		define(spec{name: "job"}, func(ctx context.Context, c *call, _ struct{}) (*mcp.CallToolResult, error) {
			r, _ := c.runJob(ctx, 0, untilDone, func(context.Context, *job.Job[Outcome]) (Outcome, error) { panic("in a job") })
			return jobResult(r, 0)
		}),
	} {
		server.AddTool(broken.describe(), s.handler(broken))
	}
	clientEnd, serverEnd := mcp.NewInMemoryTransports()
	if _, err := server.Connect(t.Context(), serverEnd, nil); err != nil {
		t.Fatal(err)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), clientEnd, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"handler", "job", "handler"} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name})
		if err != nil {
			t.Fatal(err)
		}
		if kind := result.StructuredContent.(map[string]any)["error"].(map[string]any)["kind"]; !result.IsError || kind != string(fault.Crashed) {
			t.Errorf("%s: got %+v", name, result)
		}
	}
}
