package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/testbed"
)

func TestConversationResumesAfterRestart(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("sub/x", "in the file")
		br := b.start()
		first, _ := b.tries(br, "gemini_prompt", args{"prompt": "/remember apples", "cwd": "sub", "model": "flash-lite"}, read("x"))
		b.API.Handle(fakeapi.Echo)
		br.ok("gemini_prompt", args{"prompt": "remember pears"})
		must(t, br.Close())

		// A conversation keeps its engine, whatever a later server would choose.
		b.UseEngine(testbed.Engines[1-slices.Index(testbed.Engines, b.engine)])
		br = b.start()
		again := br.ok("gemini_prompt", args{"prompt": "which fruit?", "session_id": first.SessionID})
		equal(t, []string{again.Response, again.SessionID, string(again.Engine)}, []string{"echo: which fruit?", first.SessionID, string(b.engine)})
		contains(t, string(b.lastRequest().Body), `"text":"/remember apples"`, "in the file", "finished")
		lacks(t, string(b.lastRequest().Body), "pears")
		contains(t, b.lastRequest().Model, "flash-lite")
		br.fails("gemini_prompt", args{"prompt": "x", "session_id": first.SessionID, "cwd": "."}, fault.Invalid, "belongs to")
	})
}

func TestTwoServersTakeTurnsInOneConversation(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		one, two := b.start("--wait", "300ms"), b.start("--wait", "300ms")
		session := one.awaitEnd(one.ok("gemini_prompt", args{"prompt": "alpha"}).JobID).SessionID
		release := make(chan struct{})
		b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply { return fakeapi.Echo(r).Until(release) })
		beta := two.ok("gemini_prompt", args{"prompt": "beta", "session_id": session}).JobID
		two.awaitText(beta)
		gamma := one.ok("gemini_prompt", args{"prompt": "gamma", "session_id": session}).JobID
		eventually(t, "word of the wait", func() bool {
			one.ok("gemini_job", args{"job_id": gamma})
			return strings.Contains(strings.Join(one.Progress(), "\n"), "previous turn")
		})
		close(release)
		equal(t, one.awaitEnd(gamma).Response, "echo: gamma")
		two.awaitEnd(two.ok("gemini_prompt", args{"prompt": "delta", "session_id": session}).JobID)
		equal(t, regexp.MustCompile(`echo: \w+`).FindAllString(string(b.lastRequest().Body), -1), []string{"echo: alpha", "echo: beta", "echo: gamma"})
	})
}

func TestInterruptedTurnIsThereToContinue(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("spec.txt", "the attached spec")
		for _, ending := range []job.Status{job.Cancelled, job.Failed, job.Interrupted} {
			br := b.start("--wait", "300ms")
			br.awaitEnd(br.ok("gemini_search", args{"query": "warm up"}).JobID)
			one, two := string(ending)+"-1.txt", string(ending)+"-2.txt"
			b.API.Script(write(one, "first edit"), write(two, "second edit"), b.hangs("so far"))
			task := args{"prompt": "the long task", "attachments": "spec.txt", "background": true}
			if ending == job.Failed {
				task["timeout_s"] = 10
			}
			id := br.ok("gemini_task", task).JobID
			br.awaitText(id)
			switch ending {
			case job.Cancelled:
				br.ok("gemini_cancel", args{"job_id": id})
			case job.Interrupted:
				other := b.start("--wait", "300ms")
				other.awaitText(id) // The text is stored.
				must(t, br.Cmd.Process.Kill())
				br = other
			}
			r := br.awaitEnd(id)
			equal(t, []string{string(r.Status), r.Response}, []string{string(ending), "so far"})
			equal(t, r.Changed, []string{one, two})
			contains(t, r.Diff, "+first edit", "+second edit")

			b.API.Handle(fakeapi.Echo)
			equal(t, br.awaitEnd(br.ok("gemini_task", args{"prompt": "continue", "session_id": r.SessionID}).JobID).Response, "echo: continue")
			contains(t, string(b.lastRequest().Body), "the long task", "the attached spec", "first edit", "Wrote "+one, "Wrote "+two, "interrupted")
			must(t, br.Close())
		}
	})
}

