package mcpserver

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/audit"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/workspace"
)

type noArguments = struct{}

// testOptions returns the options of a server that keeps its state in dir.
func testOptions(t *testing.T, dir string) Options {
	t.Helper()
	jobs := job.NewManager[Outcome](filepath.Join(dir, "jobs"))
	t.Cleanup(jobs.Close)
	return Options{
		MaxAccess: workspace.Edit, Wait: time.Minute, DefaultTimeout: time.Minute,
		Jobs: jobs, Audit: audit.New(filepath.Join(dir, "audit")),
	}
}

// auditLog returns the event and the outcome of each line in the audit log in dir.
func auditLog(t *testing.T, dir string) (lines []string) {
	t.Helper()
	content, _ := os.ReadFile(filepath.Join(dir, "audit"))
	for line := range strings.Lines(string(content)) {
		var entry audit.Entry
		must(t, json.Unmarshal([]byte(line), &entry))
		lines = append(lines, entry.Event+" "+entry.Tool+" "+entry.Outcome)
	}
	return lines
}

// jobTools returns a toolset that is always on. Its tool "start" runs work as a
// job, and its tool "await" reads a job.
func jobTools(wait WaitMode, work job.Work[Outcome]) Toolset {
	type awaitArguments struct {
		ID     string `json:"id"`
		Offset int    `json:"offset,omitempty"`
	}
	return Toolset{Tools: []Tool{
		Define(Spec{Name: "start"}, func(ctx context.Context, c *Call, _ noArguments) (*mcp.CallToolResult, error) {
			r, err := c.RunJob(ctx, JobOptions{Wait: wait}, work)
			if err != nil {
				return nil, err
			}
			return c.JobResult(r)
		}),
		Define(Spec{Name: "await"}, func(ctx context.Context, c *Call, args awaitArguments) (*mcp.CallToolResult, error) {
			return c.AwaitJob(ctx, args.ID, args.Offset)
		}),
	}}
}

// saying returns an outcome whose response is text.
func saying(text string) (o Outcome) {
	o.Response = text
	return o
}

// client is an MCP client of a server in the same process.
type client struct {
	t *testing.T
	*mcp.ClientSession
}

func connect(t *testing.T, server *mcp.Server) client {
	t.Helper()
	clientEnd, serverEnd := mcp.NewInMemoryTransports()
	_, err := server.Connect(t.Context(), serverEnd, nil)
	must(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), clientEnd, nil)
	must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return client{t, session}
}

// reply is a tool's result as the client received it.
type reply struct {
	Report
	text    string
	isError bool
}

func (c client) call(tool string, args map[string]any) reply {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	must(c.t, err)
	r := reply{text: result.Content[0].(*mcp.TextContent).Text, isError: result.IsError}
	structured, err := json.Marshal(result.StructuredContent)
	must(c.t, err)
	must(c.t, json.Unmarshal(structured, &r.Report))
	return r
}

func (c client) await(id string, offset int) reply {
	c.t.Helper()
	return c.call("await", map[string]any{"id": id, "offset": offset})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%.2000s", diff)
	}
}
