package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/testbed"
)

func TestPromptAnswers(t *testing.T) {
	b := newBed(t)
	b.write("notes.txt", "the sky is green")
	b.API.Script(fakeapi.Say("I will look.").AndCall("read_file", args{"file_path": "notes.txt"}), fakeapi.Say("It is ", "green."))
	br := b.start()
	equal(t, len(b.Workers()), 0)

	r := br.ok("gemini_prompt", args{"prompt": "What colour?", "model": "flash"})
	equal(t, r.Status, job.Done)
	equal(t, r.Response, "It is green.")
	equal(t, r.Tools, map[string]int{"read_file": 1})
	equal(t, r.Models, map[string]int{b.lastRequest().Model: 2 * fakeapi.TokensPerReply})
	contains(t, r.Text, "It is green.", "session_id: "+r.SessionID, "job_id: "+r.JobID)
	contains(t, b.lastRequest().Model, "flash")
	contains(t, b.lastRequest().ToolResults()[0], "the sky is green")
	equal(t, b.lastRequest().Key, testbed.Key)
	eventually(t, "progress about the file", func() bool { return strings.Contains(strings.Join(br.Progress(), "\n"), "read_file: notes.txt") })
}

func TestPromptArrivesAsTyped(t *testing.T) {
	b := newBed(t)
	b.write("a.txt", "attached")
	b.API.Script(fakeapi.Say("heard"))
	br := b.start()
	for _, prompt := range []string{
		"--yolo", "/init", "  \n/memory list", "$about", "?", "@a.txt stays a name", "!touch x",
		" \"quotes\" 'and' `more`\n\n你好，世界 \n", strings.Repeat("two hundred KB ", 14_000),
	} {
		for _, attachments := range [][]string{nil, {"a.txt"}} {
			br.ok("gemini_prompt", args{"prompt": prompt, "attachments": attachments})
			equal(t, b.lastRequest().Prompt(), prompt)
		}
	}
	equal(t, b.exists("GEMINI.md"), false)
}

func TestBadRequestsFailBeforeTheCLIStarts(t *testing.T) {
	b := newBed(t)
	b.write("file.txt", "")
	br := b.start()
	br.fails("gemini_prompt", args{"prompt": "x", "model": "--yolo"}, fault.Invalid, "not a model name")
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
	r := b.start().ok("gemini_prompt", args{
		"prompt": "hi", "cwd": nil, "model": nil, "session_id": nil, "include_dirs": nil,
		"attachments": `["a.txt"]`, "timeout_s": "60", "background": "false",
	})
	equal(t, r.Response, "echo: hi")
	contains(t, b.sentToModel(), "attached text")
}

func TestConversationResumesAfterRestart(t *testing.T) {
	b := newBed(t)
	b.write("sub/x", "")
	br := b.start()
	first := br.ok("gemini_prompt", args{"prompt": "/remember apples", "cwd": "sub", "model": "flash-lite"})
	br.ok("gemini_prompt", args{"prompt": "remember pears"})
	must(t, br.Close())

	br = b.start()
	again := br.ok("gemini_prompt", args{"prompt": "which fruit?", "session_id": first.SessionID})
	equal(t, again.Response, "echo: which fruit?")
	equal(t, again.SessionID, first.SessionID)
	contains(t, string(b.lastRequest().Body), `"text":"/remember apples"`)
	lacks(t, string(b.lastRequest().Body), "pears")
	contains(t, b.lastRequest().Model, "flash-lite")
	br.fails("gemini_prompt", args{"prompt": "x", "session_id": first.SessionID, "cwd": "."}, fault.Invalid, "belongs to")
}

func TestTwoServersTakeTurnsInOneConversation(t *testing.T) {
	b := newBed(t)
	one, two := b.start(), b.start()
	session := one.ok("gemini_prompt", args{"prompt": "alpha"}).SessionID
	two.ok("gemini_prompt", args{"prompt": "beta", "session_id": session})
	one.ok("gemini_prompt", args{"prompt": "gamma", "session_id": session})
	contains(t, string(b.lastRequest().Body), "echo: alpha", "echo: beta")
}

