package admintools

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/tools/compat"
)

// longestDefaultTime shortens the default time limit, which is meant for a model's work.
const longestDefaultTime = 2 * time.Minute

// commonArguments are the arguments that every tool here takes.
type commonArguments struct {
	TimeoutS float64 `json:"timeout_s,omitempty" jsonschema:"Time limit in seconds."`
}

func (a commonArguments) timeoutS() float64 { return a.TimeoutS }

// define makes a tool that runs do within the time limit, and returns its text
// as the stdout of a [compat.ExitResult].
func define[A interface{ timeoutS() float64 }](spec mcpserver.Spec, do func(context.Context, A) (string, error)) mcpserver.Tool {
	spec.Description += compat.ReturnsExitReport
	return mcpserver.Define(spec, func(ctx context.Context, c *mcpserver.Call, args A) (*mcp.CallToolResult, error) {
		limit, err := mcpserver.TimeLimit(args.timeoutS(), min(c.DefaultTimeout(), longestDefaultTime))
		if err != nil {
			return compat.ExitResult(c, "", "", err)
		}
		ctx, cancel := context.WithTimeoutCause(ctx, limit, fault.New(fault.Timeout, "Gemini CLI took more than %s. Try again, or raise timeout_s", limit))
		defer cancel()
		text, err := do(ctx, args)
		return compat.ExitResult(c, text, "", err)
	})
}
