package mcpserver

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/audit"
	"gemini-bridge/internal/job"
)

// Job is how running work reports its activity and its partial result.
type Job = job.Job[Outcome]

// Record is a job at one moment.
type Record = job.Record[Outcome]

// WaitMode says how long a call waits for the job that it starts.
type WaitMode int

// The ways to wait for a job.
const (
	WaitAWhile    WaitMode = iota // for [Options.Wait], which is below the client's own time limit
	WaitNotAtAll                  // the caller wants only the job's id
	WaitUntilDone                 // for a tool whose result has no place for a job's id
)

const forever time.Duration = math.MaxInt64

// JobOptions say how to run a job. The zero value uses the server's settings.
type JobOptions struct {
	TimeoutS float64 // the tool's timeout_s argument; 0 means [Options.DefaultTimeout]
	Wait     WaitMode
	// Folder is the project that the job belongs to, or "". Servers of other projects do not see the job.
	Folder string
}

// RunJob starts work as a job. It returns the job when it has ended or when the
// wait is over. If the client cancels the call meanwhile, the job is cancelled too.
// A failure of the work is in the record, not in the error.
//
// Fill in c.Audit first. A job that outlives its call gets its own line in the
// audit log, which starts as a copy of the call's.
func (c *Call) RunJob(ctx context.Context, opts JobOptions, work job.Work[Outcome]) (Record, error) {
	limit, err := TimeLimit(opts.TimeoutS, c.server.DefaultTimeout)
	if err != nil {
		return Record{}, err
	}
	var outlivedCall atomic.Bool
	entry := c.Audit
	id, err := c.server.Jobs.Start(c.Audit.Tool, opts.Folder, limit, work, func(r Record) {
		if outlivedCall.Load() {
			entry.Event, entry.DurationMS = audit.Job, r.Finished.Sub(r.Started).Milliseconds()
			c.server.Audit.Write(withRecord(entry, r))
		}
	})
	if err != nil {
		return Record{}, err
	}
	r, err := c.waitForJob(ctx, id, opts.Wait)
	if r.Status == job.Running {
		outlivedCall.Store(true)
		handOver(ctx, id)
	}
	c.Audit = withRecord(c.Audit, r)
	if err == nil && ctx.Err() != nil {
		c.Audit.Outcome = string(job.Cancelled)
		err = c.server.Jobs.Cancel(id)
	}
	return r, err
}

// JobResult returns the first page of a job's result.
func (c *Call) JobResult(r Record) (*mcp.CallToolResult, error) {
	return c.server.render(r, 0)
}

// AwaitJob waits a while for a job that another call started, and returns the page
// of its result that starts at offset. Cancelling this call leaves the job running.
func (c *Call) AwaitJob(ctx context.Context, id string, offset int) (*mcp.CallToolResult, error) {
	r, err := c.waitForJob(ctx, id, WaitAWhile)
	if err != nil {
		return nil, err
	}
	c.Audit.JobID, c.Audit.Outcome = r.ID, string(r.Status)
	return c.server.render(r, offset)
}

// waitForJob passes the job's activity on to the client while it waits. The wait
// counts from when the call arrived, as the client's own time limit does.
func (c *Call) waitForJob(ctx context.Context, id string, mode WaitMode) (Record, error) {
	wait := c.server.Wait
	switch mode {
	case WaitNotAtAll:
		wait = 0
	case WaitUntilDone:
		wait = forever
	}
	waiting, stop := context.WithTimeout(ctx, wait-time.Since(c.began))
	defer stop()
	return c.server.Jobs.Wait(waiting, id, func(activity string) { c.Progress(ctx, activity) })
}

// withRecord returns entry with the job's id, outcome and tokens.
func withRecord(entry audit.Entry, r Record) audit.Entry {
	entry.JobID, entry.Outcome = r.ID, string(r.Status)
	if r.Status == job.Failed {
		entry.Outcome, entry.Reason = string(r.Error.Kind), refusalReason(r.Error)
	}
	for _, tokens := range r.Result.Models {
		entry.Tokens += tokens
	}
	return entry
}