func TestHistorySurvivesTheCleanUpOfAStartingCLI(t *testing.T) {
	b := newBed(t)
	b.trust()
	// This hook holds the session at the point where its transcript has no prompt yet.
	b.settings(`"hooks": {"BeforeAgent": [{"hooks": [{"type": "command", "command": "touch ~/waiting; until [ -e ~/go ]; do sleep 0.05; done"}]}]}`)
	br := b.start()
	id := br.ok("gemini_prompt", args{"prompt": "remember apples", "background": true}).JobID
	eventually(t, "the hook", func() bool { return b.exists("~/waiting") })
	transcripts, err := filepath.Glob(b.path("~/.gemini/tmp/project/chats/*.jsonl"))
	must(t, err)

	other := b.start("--prewarm")
	eventually(t, "the clean-up", func() bool { return !slices.ContainsFunc(transcripts, b.exists) })
	b.write("~/go", "")
	other.ok("gemini_prompt", args{"prompt": "which fruit?", "session_id": br.awaitEnd(id).SessionID})
	contains(t, string(b.lastRequest().Body), "echo: remember apples")
}

func TestHistoryIsShelvedAndExpiresByTheUsersSetting(t *testing.T) {
	b := newBed(t)
	b.write("~/.gemini/settings.json", strings.Replace(testbed.Settings, `"general": {`, `"general": {"sessionRetention": {"maxAge": "1w"}, `, 1))
	br := b.start()
	old, recent := br.ok("gemini_prompt", args{"prompt": "old"}).SessionID, br.ok("gemini_prompt", args{"prompt": "recent"}).SessionID
	must(t, br.Close())
	transcripts := func(folder, session string) []string {
		found, _ := filepath.Glob(b.path("~/.gemini/tmp/project/chats/" + folder + "*" + session[:8] + ".jsonl"))
		return found
	}
	equal(t, transcripts("", old), nil)
	for session, days := range map[string]int{old: 8, recent: 6} {
		must(t, os.Chtimes(transcripts("gemini-bridge/", session)[0], time.Time{}, time.Now().AddDate(0, 0, -days)))
	}

	br = b.start()
	br.ok("gemini_prompt", args{"prompt": "again", "session_id": recent})
	contains(t, string(b.lastRequest().Body), "echo: recent")
	eventually(t, "the old history to go", func() bool { return transcripts("gemini-bridge/", old) == nil })
	br.fails("gemini_prompt", args{"prompt": "again", "session_id": old}, fault.Invalid, "no longer has")
}

func TestLongReplayAndFastStream(t *testing.T) {
	b := newBed(t)
	var reply fakeapi.Reply
	for i := range 1100 {
		reply.Parts = append(reply.Parts, fakeapi.Part{Thought: true, Text: fmt.Sprintf("**step %d** thinking", i)})
	}
	pieces := strings.SplitAfter(numbered(3000), "\n")
	reply.Parts = append(reply.Parts, fakeapi.Say(pieces[:3000]...).Parts...)
	b.API.Script(reply)
	br := b.start()
	first := br.ok("gemini_prompt", args{"prompt": "count"})
	equal(t, first.Response, numbered(3000))
	must(t, br.Close())

	b.API.Handle(fakeapi.Echo)
	equal(t, b.start().ok("gemini_prompt", args{"prompt": "and?", "session_id": first.SessionID}).Response, "echo: and?")
}

// numbered returns n lines that all differ, as the CLI stops a model that repeats itself.
func numbered(n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, "%d\n", i*7919)
	}
	return lines.String()
}

func TestConcurrentCallsShareOneWorker(t *testing.T) {
	b := newBed(t)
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
			if err != nil || r.Response != fmt.Sprint("echo: caller ", i) {
				t.Errorf("caller %d got %q, %v", i, r.Text, err)
			}
		})
	}
	calls.Wait()
	equal(t, len(b.Workers()), 1)
}

func TestCancellingTheCallStopsTheTurn(t *testing.T) {
	b := newBed(t)
	b.API.Script(fakeapi.Say("partial").Until(t.Context().Done()))
	br := b.start()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() { _, _ = br.Call(ctx, "gemini_prompt", args{"prompt": "slow"}) }()
	eventually(t, "the request", func() bool { return len(b.API.Requests()) == 1 })
	cancel()
	<-b.lastRequest().Gone
	eventually(t, "the job to end", func() bool { return strings.Contains(br.ok("gemini_job", nil).Text, `"cancelled"`) })
}

func TestIncludeDirs(t *testing.T) {
	b := newBed(t)
	b.write("app/main.go", "")
	b.write("lib/util.go", "shared helper")
	b.API.Script(fakeapi.Call("read_file", args{"file_path": b.path("lib/util.go")}), fakeapi.Say("done"))
	br := b.start()
	br.ok("gemini_prompt", args{"prompt": "read", "cwd": "app"})
	lacks(t, b.sentToModel(), "shared helper")
	br.ok("gemini_prompt", args{"prompt": "read", "cwd": "app", "include_dirs": []string{"../lib"}})
	contains(t, b.sentToModel(), "shared helper")
}

