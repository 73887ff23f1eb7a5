package e2e

import (
	"strconv"
	"strings"
	"testing"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/job"
)

func TestProjectsAreApart(t *testing.T) {
	b := newBed(t)
	b.write("a/x", "")
	b.write("b/x", "")
	owner, stranger, parent := b.start("--root", "a", "--wait", "300ms"), b.start("--root", "b"), b.start()
	b.API.Handle(groundedModel)
	found := owner.awaitEnd(owner.ok("gemini_search", args{"query": "Go"}).JobID)
	b.API.Script(write("new.txt", "x"), b.hangs("so far"))
	task := owner.awaitText(owner.ok("gemini_task", args{"prompt": "go"}).JobID)

	equal(t, stranger.ok("gemini_job", nil).Text, `{"jobs":[]}`)
	for _, tool := range []string{"gemini_job", "gemini_cancel", "gemini_apply"} {
		r := stranger.fails(tool, applyOf(task), fault.Invalid)
		equal(t, r.Text, strings.ReplaceAll(stranger.call(tool, args{"job_id": "unknown"}).Text, `"unknown"`, strconv.Quote(task.JobID)))
	}
	stranger.fails("gemini_prompt", args{"prompt": "x", "session_id": task.SessionID}, fault.Invalid, "no conversation")
	equal(t, owner.ok("gemini_job", applyOf(task)).Status, job.Running)
	equal(t, stranger.ok("gemini_job", applyOf(found)).Sources, groundedSources)

	contains(t, owner.ok("gemini_job", nil).Text, task.JobID, found.JobID)
	contains(t, parent.ok("gemini_job", nil).Text, task.JobID)
	equal(t, parent.ok("gemini_cancel", applyOf(task)).Status, job.Cancelled)
	stranger.fails("gemini_apply", undoOf(task), fault.Invalid)
	equal(t, b.exists("a/new.txt"), true)
}
