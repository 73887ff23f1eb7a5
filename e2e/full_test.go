package e2e

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"gemini-bridge/internal/changeset"
	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/testbed"
)

func TestCommandsNeedFull(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		br := b.start()
		br.fails("gemini_task", args{"prompt": "x", "access": "full"}, fault.Denied, "--max-access full")
		br.fails("gemini_task", args{"prompt": "x", "access": "yolo"}, fault.Invalid, `"edit" "full"`)
		equal(t, slices.Contains(b.start("--max-access", "read").toolNames(), "gemini_task"), false)

		br = b.start("--max-access", "full")
		touch := b.runs("touch made.txt")
		r, _ := b.tries(br, "gemini_task", nil, touch)
		contains(t, denied(r), ": touch made.txt (this call's access level")
		equal(t, b.exists("made.txt"), false)
		session := args{"session_id": r.SessionID}

		r, _ = b.tries(br, "gemini_task", joinArgs(session, args{"access": "full"}), touch)
		equal(t, r.Changed, []string{"made.txt"})

		// Back through gemini_prompt, the conversation is whole, and read-only again.
		r, _ = b.tries(br, "gemini_prompt", session, write("again.txt", "x"))
		equal(t, len(r.Denied), 1)
		equal(t, b.exists("again.txt"), false)
		equal(t, len(b.lastRequest().ToolResults()), 3)
	})
}

func TestWhatCommandsChangeCanBeUndone(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write(".gitignore", "build\n")
		b.write("tracked.txt", "committed\n")
		b.write("users.txt", "committed\n")
		b.commit()
		b.write("staged.txt", "staged\n")
		b.git("add", "staged.txt")
		b.write("old.txt", "the only copy\n")
		gitState := func() string { return b.read(".git/index") + b.git("for-each-ref") + b.git("stash", "list") }
		before := gitState()

		creates := write("new.txt", "another text\n")
		if b.engine == engine.CLI {
			creates.Parts[0].FunctionCall.Name = "write_file"
		}
		b.steps(does(creates), does(b.runs("rm old.txt; echo more >> tracked.txt; mkdir build; echo x > build/out; echo KEY=x > .env")), func(*fakeapi.Request) fakeapi.Reply {
			time.Sleep(2 * time.Second) // The user saves while the model thinks.
			b.write("users.txt", "saved between two commands\n")
			time.Sleep(2 * time.Second)
			return b.runs("true")
		}, does(fakeapi.Say("done")))
		br := b.start("--max-access", "full")
		r := br.ok("gemini_task", args{"prompt": "go", "access": "full"})
		equal(t, r.Changed, []string{"new.txt", "old.txt", "tracked.txt"})
		equal(t, r.Stat[1], changeset.Stat{Path: "old.txt", Status: "deleted", Removed: 1, ByCommand: true})
		contains(t, r.Note, "while a command ran")
		contains(t, r.Diff, "-the only copy", "+more", "+another text")

		br.ok("gemini_apply", undoOf(r))
		equal(t, b.read("old.txt")+b.read("tracked.txt")+b.read("users.txt"), "the only copy\ncommitted\nsaved between two commands\n")
		equal(t, b.exists("new.txt"), false)
		equal(t, gitState() == before, true)
	})
}

func TestCommandOutputAndPagesAreFiltered(t *testing.T) {
	b := newBedOn(t, engine.API)
	b.useWebSite()
	b.Env["NO_PROXY"] = "127.0.0.1"
	b.write("config.py", "TOKEN = '"+fakeToken+"'\n")
	r, told := b.plays(b.start("--max-access", "full"), "gemini_task", args{"access": "full"},
		b.runs("cat config.py; env; exit 3"), fakeapi.Call("fetch", args{"url": webSite + "/page"}), fakeapi.Call("fetch", args{"url": b.API.URL}))
	contains(t, told[0], "Exit code 3", "TOKEN = '[masked:")
	contains(t, told[1], "# Tides")
	contains(t, told[2], "not on the public internet")
	equal(t, r.Masked, []string{"stdout:1"})
	lacks(t, b.sentToModel(), fakeToken, testbed.Key)
}

func TestMaskIsNeverWrittenAtFull(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		original := "password = \"" + fakePassword + "\"\n"
		b.write("config.py", original)
		masked := func(r *fakeapi.Request) string {
			return regexp.MustCompile(`password = \\"\[masked:\w+\]`).FindString(string(r.Body))
		}
		b.steps(
			func(r *fakeapi.Request) fakeapi.Reply { return b.runs("echo '" + masked(r) + "' > config.py") },
			func(r *fakeapi.Request) fakeapi.Reply {
				return fakeapi.Call("write_file", args{"file_path": "config.py", "content": masked(r)})
			},
			does(fakeapi.Say("done")))
		r := b.start("--max-access", "full").ok("gemini_task", args{"prompt": "go", "access": "full", "attachments": "config.py"})
		equal(t, b.read("config.py"), original)
		equal(t, len(r.Denied), 2)
		contains(t, b.sentToModel(), "stands for a credential")
	})
}

func TestQuittingDuringACommandKeepsTheWayBack(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("notes.txt", "the only copy\n")
		b.API.Script(b.runs("echo replaced > notes.txt; sleep 100"))
		br := b.start("--max-access", "full")
		r := br.ok("gemini_task", args{"prompt": "go", "access": "full", "background": true})
		eventually(t, "the write", func() bool { return b.read("notes.txt") == "replaced\n" })
		must(t, br.Close())
		b.start().ok("gemini_apply", undoOf(r))
		equal(t, b.read("notes.txt"), "the only copy\n")
	})
}
