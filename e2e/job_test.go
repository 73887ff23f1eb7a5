package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/job"
)

const stateDir = "~/.local/state/gemini-bridge"

// awaitText waits until a running job has written some text. The bridge needs a short --wait.
func (br *bridge) awaitText(jobID string) (r result) {
	br.t.Helper()
	eventually(br.t, "the job's text", func() bool {
		r = br.call("gemini_job", args{"job_id": jobID})
		return r.Response != ""
	})
	return r
}

// awaitEnd waits until a job has ended.
func (br *bridge) awaitEnd(jobID string) (r result) {
	br.t.Helper()
	eventually(br.t, "the job to end", func() bool {
		r = br.call("gemini_job", args{"job_id": jobID})
		return r.Status != job.Running
	})
	return r
}

func TestSlowRunBecomesAJob(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		release := make(chan struct{})
		b.API.Script(fakeapi.Say("thinking it over").Until(release))
		br := b.start("--wait", "7s")

		r := br.ok("gemini_prompt", args{"prompt": "slow"})
		equal(t, r.Status, job.Running)
		contains(t, r.Note, "gemini_job", r.JobID)
		contains(t, r.Text, "status: running", "gemini_job")
		equal(t, br.awaitText(r.JobID).Response, "thinking it over")
		contains(t, strings.Join(br.Progress(), "\n"), "so far)")

		close(release)
		done := br.awaitEnd(r.JobID)
		equal(t, done.Status, job.Done)
		equal(t, done.Response, "thinking it over")
		must(t, br.Close())

		br = b.start()
		equal(t, br.ok("gemini_job", args{"job_id": r.JobID}).Answer, done.Answer)
		contains(t, br.ok("gemini_job", nil).Text, r.JobID, done.SessionID)
		br.fails("gemini_job", args{"job_id": "../conversations/" + done.SessionID}, fault.Invalid, "no job")
		br.fails("gemini_cancel", args{"job_id": "unknown"}, fault.Invalid, "no job")
		equal(t, br.ok("gemini_cancel", args{"job_id": r.JobID}).Status, job.Done)
		for _, name := range []string{"jobs/" + r.JobID + ".json", "conversations/" + done.SessionID + ".jsonl", "audit.jsonl", "jobs", ""} {
			info, err := os.Stat(b.path(stateDir + "/" + name))
			must(t, err)
			equal(t, info.Mode().Perm()&0o077, 0)
		}
	})
}

func TestRetriesShowAsProgress(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.API.Script(fakeapi.Fail(503, "UNAVAILABLE", "The model is overloaded."))
		br := b.start("--wait", "200ms")
		id := br.ok("gemini_prompt", args{"prompt": "hi", "model": "flash", "background": true}).JobID
		eventually(t, "word of the retry", func() bool {
			br.ok("gemini_job", args{"job_id": id})
			return strings.Contains(strings.Join(br.Progress(), "\n"), "[Retry 1/")
		})
		worker := b.Workers()
		br.ok("gemini_cancel", args{"job_id": id})
		equal(t, br.awaitEnd(id).Status, job.Cancelled)
		equal(t, b.Workers(), worker)
	})
}

func TestLongResultsPage(t *testing.T) {
	b := newBed(t)
	var answer strings.Builder
	for i := 0; answer.Len() < 200_000; i++ {
		fmt.Fprintf(&answer, "%d 你好 🌍 \"<%x>\"\n", i*7919, i*104729)
	}
	b.API.Script(write("big.txt", numbered(15_000)), fakeapi.Say(answer.String()))
	br := b.start()

	var response, diff string
	r := br.ok("gemini_task", args{"prompt": "much"})
	for ; ; r = br.ok("gemini_job", args{"job_id": r.JobID, "offset": r.NextOffset}) {
		response, diff = response+r.Response, diff+r.Diff
		structure, err := json.Marshal(r.Raw.StructuredContent)
		must(t, err)
		if len(structure) > 45_000 || len(r.Text) > 45_000 || !utf8.ValidString(r.Response) {
			t.Fatalf("a page of %d bytes as JSON and %d as text", len(structure), len(r.Text))
		}
		if r.NextOffset == 0 {
			break
		}
		contains(t, r.Text, fmt.Sprint("next_offset: ", r.NextOffset))
	}
	equal(t, response, answer.String())
	b.gitApply(".", diff, "-R")
	equal(t, b.exists("big.txt"), false)
	br.fails("gemini_job", args{"job_id": r.JobID, "offset": 10_000_000}, fault.Invalid, "offset must be")
}

func TestServersShareTheirJobs(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.API.Script(fakeapi.Say("so far").Until(t.Context().Done()))
		owner, other := b.start("--wait", "300ms"), b.start("--wait", "300ms")
		start := func() string { return owner.ok("gemini_prompt", args{"prompt": "slow", "background": true}).JobID }

		id := start()
		equal(t, other.awaitText(id).Status, job.Running)
		other.ok("gemini_cancel", args{"job_id": id})
		equal(t, other.awaitEnd(id).Status, job.Cancelled)

		id = start()
		session := other.awaitText(id).SessionID
		must(t, owner.Cmd.Process.Signal(syscall.SIGKILL))
		r := other.awaitEnd(id)
		equal(t, []string{string(r.Status), r.Response, r.SessionID}, []string{"interrupted", "so far", session})
		equal(t, r.Raw.IsError, true)

		b.API.Handle(fakeapi.Echo)
		equal(t, other.awaitEnd(other.ok("gemini_prompt", args{"prompt": "go on", "session_id": session}).JobID).Response, "echo: go on")
	})
}

func TestUnwritableStateLosesNoAnswer(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("~/a file", "")
		b.API.Script(fakeapi.Say(numbered(10_000)))
		br := b.start("--state-dir", "~/a file/state")
		first := br.ok("gemini_prompt", args{"prompt": "much"})
		second := br.ok("gemini_job", args{"job_id": first.JobID, "offset": first.NextOffset})
		equal(t, strings.HasPrefix(numbered(10_000), first.Response+second.Response) && second.Response != "", true)
		br.ok("gemini_prompt", args{"prompt": "more", "session_id": first.SessionID})
		contains(t, br.Stderr.String(), "cannot store a job")
	})
}

func TestQueueIsBounded(t *testing.T) {
	b := newBed(t)
	br := b.start()
	session := br.ok("gemini_prompt", args{"prompt": "opening"}).SessionID
	b.API.Script(fakeapi.Say("").Until(t.Context().Done()))
	queue := args{"prompt": "slow", "session_id": session, "background": true}
	var last string
	for range job.MaxActive {
		last = br.ok("gemini_prompt", queue).JobID
	}
	br.fails("gemini_prompt", queue, fault.Unavailable, "64 jobs", "cancel")
	equal(t, br.ok("gemini_cancel", args{"job_id": last}).Status, job.Cancelled)
	br.ok("gemini_prompt", queue)
}

func TestUnreadableRecordsAreNamed(t *testing.T) {
	b := newBed(t)
	b.write(stateDir+"/jobs/newer.json", `{"version": 99, "result": 5}`)
	b.write(stateDir+"/jobs/torn.json", `{"version": 1, "sta`)
	b.write(stateDir+"/conversations/newer.jsonl", `{"version": 99}`+"\n")
	br := b.start()
	br.fails("gemini_job", args{"job_id": "newer"}, fault.Unavailable, "newer gemini-bridge")
	br.fails("gemini_job", args{"job_id": "torn"}, fault.Unavailable, "damaged")
	br.fails("gemini_prompt", args{"prompt": "x", "session_id": "newer"}, fault.Unavailable, "newer gemini-bridge")
}