func TestAttachmentsSurviveAFollowUp(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("GEMINI.md", "STANDING-RULE")
		for i := range 30 {
			b.write(fmt.Sprintf("src/%d.txt", i), fmt.Sprintf("FILE-%d.\n", i)+numbered(11_000))
		}
		b.API.Script(fakeapi.Say("read"))
		br := b.start()
		first := br.ok("gemini_prompt", args{"prompt": "read these", "attachments": "src"})
		second := br.ok("gemini_prompt", args{"prompt": "and now?", "attachments": "src", "session_id": first.SessionID})
		equal(t, second.Note, "")

		requests := b.API.Requests()
		equal(t, len(requests), 2)
		equal(t, len(requests[0].Body) > 3_000_000, true)
		equal(t, requests[1].System, requests[0].System)
		equal(t, requests[1].Tools, requests[0].Tools)
		equal(t, requests[1].Contents[0], requests[0].Contents[0])
		body := string(requests[1].Body)
		equal(t, []int{strings.Count(body, "FILE-29."), strings.Count(body, "STANDING-RULE")}, []int{1, 1})
	})
}

func TestPictureStaysThroughALongTask(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		screenshot := fakeapi.PNG(fakeapi.Skyline(1200, 900, 1))
		b.write("screenshot.png", string(screenshot))
		var calls []fakeapi.Reply
		for i := range 12 {
			b.write(fmt.Sprint(i, ".txt"), numbered(5000+i))
			calls = append(calls, read(fmt.Sprint(i, ".txt")))
		}
		br := b.start()
		r, _ := b.plays(br, "gemini_prompt", args{"attachments": "screenshot.png"}, calls...)
		b.plays(br, "gemini_prompt", args{"session_id": r.SessionID}, calls[:5]...)
		for i, request := range b.API.Requests() {
			if !slices.ContainsFunc(request.Blobs(), func(blob fakeapi.Blob) bool { return bytes.Equal(blob.Data, screenshot) }) {
				t.Errorf("request %d lacks the picture", i+1)
			}
		}
		// Old tool output either stays, or the result says that it went.
		if first := b.API.Requests()[12].ToolResults()[0]; len(first) < len(numbered(5000)) {
			contains(t, r.Note, "older tool calls")
		}
	})
}

func TestHistoryHasTheSameShapeOnBothEngines(t *testing.T) {
	b := newBed(t)
	b.write("a.txt", "text")
	b.write("dot.png", string(fakeapi.PNG(fakeapi.Skyline(8, 8, 1))))
	shapes := map[engine.Name][]string{}
	for _, name := range testbed.Engines {
		b.UseEngine(name)
		br := b.start()
		b.API.Script(together(fakeapi.Say("Looking."), read("a.txt"), search("text")), read("dot.png"), fakeapi.Say("It says ", "text."))
		session := br.ok("gemini_prompt", args{"prompt": "one"}).SessionID
		b.API.Script(read("missing.txt"), fakeapi.Say("It is gone."))
		br.ok("gemini_prompt", args{"prompt": "two", "session_id": session})
		for _, content := range b.lastRequest().Contents {
			shapes[name] = append(shapes[name], shapeOf(content))
		}
	}
	equal(t, shapes[engine.API], shapes[engine.CLI])
	equal(t, shapes[engine.API][1], "model: text, signed call read, call search")
}

// shapeOf names the parts of a message. Text in a row counts as one part.
func shapeOf(content fakeapi.Content) string {
	var kinds []string
	for _, part := range content.Parts {
		kind := "text"
		switch {
		case part.FunctionCall != nil:
			kind = map[bool]string{true: "signed "}[part.Signature != ""] + "call " + fakeapi.PlainName(part.FunctionCall.Name)
		case part.FunctionResponse != nil:
			kind = fmt.Sprint("result ", fakeapi.PlainName(part.FunctionResponse.Name), " with ", len(part.FunctionResponse.Parts), " files")
		case part.Thought:
			kind = "thought"
		case part.InlineData != nil:
			kind = "file"
		}
		kinds = append(kinds, kind)
	}
	return content.Role + ": " + strings.Join(slices.Compact(kinds), ", ")
}

func TestLongReplayAndFastStream(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		var reply fakeapi.Reply
		for i := range 1100 {
			reply.Parts = append(reply.Parts, fakeapi.Part{Thought: true, Text: fmt.Sprintf("**step %d** thinking", i)})
		}
		b.API.Script(together(reply, fakeapi.Say(strings.SplitAfter(numbered(3000), "\n")[:3000]...)))
		br := b.start()
		first := br.ok("gemini_prompt", args{"prompt": "count"})
		equal(t, first.Response, numbered(3000))
		must(t, br.Close())

		b.API.Handle(fakeapi.Echo)
		equal(t, b.start().ok("gemini_prompt", args{"prompt": "and?", "session_id": first.SessionID}).Response, "echo: and?")
	})
}

