package hosttools

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/arguments"
	"gemini-bridge/internal/hostcmd"
	"gemini-bridge/internal/mcpserver"
)

func declaredTool(host *hostcmd.Service, declared *hostcmd.Tool) mcpserver.Tool {
	return mcpserver.DefineWithSchema(mcpserver.Spec{
		Name: declared.Name, Description: declared.Description, Needs: declared.Needs(),
		ReadOnly: declared.ReadOnly, Destructive: !declared.ReadOnly, OpenWorld: true,
	}, declaredSchema(declared), func(ctx context.Context, c *mcpserver.Call, values map[string]any) (*mcp.CallToolResult, error) {
		given := map[string]string{}
		for name, value := range values {
			given[name] = hostcmd.Text(value)
		}
		c.Audit.Access = string(declared.Needs())
		ran, err := host.RunTool(ctx, declared, given, given[hostcmd.DirParameter])
		return commandResult(c, ran, err)
	})
}

func declaredSchema(declared *hostcmd.Tool) *jsonschema.Schema {
	schema := arguments.SchemaOf[struct{}]()
	schema.Properties[hostcmd.DirParameter] = &jsonschema.Schema{Type: "string", Description: "Folder to run in. Default: the first shared folder."}
	for _, name := range slices.Sorted(maps.Keys(declared.Params)) {
		if schema.Properties[name] = parameterSchema(declared.Params[name]); !declared.Params[name].Optional {
			schema.Required = append(schema.Required, name)
		}
	}
	return schema
}

// parameterSchema describes one parameter. Its pattern goes in the description,
// because Go's regular expressions differ from those of JSON Schema.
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
