package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"gemini-bridge/internal/fakeapi"
)

// wrappedRun is the result of a wrapper or an admin tool.
type wrappedRun struct {
	OK             bool
	ExitCode       int `json:"exit_code"`
	Stdout, Stderr string
}

// wrappedOK is ok for a tool that returns a wrappedRun.
func (br *bridge) wrappedOK(tool string, arguments args) (run wrappedRun) {
	br.t.Helper()
	must(br.t, json.Unmarshal([]byte(br.ok(tool, arguments).Text), &run))
	equal(br.t, run.OK && run.ExitCode == 0, true)
	return run
}

// wrappedFails is fails for a tool that returns a wrappedRun.
func (br *bridge) wrappedFails(tool string, arguments args, phrases ...string) (run wrappedRun) {
	br.t.Helper()
	r := br.call(tool, arguments)
	if json.Unmarshal([]byte(r.Text), &run) != nil || !r.Raw.IsError || run.OK || run.ExitCode == 0 {
		br.t.Fatalf("%s(%.200v): want a failed run, got: %.2000s", tool, arguments, r.Text)
	}
	contains(br.t, run.Stderr, phrases...)
	return run
}

func TestWrappersMapApprovalToAccess(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.API.Script(write("made.txt", "made"), fakeapi.Say("Done."))
		br := b.start("--toolsets", "core,wrappers")

		br.wrappedFails("gemini_prompt_plus", args{"prompt": "x", "yolo": true}, "denied", "--max-access full")
		br.wrappedFails("gemini_prompt_with_memory", args{"prompt": "x", "approval_mode": "yolo"}, "--max-access full")
		br.wrappedFails("gemini_prompt", args{"prompt": "x", "extra_args": []string{"--proxy=" + b.API.URL}}, "--max-access full")
		equal(t, len(b.Workers()), 0)

		contains(t, br.wrappedOK("gemini_prompt", args{"prompt": "x"}).Stderr, "denied: write")
		contains(t, br.wrappedOK("gemini_prompt_plus", args{"prompt": "x"}).Stderr, "denied: write")
		contains(t, br.wrappedOK("gemini_prompt_plus", args{"prompt": "x", "approval_mode": "default", "yolo": true}).Stderr, "denied: write")
		equal(t, b.exists("made.txt"), false)
		equal(t, br.wrappedOK("gemini_prompt_plus", args{"prompt": "x", "approval_mode": "auto_edit"}), wrappedRun{OK: true, Stdout: "Done.", Stderr: "changed: made.txt"})
		equal(t, b.read("made.txt"), "made")

		b.API.Handle(searchingModel)
		run := br.wrappedOK("gemini_search", args{"query": "x", "yolo": true, "include_dirs": []string{"."}})
		contains(t, run.Stdout, "the answer", "Page a (https://example.com/a)")
	})
}

func TestWrappersTakeOnlyKnownExtraArgs(t *testing.T) {
	b := newBed(t)
	br := b.start("--toolsets", "wrappers")
	for _, refused := range []string{"--yolo", "-y", "--approval-mode", "--sandbox", "--skip-trust", "--help", "stray", "--model"} {
		br.wrappedFails("gemini_prompt", args{"prompt": "x", "extra_args": []string{refused}}, "invalid", refused)
	}
	br.wrappedFails("gemini_prompt", args{"prompt": "x", "extra_args": []string{"-m", "--yolo"}}, "not a model name")
	br.wrappedFails("gemini_prompt", args{"prompt": "x", "extra_args": []string{"--proxy", "nowhere"}}, "not an address")
	br.wrappedFails("gemini_prompt", args{"prompt": "x", "extra_args": []string{"--include-directories=.,.."}}, "--root")
	equal(t, len(b.Workers()), 0)

	run := br.wrappedOK("gemini_prompt", args{"prompt": "--yolo", "model": "pro", "extra_args": []string{"-m", "flash-lite", "--debug", "--checkpointing"}})
	equal(t, run.Stdout, "echo: --yolo")
	contains(t, b.lastRequest().Model, "flash-lite")
	contains(t, run.Stderr, "session_id: ", "tokens: ", "no longer has a checkpointing option")
}

func TestWrappersSendMemoryFirstAndMarkCuts(t *testing.T) {
	b := newBed(t)
	b.write("rules.md", "Use tabs.")
	b.write("a.go", "package first")
	b.write(".env", "KEY=hunter2")
	b.Env["GEMINI_BRIDGE_MAX_OUT"] = "5"
	b.API.Script(fakeapi.Say("你好你好你好你好"))
	br := b.start("--toolsets", "wrappers")

	run := br.wrappedOK("gemini_prompt_with_memory", args{"prompt": "Review.", "memory_paths": []string{"@rules.md"}, "attachments": []string{"a.go"}})
	equal(t, run.Stdout, "你好你好你\n[cut: 3 more characters]")
	_, afterMemory, _ := strings.Cut(b.sentToModel(), "Use tabs.")
	contains(t, afterMemory, "package first", "Review.")
	br.wrappedFails("gemini_prompt_with_memory", args{"prompt": "x", "memory_paths": []string{".env"}}, "secret")

	b.API.Script(fakeapi.Say("half").Until(make(chan struct{})))
	equal(t, br.wrappedFails("gemini_prompt", args{"prompt": "x", "timeout_s": 0.5}, "timeout_s").ExitCode, 124)
}

func TestWrappersUseACallersProxyAtFullAccess(t *testing.T) {
	b := newBed(t)
	b.API.URL = strings.Replace(b.API.URL, "127.0.0.1", "localhost", 1) // That address is the toolbox's, so no proxy gets it.
	b.Env["GOOGLE_GEMINI_BASE_URL"] = b.API.URL
	proxy := newWebProxy(b, nil)
	br := b.start("--toolsets", "wrappers", "--max-access", "full")
	equal(t, br.wrappedOK("gemini_prompt", args{"prompt": "hi", "extra_args": []string{"--proxy", proxy.URL}}).Stdout, "echo: hi")
	equal(t, proxy.carriedAPI.Load(), true)
}