func TestRefusedMessageDoesNotStick(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("bad.txt", "UNACCEPTABLE")
		b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
			switch {
			case r.Model == "typo":
				return fakeapi.Fail(404, "NOT_FOUND", "models/typo is not found")
			case bytes.Contains(r.Body, []byte("UNACCEPTABLE")):
				return fakeapi.Fail(400, "INVALID_ARGUMENT", "The document has no pages.")
			}
			return fakeapi.Echo(r)
		})
		br := b.start()
		session := br.fails("gemini_prompt", args{"prompt": "one", "model": "typo"}, fault.Model).SessionID
		br.ok("gemini_prompt", args{"prompt": "two", "session_id": session})
		br.fails("gemini_prompt", args{"prompt": "three", "attachments": "bad.txt", "session_id": session}, fault.Invalid, "no pages")
		br.ok("gemini_prompt", args{"prompt": "four", "session_id": session})
		contains(t, string(b.lastRequest().Body), `"one"`, "echo: two")
	})
}

func TestConversationsArePrivateAndExpireByTheUsersSetting(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("~/.gemini/settings.json", strings.Replace(testbed.Settings, `"general": {`, `"general": {"sessionRetention": {"maxAge": "1w"}, `, 1))
		br := b.start()
		old, recent := br.ok("gemini_prompt", args{"prompt": "old words"}).SessionID, br.ok("gemini_prompt", args{"prompt": "recent words"}).SessionID
		must(t, br.Close())
		for _, file := range b.filesHolding("old words") {
			info, err := os.Stat(file)
			must(t, err)
			equal(t, fmt.Sprint(file, info.Mode().Perm()), file+"-rw-------")
		}

		files := func(session string) []string {
			found, _ := filepath.Glob(b.path(stateDir + "/conversations/" + session + "*"))
			return found
		}
		for session, days := range map[string]int{old: 8, recent: 6} {
			for _, file := range files(session) {
				must(t, os.Chtimes(file, time.Time{}, time.Now().AddDate(0, 0, -days)))
			}
		}
		br = b.start()
		br.ok("gemini_prompt", args{"prompt": "again", "session_id": recent})
		contains(t, string(b.lastRequest().Body), "echo: recent")
		eventually(t, "the old conversation to go", func() bool { return files(old) == nil })
		br.fails("gemini_prompt", args{"prompt": "again", "session_id": old}, fault.Invalid, "expired")
	})
}

// filesHolding returns the files in the home folder that hold text.
func (b *bed) filesHolding(text string) (files []string) {
	b.t.Helper()
	must(b.t, filepath.WalkDir(b.Home, func(path string, _ fs.DirEntry, _ error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(text)) {
			files = append(files, path)
		}
		return nil
	}))
	return files
}

func TestOldToolOutputIsDroppedOpenlyNearTheWindowsEnd(t *testing.T) {
	b := newBedOn(t, engine.API)
	b.write("~/.config/gemini-bridge/config.toml", "[models.\"small-1.0\"]\naliases = ['small']\nwindow = 60_000\n")
	var calls []fakeapi.Reply
	for i := range 6 {
		b.write(fmt.Sprint(i, ".txt"), fmt.Sprintf("FILE-%d.\n", i)+numbered(4000))
		calls = append(calls, read(fmt.Sprint(i, ".txt")))
	}
	br := b.start("--model", "small")
	r, told := b.plays(br, "gemini_prompt", args{"prompt": "the request"}, calls...)
	contains(t, r.Note, "oldest tool output was dropped")
	contains(t, told[0], "dropped to make room")
	contains(t, told[5], "FILE-5.")
	equal(t, []string{b.lastRequest().Prompt(), b.lastRequest().Model}, []string{"the request", "small-1.0"})
	equal(t, r.Usage.USD, 0) // Its price is unknown.

	b.write("book.txt", numbered(40_000))
	br.fails("gemini_prompt", args{"prompt": "x", "attachments": "book.txt", "session_id": r.SessionID}, fault.TooLarge, "context window", "book.txt")
	b.API.Handle(fakeapi.Echo)
	br.ok("gemini_prompt", args{"prompt": "a smaller request", "session_id": r.SessionID})
}
