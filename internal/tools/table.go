// Package tools is the MCP face of the services: a table of tools, each of which
// takes arguments in, makes one service call and gives a result out.
// Rules live in the services, so no tool is a way round one.
package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/arguments"
	"gemini-bridge/internal/audit"
	"gemini-bridge/internal/gemini"
	"gemini-bridge/internal/hostcmd"
	"gemini-bridge/internal/imagegen"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/web"
	"gemini-bridge/internal/workspace"
)

// Services are what the tools call, and the settings that shape their results.
type Services struct {
	Version        string
	Toolsets       []string
	MaxAccess      workspace.Access
	Wait           time.Duration // how long a call waits for its job
	DefaultTimeout time.Duration // for a run that gives no timeout_s
	MaxOut         int           // characters in a result that does not page

	Workspace *workspace.Workspace
	Gemini    *gemini.Service
	Images    *imagegen.Service
	Host      *hostcmd.Service
	Web       *web.Fetcher // nil unless the web toolset is on
	Jobs      *job.Manager[Outcome]
	Audit     *audit.Log
}

// table returns the tools that the settings offer. Of two with one name, the
// later replaces the earlier.
func (s *Services) table() (offered []tool) {
	var all []tool
	for _, set := range toolsets {
		if slices.Contains(s.Toolsets, set.name) {
			all = append(all, set.tools(s)...)
		}
	}
	for _, t := range append(all, hostTools(s)...) {
		offered = slices.DeleteFunc(offered, func(earlier tool) bool { return earlier.name == t.name })
		if t.needs == "" || s.MaxAccess.Includes(t.needs) {
			offered = append(offered, t)
		}
	}
	return offered
}

var toolsets = []struct {
	name  string
	tools func(*Services) []tool
}{
	{"core", coreTools},
	{"cli", cliTools},
	{"wrappers", wrapperTools},
	{"admin", adminTools},
	{"files", fileTools},
	{"web", webTools},
}

func coreTools(s *Services) []tool {
	prompt, task := promptTool(), taskTool(s)
	if s.Web != nil {
		for _, t := range []tool{prompt, task} {
			t.schema.Properties["attachments"].Description += " Also public http(s) URLs."
		}
	}
	return append([]tool{prompt, task, searchTool(), jobTool(), cancelTool(), statusTool()}, imageTools()...)
}

// spec is what a client learns of a tool, besides its arguments.
type spec struct {
	name, title, description string
	needs                    workspace.Access // below this --max-access it is not listed

	readOnly    bool // changes nothing of the user's
	destructive bool // may overwrite or delete
	idempotent  bool
	openWorld   bool // reaches beyond this machine
}

// tool is one row of the table.
type tool struct {
	spec
	schema *jsonschema.Schema
	// listed, if set, is the schema that clients see. It is narrower, where a
	// service words a refusal better than coercion would.
	listed *jsonschema.Schema
	// handle gets the arguments as the client sent them.
	handle func(ctx context.Context, c *call, arguments json.RawMessage) (*mcp.CallToolResult, error)
}

// define makes a tool whose arguments are the fields of A. A field's json tag
// names it and, without omitempty, requires it. Its jsonschema tag describes it.
func define[A any](s spec, handle func(context.Context, *call, A) (*mcp.CallToolResult, error)) tool {
	schema := arguments.SchemaOf[A]()
	return tool{spec: s, schema: schema, handle: func(ctx context.Context, c *call, raw json.RawMessage) (*mcp.CallToolResult, error) {
		args, err := arguments.Decode[A](schema, raw)
		if err != nil {
			return nil, err
		}
		return handle(ctx, c, args)
	}}
}

// choose limits a string argument to the given values.
func (t tool) choose(argument string, values ...string) tool {
	for _, value := range values {
		t.schema.Properties[argument].Enum = append(t.schema.Properties[argument].Enum, value)
	}
	return t
}

func (t tool) describe() *mcp.Tool {
	return &mcp.Tool{
		Name: t.name, Title: t.title, Description: t.description, InputSchema: cmp.Or(t.listed, t.schema),
		Annotations: &mcp.ToolAnnotations{
			ReadOnlyHint: t.readOnly, DestructiveHint: &t.destructive, IdempotentHint: t.idempotent, OpenWorldHint: &t.openWorld,
		},
	}
}