func TestBrokenStreamIsNotRepeated(t *testing.T) {
	b := newBed(t)
	b.API.Handle(func(*fakeapi.Request) fakeapi.Reply {
		if len(b.API.Requests()) == 1 {
			return fakeapi.Reply{Parts: fakeapi.Say("a false start").Parts, Cut: true}
		}
		return fakeapi.Say("the whole answer")
	})
	equal(t, b.start().ok("gemini_prompt", args{"prompt": "x"}).Response, "the whole answer")
}

func TestBrokenStreamIsNoAnswer(t *testing.T) {
	b := newBed(t)
	b.write("a.txt", "x")
	br := b.start()
	b.API.Script(fakeapi.Reply{Parts: fakeapi.Say("half an ans").Parts, Drop: true})
	equal(t, br.fails("gemini_prompt", args{"prompt": "x"}, fault.Unavailable).Response, "half an ans")

	// After a tool call, the CLI takes a stream that just stops for a whole one.
	b.API.Script(fakeapi.Call("read_file", args{"file_path": "a.txt"}), fakeapi.Reply{Parts: fakeapi.Say("half an ans").Parts, Cut: true})
	equal(t, br.fails("gemini_prompt", args{"prompt": "x"}, fault.Unavailable, "before the answer was complete").Response, "half an ans")
}

func TestWorksWithNoRoot(t *testing.T) {
	b := newBed(t)
	b.write("~/private-diary.txt", "")
	for _, dir := range []string{"/", b.Home} {
		cmd := b.Command(binary)
		cmd.Dir = dir
		br := b.launch(cmd)
		session := br.ok("gemini_prompt", args{"prompt": "hi"}).SessionID
		equal(t, br.ok("gemini_prompt", args{"prompt": "again", "session_id": session}).Response, "echo: again")
		br.fails("gemini_prompt", args{"prompt": "x", "attachments": "~/private-diary.txt"}, fault.Denied, "--root")
		br.fails("gemini_task", args{"prompt": "x"}, fault.Denied, "--root")
	}
	lacks(t, b.sentToModel(), "private-diary")
}

func TestStatus(t *testing.T) {
	b := newBed(t)
	br := b.start()
	r := br.ok("gemini_status", nil)
	contains(t, r.Text, `"gemini_version":"0.`, `"node_version":"v`, `"sign_in":"gemini-api-key"`, `"max_access":"edit"`, b.Project, "flash")
	lacks(t, r.Text, testbed.Key, `"error"`)
	equal(t, len(b.API.Requests()), 0)

	br.ok("gemini_prompt", args{"prompt": "hi", "model": "flash"})
	contains(t, br.ok("gemini_status", nil).Text, fmt.Sprintf(`"tokens_used":{%q:%d}`, b.lastRequest().Model, fakeapi.TokensPerReply))
}

func TestMistypedModelDoesNotStick(t *testing.T) {
	b := newBed(t)
	b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
		if r.Model == "typo" {
			return fakeapi.Fail(404, "NOT_FOUND", "models/typo is not found")
		}
		return fakeapi.Echo(r)
	})
	br := b.start()
	session := br.fails("gemini_prompt", args{"prompt": "one", "model": "typo"}, fault.Model).SessionID
	br.ok("gemini_prompt", args{"prompt": "two", "session_id": session})
}

func TestFolderMadeAnewGetsANewWorker(t *testing.T) {
	b := newBed(t)
	br := b.start()
	for _, text := range []string{"first checkout", "second checkout"} {
		must(t, os.RemoveAll(b.path("repo")))
		b.write("repo/a.txt", text)
		_, told := b.tries(br, "gemini_prompt", args{"cwd": "repo"}, "grep_search", args{"pattern": "checkout"})
		contains(t, told, text)
	}
}

func TestAnswerMayEndInANoteToSelf(t *testing.T) {
	b := newBed(t)
	b.API.Script(fakeapi.Say("The answer is 42.").AndCall("update_topic", args{"title": "Done", "strategic_intent": "Finish."}), fakeapi.Reply{})
	equal(t, b.start().ok("gemini_prompt", args{"prompt": "go"}).Response, "The answer is 42.")
}
