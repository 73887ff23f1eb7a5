package tools

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/audit"
	"gemini-bridge/internal/gemini"
	"gemini-bridge/internal/imagegen"
	"gemini-bridge/internal/job"
)

// Outcome is a job's result. Job records store it.
type Outcome struct {
	gemini.Answer
	Images *imagegen.Batch `json:"images,omitempty"`
}

type record = job.Record[Outcome]

// How long [call.runJob] waits, where that is not the --wait setting.
const (
	notAtAll  time.Duration = 0
	untilDone time.Duration = 1<<63 - 1
)

// runJob starts work as a job, and returns it when it has ended or wait has
// passed. If the client cancels the call meanwhile, the job is cancelled too.
func (c *call) runJob(ctx context.Context, timeoutS float64, wait time.Duration, work job.Work[Outcome]) (record, error) {
	limit, err := timeLimit(timeoutS, c.DefaultTimeout)
	if err != nil {
		return record{}, err
	}
	var outlivedCall atomic.Bool
	entry := c.entry
	id, err := c.Jobs.Start(c.entry.Tool, limit, work, func(r record) {
		if outlivedCall.Load() {
			entry.Event, entry.DurationMS = audit.Job, r.Finished.Sub(r.Started).Milliseconds()
			c.Audit.Write(withRecord(entry, r))
		}
	})
	if err != nil {
		return record{}, err
	}
	r, err := c.waitForJob(ctx, id, wait)
	if r.Status == job.Running {
		outlivedCall.Store(true)
		handOver(ctx, id)
	}
	c.entry = withRecord(c.entry, r)
	if err == nil && ctx.Err() != nil {
		c.entry.Outcome = string(job.Cancelled)
		err = c.Jobs.Cancel(id)
	}
	return r, err
}

// waitForJob counts wait from when the call came, as the client's own time limit does.
func (c *call) waitForJob(ctx context.Context, id string, wait time.Duration) (record, error) {
	waiting, stop := context.WithTimeout(ctx, wait-time.Since(c.began))
	defer stop()
	return c.Jobs.Wait(waiting, id, func(activity string) { c.progress(ctx, activity) })
}

func withRecord(entry audit.Entry, r record) audit.Entry {
	entry.JobID, entry.Outcome = r.ID, string(r.Status)
	if r.Status == job.Failed {
		entry.Outcome = string(r.Error.Kind)
	}
	for _, tokens := range r.Result.Models {
		entry.Tokens += tokens
	}
	return entry
}

// runGemini is [call.runJob] for a turn with Gemini.
func (c *call) runGemini(ctx context.Context, req gemini.Request, timeoutS float64, wait time.Duration) (record, error) {
	c.entry.Access = string(req.Access)
	req, err := c.fetchAttachments(ctx, req)
	if err != nil {
		return record{}, err
	}
	run, err := c.Gemini.Prepare(ctx, req)
	if err != nil {
		return record{}, err
	}
	c.entry.Folder = run.Dir()
	entry := c.entry
	return c.runJob(ctx, timeoutS, wait, func(ctx context.Context, j *job.Job[Outcome]) (Outcome, error) {
		answer, err := run.Do(ctx, observer{j, c.Audit, entry})
		return Outcome{Answer: answer}, err
	})
}

// askGemini is [call.runGemini] with the result of a core tool.
func (c *call) askGemini(ctx context.Context, req gemini.Request, timeoutS float64, background bool) (*mcp.CallToolResult, error) {
	wait := c.Wait
	if background {
		wait = notAtAll
	}
	r, err := c.runGemini(ctx, req, timeoutS, wait)
	if err != nil {
		return nil, err
	}
	return jobResult(r, 0)
}

// observer passes what a run says on to its job and the audit log.
type observer struct {
	*job.Job[Outcome]
	log   *audit.Log
	entry audit.Entry
}

func (o observer) Started(soFar func() gemini.Answer) {
	o.Partial(func() Outcome { return Outcome{Answer: soFar()} })
}

func (o observer) Decided(tool, path string, allowed bool) {
	entry := o.entry
	entry.Event, entry.JobID, entry.Tool, entry.Path, entry.Outcome = audit.Gate, o.ID(), tool, path, "denied"
	if allowed {
		entry.Outcome = "allowed"
	}
	o.log.Write(entry)
}
