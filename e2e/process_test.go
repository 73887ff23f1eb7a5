//go:build unix

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/testbed"
)

func (b *bed) countProcesses(command string) (count int) {
	for _, p := range b.Processes() {
		if strings.HasPrefix(p.Command, command) {
			count++
		}
	}
	return count
}

func TestNothingOutlivesTheBridge(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"EOF": 0, "SIGINT": syscall.SIGINT, "SIGTERM": syscall.SIGTERM, "SIGKILL": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			onBothEngines(t, func(t *testing.T, b *bed) {
				// One command leaves its parent and its session, and another ignores polite requests.
				b.API.Script(b.runs("(setsid sleep 301 >/dev/null 2>&1 &); trap '' TERM HUP INT; sleep 302"))
				br := b.start("--max-access", "full")
				id := br.ok("gemini_task", args{"prompt": "go", "access": "full", "background": true}).JobID
				eventually(t, "the commands", func() bool { return b.countProcesses("sleep 30") == 2 })
				for _, worker := range b.Workers() {
					must(t, syscall.Kill(worker, syscall.SIGSTOP))
				}

				if signal != 0 {
					must(t, br.Cmd.Process.Signal(signal))
				}
				if err := br.Close(); signal == syscall.SIGKILL {
					eventually(t, "the watchdog's work", func() bool { return len(b.Processes()) == 0 })
				} else {
					must(t, err)
				}
				equal(t, b.Processes(), []testbed.Process{})
				left, err := os.ReadDir(b.Temp)
				must(t, err)
				equal(t, len(left), 0)

				r := b.start().call("gemini_job", args{"job_id": id})
				equal(t, r.Status, job.Interrupted)
				equal(t, r.SessionID != "", true)
			})
		})
	}
}

func TestCancelEndsARunningCommand(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.API.Script(b.runs("sleep 303"))
		br := b.start("--max-access", "full")
		id := br.ok("gemini_task", args{"prompt": "go", "access": "full", "background": true}).JobID
		eventually(t, "the command", func() bool { return b.countProcesses("sleep 303") == 1 })
		equal(t, br.ok("gemini_cancel", args{"job_id": id}).Status, job.Cancelled)
		eventually(t, "the command to end", func() bool { return b.countProcesses("sleep 303") == 0 })
	})
}

func TestWorkerLostMidTurn(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			b := newBedOn(t, engine.CLI)
			b.API.Script(write("a.txt", "edited"), fakeapi.Say("so far").Until(t.Context().Done()))
			br := b.start("--wait", "300ms")
			id := br.ok("gemini_task", args{"prompt": "go", "model": "flash"}).JobID
			br.awaitText(id)
			must(t, syscall.Kill(b.Workers()[0], signal))

			r := br.awaitEnd(id)
			equal(t, []string{string(r.Error.Kind), r.Response}, []string{string(fault.Crashed), "so far"})
			equal(t, r.Changed, []string{"a.txt"})
			equal(t, len(b.API.Requests()), 2) // It was not tried again.

			b.API.Handle(fakeapi.Echo)
			next := br.ok("gemini_prompt", args{"prompt": "go on", "session_id": r.SessionID})
			equal(t, br.awaitEnd(next.JobID).Response, "echo: go on")
			equal(t, len(b.Workers()), 1)
		})
	}
}

func TestUnsentPromptGoesToTheNewWorker(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	br := b.start()
	session := br.ok("gemini_prompt", args{"prompt": "opening"}).SessionID
	must(t, syscall.Kill(b.Workers()[0], syscall.SIGSTOP))
	fresh := br.ok("gemini_prompt", args{"prompt": "fresh", "background": true}).JobID
	equal(t, br.ok("gemini_prompt", args{"prompt": "follow-up", "session_id": session}).Response, "echo: follow-up")
	equal(t, br.awaitEnd(fresh).Response, "echo: fresh")
	equal(t, len(b.API.Requests()), 3)
}

func TestPrewarmAndIdleRetirement(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	br := b.start("--prewarm", "--idle-timeout", "1s")
	eventually(t, "the CLI to start", func() bool { return len(b.Workers()) == 1 })
	session := br.ok("gemini_prompt", args{"prompt": "opening"}).SessionID
	eventually(t, "the CLI to retire", func() bool { return len(b.Workers()) == 0 })
	br.ok("gemini_prompt", args{"prompt": "again", "session_id": session})
	contains(t, string(b.lastRequest().Body), "echo: opening")
}

func TestWornWorkerHandsOverWithoutAColdStart(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	br := b.start()
	session := br.ok("gemini_prompt", args{"prompt": "opening", "model": "flash"}).SessionID
	worn := b.Workers()[0]
	for i := 0; slices.Contains(b.Workers(), worn); i++ {
		equal(t, br.ok("gemini_prompt", args{"prompt": fmt.Sprint(i), "model": "flash"}).Response, fmt.Sprint("echo: ", i))
		if i > 300 {
			t.Fatal("the worker was never retired")
		}
	}
	br.ok("gemini_prompt", args{"prompt": "again", "session_id": session})
	contains(t, string(b.lastRequest().Body), "echo: opening")
	equal(t, strings.Count(strings.Join(br.Progress(), "\n"), "Starting Gemini CLI"), 1)
}

func TestProjectsAtFullQueueAtTheWorkerCap(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	b.write("one/x", "")
	b.write("two/x", "")
	release := make(chan struct{})
	b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply { return fakeapi.Echo(r).Until(release) })
	br := b.start("--max-access", "full", "--max-workers", "1", "--wait", "300ms")
	first := br.ok("gemini_task", args{"access": "full", "prompt": "first", "cwd": "one"}).JobID
	br.awaitText(first)
	second := br.ok("gemini_task", args{"access": "full", "prompt": "second", "cwd": "two"}).JobID
	eventually(t, "word of the queue", func() bool { return strings.Contains(strings.Join(br.Progress(), "\n"), "Queued") })
	equal(t, len(b.Workers()), 1)

	close(release)
	equal(t, br.awaitEnd(second).Response, "echo: second")
	equal(t, br.awaitEnd(first).Response, "echo: first")
	eventually(t, "the first CLI to go", func() bool { return len(b.Workers()) == 1 })
}
