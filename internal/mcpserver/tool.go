package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/arguments"
	"gemini-bridge/internal/workspace"
)

// Spec is what a client learns about a tool, besides its arguments.
type Spec struct {
	Name, Title, Description string
	// Needs is the least access at which the tool is listed. If it is empty, any
	// access will do. It only hides the tool: the service must still enforce access.
	Needs workspace.Access
	// Advice is the tool's part of the server's instructions.
	Advice []Advice

	ReadOnly    bool // it changes nothing of the user's
	Destructive bool // it may overwrite or delete
	Idempotent  bool // a second call with the same arguments changes nothing more
	OpenWorld   bool // it reaches beyond this machine
}

// Tool is a tool that a server can offer. Make one with [Define].
type Tool struct {
	Spec
	schema *jsonschema.Schema
	listed *jsonschema.Schema // what clients see instead of schema, if it is not nil
	handle Handler[json.RawMessage]
}

// Handler does a tool's work. If it returns an error, the client gets a failed
// [Report] with that error, and the result is ignored.
type Handler[A any] func(ctx context.Context, c *Call, args A) (*mcp.CallToolResult, error)

// Define makes a tool whose arguments are the fields of the struct A.
// [arguments.SchemaOf] explains the fields' tags.
func Define[A any](spec Spec, handle Handler[A]) Tool {
	return DefineWithSchema(spec, arguments.SchemaOf[A](), handle)
}

// DefineWithSchema is like [Define], for a schema that no struct can express.
func DefineWithSchema[A any](spec Spec, schema *jsonschema.Schema, handle Handler[A]) Tool {
	return Tool{Spec: spec, schema: schema, handle: func(ctx context.Context, c *Call, raw json.RawMessage) (*mcp.CallToolResult, error) {
		args, err := arguments.Decode[A](schema, raw)
		if err != nil {
			return nil, err
		}
		return handle(ctx, c, args)
	}}
}

// Choose limits a string argument to the given values. It changes t's schema and returns t.
func (t Tool) Choose(argument string, values ...string) Tool {
	setEnum(t.schema.Properties[argument], values)
	return t
}

// Suggest shows clients the values of a string argument as [Tool.Choose] does,
// but still passes other values to the handler. It is for a service that can
// explain a refusal better. Call it after all other changes to the schema.
func (t Tool) Suggest(argument string, values ...string) Tool {
	t.listed = cmp.Or(t.listed, t.schema).CloneSchemas()
	setEnum(t.listed.Properties[argument], values)
	return t
}

// Explain adds a sentence to an argument's description. It changes t's schema and returns t.
func (t Tool) Explain(argument, sentence string) Tool {
	t.schema.Properties[argument].Description += " " + sentence
	return t
}

func setEnum(schema *jsonschema.Schema, values []string) {
	schema.Enum = nil
	for _, value := range values {
		schema.Enum = append(schema.Enum, value)
	}
}

func (t Tool) describe() *mcp.Tool {
	return &mcp.Tool{
		Name: t.Name, Title: t.Title, Description: t.Description, InputSchema: cmp.Or(t.listed, t.schema),
		Annotations: &mcp.ToolAnnotations{
			ReadOnlyHint: t.ReadOnly, DestructiveHint: &t.Destructive, IdempotentHint: t.Idempotent, OpenWorldHint: &t.OpenWorld,
		},
	}
}
