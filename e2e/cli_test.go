package e2e

import (
	"testing"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
)

type cliStructure struct {
	SessionID     *string
	Response      string
	Models, Tools map[string]int
	Denied        []string
	Error         *fault.Error
}

func cliStructureOf(t *testing.T, r result) (structure cliStructure) {
	t.Helper()
	must(t, r.Decode(&structure))
	return structure
}

func TestCLIToolRunsAtMaxAccess(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.API.Script(
			write("made.txt", "made"),
			fakeapi.Call("run_shell_command", args{"command": "touch ran.txt"}),
			fakeapi.Say("All done."),
		)
		br := b.start("--toolsets", "cli", "--wait", "1ms")
		r := br.ok("cli", args{"prompt": "remember plums", "cwd": b.Project, "model": "flash"})
		first := cliStructureOf(t, r)
		equal(t, first.Response, "All done.")
		equal(t, first.Models, map[string]int{b.lastRequest().Model: usageOf(b.API.Requests()).Tokens()})
		equal(t, first.Tools["write_file"], 1)
		equal(t, len(first.Denied), 1)
		equal(t, r.Text, "All done.\ndenied:\n- "+first.Denied[0])
		equal(t, b.read("made.txt"), "made")
		equal(t, b.exists("ran.txt"), false)

		b.API.Handle(fakeapi.Echo)
		r = br.ok("cli", args{"prompt": "which fruit?", "cwd": b.Project, "sessionId": first.SessionID})
		equal(t, r.Text, "echo: which fruit?")
		equal(t, cliStructureOf(t, r).SessionID, first.SessionID)
		contains(t, string(b.lastRequest().Body), "remember plums")

		b.API.Script(fakeapi.DailyQuota())
		r = br.fails("cli", args{"prompt": "more", "cwd": b.Project, "sessionId": first.SessionID}, fault.Quota)
		equal(t, cliStructureOf(t, r).SessionID, first.SessionID)
	})
}

func TestCLIToolKeepsItsShapeWhenItFails(t *testing.T) {
	b := newBed(t)
	r := b.start("--toolsets", "cli").fails("cli", args{"prompt": "x", "cwd": b.Home}, fault.Denied, "--root")
	var structure args
	must(t, r.Decode(&structure))
	delete(structure, "error")
	equal(t, structure, args{"sessionId": nil, "response": "", "models": args{}, "tools": args{}})
}
