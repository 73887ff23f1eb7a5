package tools

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/arguments"
	"gemini-bridge/internal/hostcmd"
)

func declaredTool(declared *hostcmd.Tool) tool {
	schema := arguments.SchemaOf[struct{}]()
	schema.Properties[hostcmd.DirParameter] = &jsonschema.Schema{Type: "string", Description: "Folder to run in. Default: the first shared folder."}
	for _, name := range slices.Sorted(maps.Keys(declared.Params)) {
		if schema.Properties[name] = parameterSchema(declared.Params[name]); !declared.Params[name].Optional {
			schema.Required = append(schema.Required, name)
		}
	}
	return tool{
		spec: spec{
			name: declared.Name, description: declared.Description, needs: declared.Needs(),
			readOnly: declared.ReadOnly, destructive: !declared.ReadOnly, openWorld: true,
		},
		schema: schema,
		handle: func(ctx context.Context, c *call, raw json.RawMessage) (*mcp.CallToolResult, error) {
			values, err := arguments.Decode[map[string]any](schema, raw)
			if err != nil {
				return nil, err
			}
			given := map[string]string{}
			for name, value := range values {
				given[name] = hostcmd.Text(value)
			}
			c.entry.Access = string(declared.Needs())
			return c.commandResult(c.Host.RunTool(ctx, declared, given, given[hostcmd.DirParameter]))
		},
	}
}

// parameterSchema gives the pattern in words, since Go's syntax is not JSON Schema's.
func parameterSchema(p hostcmd.Parameter) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: string(p.Type), Minimum: p.Min, Maximum: p.Max}
	for _, choice := range p.Enum {
		schema.Enum = append(schema.Enum, choice)
	}
	sentences := []string{p.Description}
	if p.Type == hostcmd.Path {
		schema.Type, sentences = "string", append(sentences, "A path inside the shared folders.")
	}
	if p.Default != nil {
		sentences = append(sentences, "Default: "+hostcmd.Text(p.Default)+".")
	}
	if p.Pattern != "" {
		sentences = append(sentences, "Must match: "+p.Pattern)
	}
	schema.Description = strings.TrimSpace(strings.Join(sentences, " "))
	return schema
}
