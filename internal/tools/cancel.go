package tools

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type cancelArguments struct {
	JobID string `json:"job_id" jsonschema:"The job to stop."`
}

func cancelTool() tool {
	return define(spec{
		name: "gemini_cancel", title: "Cancel a job", idempotent: true,
		description: "Stop a running job. Returns its text so far, the edits it had made and its session_id, to continue from.",
	}, func(ctx context.Context, c *call, args cancelArguments) (*mcp.CallToolResult, error) {
		if err := c.Jobs.Cancel(args.JobID); err != nil {
			return nil, err
		}
		return c.awaitJob(ctx, args.JobID, 0)
	})
}
