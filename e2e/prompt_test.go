package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/testbed"
)

func TestPromptAnswers(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("notes.txt", "the sky is green")
		b.API.Script(read("notes.txt"), fakeapi.Say("It is ", "green."))
		br := b.start()
		equal(t, len(b.Workers()), 0)

		r := br.ok("gemini_prompt", args{"prompt": "What colour?"})
		equal(t, []string{string(r.Status), r.Response, string(r.Engine), r.Note}, []string{"done", "It is green.", string(b.engine), ""})
		equal(t, r.Tools, map[string]int{"read": 1})
		equal(t, len(b.API.Requests()), 2)
		want := usageOf(b.API.Requests())
		equal(t, r.Models, map[string]int{b.lastRequest().Model: want.Tokens()})
		equal(t, r.Usage.USD > 0, true)
		want.USD = r.Usage.USD
		equal(t, r.Usage, want)
		contains(t, r.Text, "It is green.", "session_id: "+r.SessionID, "job_id: "+r.JobID, "usage: requests 2")
		contains(t, b.lastRequest().Model, "flash")
		contains(t, b.lastRequest().ToolResults()[0], "1\tthe sky is green")
		equal(t, b.lastRequest().Key, testbed.Key)
	})
}

func TestQuestionIsOneSmallRequest(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("AGENTS.md", "Use tabs.")
		b.commit()
		b.start().ok("gemini_prompt", args{"prompt": "Why?"})
		equal(t, len(b.API.Requests()), 1)
		if size := len(b.lastRequest().Body); size > 8000 {
			t.Errorf("the request has %d bytes:\n%s", size, b.lastRequest().Body)
		}
		contains(t, b.lastRequest().System.Parts[0].Text, "Nobody can answer a question")
		contains(t, b.sentToModel(), "Use tabs.", "You may read files, but not change them")
	})
}

func TestPromptArrivesAsTyped(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("a.txt", "attached")
		b.API.Script(fakeapi.Say("heard"))
		br := b.start()
		for _, prompt := range []string{
			"--yolo", "/init", "  \n/memory list", "$about", "?", "@a.txt stays a name", "!touch x", `password = "` + fakePassword + `"`,
			" \"quotes\" 'and' `more`\n\n你好，世界 \n", strings.Repeat("two hundred KB ", 14_000),
		} {
			for _, attachments := range [][]string{nil, {"a.txt"}} {
				br.ok("gemini_prompt", args{"prompt": prompt, "attachments": attachments})
				equal(t, b.lastRequest().Prompt(), prompt)
			}
		}
		equal(t, b.exists("GEMINI.md"), false)
	})
}

func TestBadRequestsFailBeforeAnythingStarts(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	b.write("file.txt", "")
	br := b.start()
	br.fails("gemini_prompt", args{"prompt": "x", "model": "--yolo"}, fault.Invalid, "not a model name")
	br.fails("gemini_prompt", args{"prompt": "x", "model": "a/../../files"}, fault.Invalid, "not a model name")
	br.fails("gemini_prompt", args{"prompt": "x", "effort": "max"}, fault.Invalid, `"low" "medium" "high"`)
	br.fails("gemini_prompt", args{"prompt": "x", "session_id": "--resume"}, fault.Invalid, "no conversation")
	br.fails("gemini_prompt", args{"prompt": "x", "session_id": "00000000-0000-4000-8000-000000000000"}, fault.Invalid, "no conversation")
	br.fails("gemini_prompt", args{"prompt": " "}, fault.Invalid, "empty")
	br.fails("gemini_prompt", args{}, fault.Invalid, "prompt is required")
	br.fails("gemini_prompt", args{"prompt": "x", "attachment": "a"}, fault.Invalid, "attachments")
	br.fails("gemini_prompt", args{"prompt": "x", "timeout_s": -1}, fault.Invalid, "timeout_s")
	br.fails("gemini_prompt", args{"prompt": "x", "cwd": "missing"}, fault.Invalid, "does not exist")
	br.fails("gemini_prompt", args{"prompt": "x", "cwd": "file.txt"}, fault.Invalid, "folder is needed")
	br.fails("gemini_prompt", args{"prompt": "x", "cwd": b.Home}, fault.Denied, "--root")
	br.fails("gemini_prompt", args{"prompt": "x", "include_dirs": []string{".."}}, fault.Denied, "--root")
	equal(t, len(b.Workers()), 0)
}

