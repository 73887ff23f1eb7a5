// Package runner runs a request to Gemini as the job of a tool call. Every tool
// that asks the model something does so through this package.
package runner

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/audit"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/gemini"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/web"
)

// Runner runs requests to Gemini as jobs. It is safe for concurrent use.
type Runner struct {
	service *gemini.Service
	fetcher *web.Fetcher
	log     *audit.Log
}

// New returns a Runner that records each of the model's tool calls in log.
// If fetcher is nil, it refuses attachments that are web addresses.
func New(service *gemini.Service, fetcher *web.Fetcher, log *audit.Log) *Runner {
	return &Runner{service: service, fetcher: fetcher, log: log}
}

// Ask starts a run, waits as opts say, and returns the first page of its report.
func (r *Runner) Ask(ctx context.Context, c *mcpserver.Call, req gemini.Request, opts mcpserver.JobOptions) (*mcp.CallToolResult, error) {
	record, err := r.run(ctx, c, req, opts)
	if err != nil {
		return nil, err
	}
	return c.JobResult(record)
}

// Await starts a run and waits until it ends, however long that takes. With an
// error, it still returns the answer so far.
func (r *Runner) Await(ctx context.Context, c *mcpserver.Call, req gemini.Request, timeoutS float64) (gemini.Answer, error) {
	record, err := r.run(ctx, c, req, mcpserver.JobOptions{TimeoutS: timeoutS, Wait: mcpserver.WaitUntilDone})
	switch {
	case err != nil:
	case record.Error != nil:
		err = record.Error
	case record.Status != job.Done:
		err = fault.New(fault.Unavailable, "the run was cancelled before it ended. Send the request again if it is still wanted")
	}
	return record.Result.Answer, err
}

// run checks the request before it starts a job, so that a wrong request fails at once.
func (r *Runner) run(ctx context.Context, c *mcpserver.Call, req gemini.Request, opts mcpserver.JobOptions) (mcpserver.Record, error) {
	c.Audit.Access = string(req.Access)
	req, err := r.fetchAttachments(ctx, c, req)
	if err != nil {
		return mcpserver.Record{}, err
	}
	run, err := r.service.Prepare(ctx, req)
	if err != nil {
		return mcpserver.Record{}, err
	}
	c.Audit.Folder = run.Dir()
	entry := c.Audit
	return c.RunJob(ctx, opts, func(ctx context.Context, j *mcpserver.Job) (mcpserver.Outcome, error) {
		answer, err := run.Do(ctx, observer{j, r.log, entry})
		return mcpserver.Outcome{Answer: answer}, err
	})
}

// observer is a [gemini.Observer] that reports to a job and to the audit log.
type observer struct {
	*mcpserver.Job
	log   *audit.Log
	entry audit.Entry // of the call that started the job
}

func (o observer) Started(soFar func() gemini.Answer) {
	o.Partial(func() mcpserver.Outcome { return mcpserver.Outcome{Answer: soFar()} })
}

func (o observer) Decided(tool, path string, allowed bool) {
	entry := o.entry
	entry.Event, entry.JobID, entry.Tool, entry.Path, entry.Outcome = audit.Gate, o.ID(), tool, path, "denied"
	if allowed {
		entry.Outcome = "allowed"
	}
	o.log.Write(entry)
}
