package coretools

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/job"
	"gemini-bridge/internal/mcpserver"
)

type cancelArguments struct {
	JobID string `json:"job_id" jsonschema:"The job to stop."`
}

func cancelTool(jobs *job.Manager[mcpserver.Outcome]) mcpserver.Tool {
	return mcpserver.Define(mcpserver.Spec{
		Name: "gemini_cancel", Title: "Cancel a job", Idempotent: true,
		Description: "Stop a running job. Returns its text so far, the edits it had made and its session_id, to continue from.",
	}, func(ctx context.Context, c *mcpserver.Call, args cancelArguments) (*mcp.CallToolResult, error) {
		if err := jobs.Cancel(args.JobID); err != nil {
			return nil, err
		}
		return c.AwaitJob(ctx, args.JobID, 0)
	})
}
