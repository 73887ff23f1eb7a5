package coretools

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/job"
	"gemini-bridge/internal/mcpserver"
)

type jobArguments struct {
	JobID  string `json:"job_id,omitempty" jsonschema:"Leave out to list recent jobs."`
	Offset int    `json:"offset,omitempty" jsonschema:"The next_offset of the page before."`
}

func jobTool(jobs *job.Manager[mcpserver.Outcome]) mcpserver.Tool {
	return mcpserver.Define(mcpserver.Spec{
		Name: "gemini_job", Title: "Wait for or read a job", ReadOnly: true, Idempotent: true,
		Description: "Wait for a running job, read the next page of a long result, or list recent jobs.",
		Advice: []mcpserver.Advice{
			{Text: `If status is "running", the work goes on: call gemini_job with job_id until it ends. Do not repeat the request. gemini_cancel stops it.`},
			{Text: "If there is a next_offset, call gemini_job with job_id and that offset for the rest. For a patch, that is optional."},
		},
	}, func(ctx context.Context, c *mcpserver.Call, args jobArguments) (*mcp.CallToolResult, error) {
		if args.JobID == "" {
			return mcpserver.StructuredResult(recentJobs(jobs))
		}
		return c.AwaitJob(ctx, args.JobID, args.Offset)
	})
}

type jobList struct {
	Jobs []jobSummary `json:"jobs"`
}

type jobSummary struct {
	JobID     string     `json:"job_id"`
	Tool      string     `json:"tool"`
	Status    job.Status `json:"status"`
	Started   time.Time  `json:"started"`
	SessionID string     `json:"session_id,omitempty"`
}

func recentJobs(jobs *job.Manager[mcpserver.Outcome]) jobList {
	const most = 20
	list := jobList{Jobs: []jobSummary{}}
	for _, r := range jobs.Recent(most) {
		list.Jobs = append(list.Jobs, jobSummary{r.ID, r.Tool, r.Status, r.Started.Truncate(time.Second), r.Result.SessionID})
	}
	return list
}
