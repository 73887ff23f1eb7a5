package e2e

import (
	"testing"

	"gemini-bridge/internal/agent"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
)

func TestVerifyGivesFailuresBackToTheModel(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("want.txt", "right\n")
		b.write("got.txt", "start\n")
		br := b.start("--allow", "diff")
		b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
			switch {
			case r.Step() > 0:
				return fakeapi.Say("Changed it.")
			case r.Prompt() == "fix":
				return edit("got.txt", "start", "wrong")
			}
			contains(t, r.Prompt(), "exit code 1", "> wrong")
			return edit("got.txt", "wrong", "right")
		})
		r := br.ok("gemini_task", args{"prompt": "fix", "verify": "diff want.txt 'got.txt'"})
		equal(t, r.Verify, &agent.Verification{Command: "diff want.txt 'got.txt'", Attempts: 2})
		equal(t, r.Usage.Requests, 4)
		contains(t, r.Diff, "-start\n+right")

		b.API.Script(write("try.txt", "kept"), fakeapi.Say("I tried."))
		r = br.fails("gemini_task", args{"prompt": "fix", "verify": "diff want.txt try.txt"}, fault.VerifyFailed, "3 attempts", "< right")
		equal(t, []int{r.Verify.ExitCode, r.Verify.Attempts}, []int{1, 3})
		equal(t, r.Changed, []string{"try.txt"})
		equal(t, b.read("try.txt"), "kept")
	})
}

func TestRefusedVerifyFailsBeforeTheModelIsAsked(t *testing.T) {
	b := newBed(t)
	br := b.start("--allow", "go test", "--max-access", "full")
	for command, phrase := range map[string]string{"make test": "--allow", "go run .": "--allow", "go test ./... && rm -r .": "needs a shell", "go test -exec=sh": "not allowed"} {
		br.fails("gemini_task", args{"prompt": "x", "verify": command}, fault.Denied, "verify cannot run", phrase)
	}
	equal(t, len(b.API.Requests()), 0)
}

func TestVerifyAtFullTakesAnyCommand(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		br := b.start("--max-access", "full")
		r, _ := b.plays(br, "gemini_task", args{"access": "full", "verify": "echo formatted > a.txt && true"})
		equal(t, r.Verify.Attempts, 1)
		equal(t, r.Changed, []string{"a.txt"})
		br.ok("gemini_apply", undoOf(r))
		equal(t, b.exists("a.txt"), false)
	})
}
