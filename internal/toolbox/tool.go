package toolbox

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"gemini-bridge/internal/arguments"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/workspace"
)

// tool is one of the model's tools. Their names avoid Gemini CLI's own, because
// switching one of those off also hides any other tool of that name.
type tool struct {
	Declaration
	needs     workspace.Access
	usesFiles bool
	// standsFor are the CLI's tools whose rules hold for this one. The first is its counterpart.
	standsFor []geminiconfig.Tool
	run       func(context.Context, *invocation, json.RawMessage) (Result, error)
}

var allTools = sync.OnceValue(func() []tool {
	return []tool{readTool(), listTool(), findTool(), searchTool(), webSearchTool(), writeTool(), editTool(), deleteTool(), moveTool(), runTool(), fetchTool()}
})

func toolNamed(name string) (found tool, ok bool) {
	if i := slices.IndexFunc(allTools(), func(t tool) bool { return t.Name == name }); i >= 0 {
		return allTools()[i], true
	}
	return found, false
}

// Names returns the name of every tool.
func Names() (names []string) {
	for _, t := range allTools() {
		names = append(names, t.Name)
	}
	return names
}

// CLIName returns the name of the CLI's own counterpart of a tool, and any other name as it is.
func CLIName(name string) string {
	if t, found := toolNamed(name); found {
		return string(t.standsFor[0])
	}
	return name
}

// toolArguments are the arguments of a tool, as a struct.
type toolArguments interface {
	// subject says in a few words what the call is about.
	subject() string
}

// define completes a tool whose arguments are the fields of A.
func define[A toolArguments](t tool, run func(*invocation, context.Context, A) (Result, error)) tool {
	t.Schema = arguments.SchemaOf[A]()
	t.run = func(ctx context.Context, c *invocation, raw json.RawMessage) (Result, error) {
		args, err := arguments.Decode[A](t.Schema, raw)
		c.about(args.subject())
		if refusal := c.checkOffered(t); refusal != nil {
			return Result{}, refusal
		} else if err != nil {
			return Result{}, err
		}
		return run(c, ctx, args)
	}
	return t
}