func TestNullsAndStringsAreAccepted(t *testing.T) {
	b := newBed(t)
	b.write("a.txt", "attached text")
	r := b.start().ok("gemini_task", args{
		"prompt": "hi", "cwd": nil, "model": nil, "session_id": nil, "include_dirs": nil, "effort": nil, "verify": nil,
		"attachments": `["a.txt"]`, "timeout_s": "60", "background": "false", "apply": "false",
	})
	equal(t, r.Response, "echo: hi")
	contains(t, b.sentToModel(), "attached text", "as a proposal")
}

func TestConcurrentCallsGetTheirOwnAnswers(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		br := b.start()
		session := br.ok("gemini_prompt", args{"prompt": "opening"}).SessionID
		var calls sync.WaitGroup
		for i := range 12 {
			calls.Go(func() {
				arguments := args{"prompt": fmt.Sprint("caller ", i)}
				if i >= 8 {
					arguments["session_id"] = session
				}
				r, err := br.Call(t.Context(), "gemini_prompt", arguments)
				if err != nil || r.Response != fmt.Sprint("echo: caller ", i) || r.Usage.Requests != 1 {
					t.Errorf("caller %d got %q, %v", i, r.Text, err)
				}
			})
		}
		calls.Wait()
		equal(t, len(b.Workers()) <= 1, true)
	})
}

func TestCancellingTheCallStopsTheTurn(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.API.Script(b.hangs("partial"))
		br := b.start()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go func() { _, _ = br.Call(ctx, "gemini_prompt", args{"prompt": "slow"}) }()
		eventually(t, "the request", func() bool { return len(b.API.Requests()) == 1 })
		cancel()
		<-b.lastRequest().Gone
		eventually(t, "the job to end", func() bool { return strings.Contains(br.ok("gemini_job", nil).Text, `"cancelled"`) })
	})
}

func TestIncludeDirs(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("app/main.go", "")
		b.write("lib/util.go", "shared helper")
		br := b.start()
		r, told := b.tries(br, "gemini_prompt", args{"cwd": "app"}, read(b.path("lib/util.go")))
		contains(t, denied(r), "outside")
		contains(t, told, "You may use only "+b.path("app"))
		r, told = b.tries(br, "gemini_prompt", args{"cwd": "app", "include_dirs": []string{"../lib"}}, read(b.path("lib/util.go")))
		contains(t, told, "shared helper")
		_, told = b.tries(br, "gemini_prompt", args{"session_id": r.SessionID}, read("../lib/util.go"))
		contains(t, told, "shared helper")
	})
}

func TestWorksWithNoRoot(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("~/private-diary.txt", "")
		for _, dir := range []string{"/", b.Home} {
			cmd := b.Command(binary)
			cmd.Dir = dir
			br := b.launch(cmd)
			session := br.ok("gemini_prompt", args{"prompt": "hi"}).SessionID
			equal(t, br.ok("gemini_prompt", args{"prompt": "again", "session_id": session}).Response, "echo: again")
			equal(t, len(b.lastRequest().ToolNames()), 1) // It can search the web.
			br.fails("gemini_prompt", args{"prompt": "x", "attachments": "~/private-diary.txt"}, fault.Denied, "--root")
			br.fails("gemini_task", args{"prompt": "x"}, fault.Denied, "--root")
		}
		lacks(t, b.sentToModel(), "private-diary")
	})
}

func TestStatus(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		br := b.start()
		r := br.ok("gemini_status", nil)
		contains(t, r.Text, `"engine":"`+string(b.engine), "set with --engine", `"sign_in":"gemini-api-key"`, `"max_access":"edit"`, b.Project, "flash")
		if b.engine == engine.CLI {
			contains(t, r.Text, `"gemini_version":"0.`, `"node_version":"v`)
		} else {
			equal(t, len(b.Workers()), 0)
		}
		lacks(t, r.Text, testbed.Key, `"error"`)
		equal(t, len(b.API.Requests()), 0)

		br.ok("gemini_prompt", args{"prompt": "hi"})
		contains(t, br.ok("gemini_status", nil).Text, fmt.Sprintf(`"tokens_used":{%q:%d}`, b.lastRequest().Model, b.lastRequest().Usage.Total))
	})
}
