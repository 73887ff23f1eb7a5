// Package runner runs a request to Gemini as the job of a tool call. Every tool
// that asks the model something does so through this package.
package runner

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/agent"
	"gemini-bridge/internal/audit"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/toolbox"
	"gemini-bridge/internal/web"
)

// Runner runs requests to Gemini as jobs. It is safe for concurrent use.
type Runner struct {
	service *agent.Service
	fetcher *web.Fetcher
	log     *audit.Log
}

// New returns a Runner that records in log each of the model's tool calls, and the files that it is sent.
// If fetcher is nil, it refuses attachments that are web addresses.
func New(service *agent.Service, fetcher *web.Fetcher, log *audit.Log) *Runner {
	return &Runner{service: service, fetcher: fetcher, log: log}
}

// Ask starts a run, waits as opts say, and returns the first page of its report.
func (r *Runner) Ask(ctx context.Context, c *mcpserver.Call, req agent.Request, opts mcpserver.JobOptions) (*mcp.CallToolResult, error) {
	record, err := r.run(ctx, c, req, opts)
	if err != nil {
		return nil, err
	}
	return c.JobResult(record)
}

// Await starts a run and waits until it ends, however long that takes. With an
// error, it still returns the answer so far.
func (r *Runner) Await(ctx context.Context, c *mcpserver.Call, req agent.Request, timeoutS float64) (agent.Answer, error) {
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
func (r *Runner) run(ctx context.Context, c *mcpserver.Call, req agent.Request, opts mcpserver.JobOptions) (mcpserver.Record, error) {
	c.Audit.Access = string(req.Access)
	req, err := r.fetchAttachments(ctx, c, req)
	if err != nil {
		return mcpserver.Record{}, err
	}
	run, err := r.service.Prepare(ctx, req)
	if err != nil {
		return mcpserver.Record{}, err
	}
	c.Audit.Folder, opts.Folder = run.Dir(), run.Dir()
	entry := c.Audit
	return c.RunJob(ctx, opts, func(ctx context.Context, j *mcpserver.Job) (mcpserver.Outcome, error) {
		answer, err := run.Do(ctx, observer{j, r.log, entry})
		return mcpserver.Outcome{Answer: answer}, err
	})
}

// observer is an [agent.Observer] that reports to a job and to the audit log.
type observer struct {
	*mcpserver.Job
	log   *audit.Log
	entry audit.Entry // of the call that started the job
}

func (o observer) Started(soFar func() agent.Answer) {
	o.Partial(func() mcpserver.Outcome { return mcpserver.Outcome{Answer: soFar()} })
}

func (o observer) Decided(decision toolbox.Decision) {
	entry := o.entry
	entry.Event, entry.JobID, entry.Outcome = audit.Gate, o.ID(), "allowed"
	entry.Tool, entry.Path, entry.Program = decision.Tool, decision.Path, decision.Program
	if decision.Refusal != nil {
		entry.Outcome, entry.Reason = "denied", decision.Refusal.Error()
	}
	o.log.Write(entry)
}

func (o observer) Sent(paths []string) {
	entry := o.entry
	entry.Event, entry.JobID, entry.Files, entry.Outcome = audit.Sent, o.ID(), paths, "allowed"
	o.log.Write(entry)
}
