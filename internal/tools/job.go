package tools

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/job"
)

type jobArguments struct {
	JobID  string `json:"job_id,omitempty" jsonschema:"Leave out to list recent jobs."`
	Offset int    `json:"offset,omitempty" jsonschema:"The next_offset of the page before."`
}

func jobTool() tool {
	return define(spec{
		name: "gemini_job", title: "Wait for or read a job", readOnly: true, idempotent: true,
		description: "Wait for a running job, read the next page of a long result, or list recent jobs.",
	}, func(ctx context.Context, c *call, args jobArguments) (*mcp.CallToolResult, error) {
		if args.JobID == "" {
			return structuredResult(recentJobs(c.Jobs))
		}
		return c.awaitJob(ctx, args.JobID, args.Offset)
	})
}

// awaitJob waits for a job that another call started, so giving up leaves it running.
func (c *call) awaitJob(ctx context.Context, id string, offset int) (*mcp.CallToolResult, error) {
	r, err := c.waitForJob(ctx, id, c.Wait)
	if err != nil {
		return nil, err
	}
	c.entry.JobID, c.entry.Outcome = r.ID, string(r.Status)
	return jobResult(r, offset)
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

func recentJobs(jobs *job.Manager[Outcome]) jobList {
	const most = 20
	list := jobList{Jobs: []jobSummary{}}
	for _, r := range jobs.Recent(most) {
		list.Jobs = append(list.Jobs, jobSummary{r.ID, r.Tool, r.Status, r.Started.Truncate(time.Second), r.Result.SessionID})
	}
	return list
}
