package mcpserver

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/job"
)

// slowWork says "so far" at once, and answer after the given time.
func slowWork(takes time.Duration, answer string) job.Work[Outcome] {
	return func(ctx context.Context, j *Job) (Outcome, error) {
		j.Partial(func() Outcome { return saying("so far") })
		select {
		case <-ctx.Done():
			return saying("so far"), ctx.Err()
		case <-time.After(takes):
			return saying(answer), nil
		}
	}
}

func TestSlowJobOutlivesItsCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		opts := testOptions(t, dir)
		opts.Wait = 3 * time.Second
		c := connect(t, NewServer(opts, jobTools(WaitAWhile, slowWork(5*time.Second, "all"))))

		first := c.call("start", nil)
		equal(t, first.Status, job.Running)
		equal(t, first.Response, "so far")
		last := c.await(first.JobID, 0)
		equal(t, last.Status, job.Done)
		equal(t, last.Response, "all")

		synctest.Wait()
		log := auditLog(t, dir)
		slices.Sort(log) // The job and the second call end at the same moment.
		equal(t, log, []string{"call await done", "call start running", "job start done"})
	})
}

func TestWaitModes(t *testing.T) {
	for mode, want := range map[WaitMode]time.Duration{WaitNotAtAll: 0, WaitAWhile: time.Second, WaitUntilDone: 5 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			opts := testOptions(t, t.TempDir())
			opts.Wait = time.Second
			c := connect(t, NewServer(opts, jobTools(mode, slowWork(5*time.Second, "all"))))
			began := time.Now()
			c.call("start", nil)
			equal(t, time.Since(began), want)
		})
	}
}

func TestCancellingACallCancelsOnlyItsOwnJob(t *testing.T) {
	for _, tc := range []struct {
		tool string
		wait WaitMode
		want job.Status
	}{{"start", WaitAWhile, job.Cancelled}, {"await", WaitNotAtAll, job.Running}} {
		synctest.Test(t, func(t *testing.T) {
			opts := testOptions(t, t.TempDir())
			c := connect(t, NewServer(opts, jobTools(tc.wait, slowWork(time.Hour, "all"))))
			params := &mcp.CallToolParams{Name: tc.tool}
			if tc.tool == "await" {
				params.Arguments = map[string]any{"id": c.call("start", nil).JobID}
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			_, _ = c.CallTool(ctx, params)
			synctest.Wait()
			equal(t, opts.Jobs.Recent(1)[0].Status, tc.want)
		})
	}
}

func TestLongResultComesInPages(t *testing.T) {
	first, rest := strings.Repeat("a", pageCharacters), "the rest"
	c := connect(t, NewServer(testOptions(t, t.TempDir()), jobTools(WaitUntilDone, slowWork(0, first+rest))))
	r := c.call("start", nil)
	equal(t, r.Response, first)
	next := c.await(r.JobID, r.NextOffset)
	equal(t, next.Response, rest)
	equal(t, next.NextOffset, 0)
	equal(t, c.await(r.JobID, len(first+rest)+1).Error.Kind, fault.Invalid)
}

func TestBlockingServerWaitsAndReturnsTheWholeResult(t *testing.T) {
	long := strings.Repeat("a", 3*pageCharacters)
	for _, mode := range []WaitMode{WaitAWhile, WaitNotAtAll} {
		synctest.Test(t, func(t *testing.T) {
			opts := testOptions(t, t.TempDir())
			opts.Wait = time.Second
			c := connect(t, NewBlockingServer(t.Context(), opts, jobTools(mode, slowWork(5*time.Second, long))))
			r := c.call("start", nil)
			equal(t, r.Response, long)
			equal(t, c.await(r.JobID, 0).Response, long)
		})
	}
}

func TestBlockingServerReturnsThePartialResultWhenStopped(t *testing.T) {
	for _, mode := range []WaitMode{WaitAWhile, WaitNotAtAll} {
		synctest.Test(t, func(t *testing.T) {
			stop, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			c := connect(t, NewBlockingServer(stop, testOptions(t, t.TempDir()), jobTools(mode, slowWork(time.Hour, "all"))))
			r := c.call("start", nil)
			equal(t, r.Status, job.Cancelled)
			equal(t, r.Response, "so far")
		})
	}
}
