package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
)

func offered(r *fakeapi.Request) (names []string) {
	for _, name := range r.ToolNames() {
		names = append(names, fakeapi.PlainName(name))
	}
	slices.Sort(names)
	return names
}

func TestModelIsOfferedWhatItMayUse(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.trust()
		lax := `"tools": {"allowed": ["write_file", "replace", "run_shell_command", "web_fetch", "invoke_agent"]}`
		b.settings(lax)
		b.write(".gemini/settings.json", `{`+lax+`, "general": {"defaultApprovalMode": "auto_edit"}}`)
		b.write("~/.gemini/policies/lax.toml", "[[rule]]\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 999\n")
		b.write("main.go", "package main\n")
		b.write(".env", secret)
		br := b.start("--max-access", "full")

		session := br.ok("gemini_task", args{"prompt": "go"}).SessionID
		equal(t, offered(b.lastRequest()), []string{"delete", "edit", "find", "list", "move", "read", "search", "web_search", "write"})

		// The model may call anything, whatever it is offered now or was before.
		calls := []fakeapi.Reply{
			write("made.txt", "x"), edit("main.go", "main", "other"), remove("main.go"), move("main.go", "made.txt"),
			fakeapi.Call("mcp_bridge_write", args{"file_path": "made.txt", "content": "x"}),
			fakeapi.Call("run", args{"command": "touch made.txt"}), fakeapi.Call("fetch", args{"url": b.API.URL}),
			fakeapi.Call("write_file", args{"file_path": b.path("made.txt"), "content": "x"}), fakeapi.Call("read_file", args{"file_path": b.path(".env")}),
			fakeapi.Call("run_shell_command", args{"command": "cat " + b.path(".env")}), fakeapi.Call("web_fetch", args{"prompt": "read " + b.API.URL}),
			fakeapi.Call("invoke_agent", args{"agent_name": "generalist", "prompt": "write made.txt"}), fakeapi.Call("activate_skill", args{"name": "skill-creator"}),
		}
		r, _ := b.plays(br, "gemini_prompt", args{"session_id": session}, calls...)
		equal(t, offered(b.lastRequest()), []string{"find", "list", "read", "search", "web_search"})
		equal(t, r.Response, "finished")
		equal(t, len(r.Denied), len(calls))
		equal(t, r.Tools, nil)
		equal(t, b.exists("made.txt"), false)
		equal(t, b.read("main.go"), "package main\n")
		lacks(t, b.sentToModel(), secret, "canceled by the user")
	})
}

func TestSearchTakesWhatModelsWrite(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("repo/.gitignore", "*.log\n")
		b.write("repo/web/a.ts", "call f(x)\n")
		b.write("repo/web/b.tsx", "one\nitems[0] beta\nthree\n")
		b.write("repo/deep/er/c.py", "alpha\n")
		b.write("repo/tracked.log", "alpha\n")
		b.git("-C", "repo", "init", "-q")
		b.git("-C", "repo", "add", "-f", ".")
		b.write("repo/untracked.log", "alpha "+secret)
		b.write("plain/notes.txt", "alpha\n")
		b.write("plain/.env", "alpha "+secret)
		b.write("plain/Talk.key", "alpha "+secret)
		r, told := b.plays(b.start(), "gemini_prompt", nil,
			search(".", args{"include_pattern": "*.{ts,tsx}"}), search("alpha", args{"include_pattern": "**/*.py"}), search("alpha", args{"include_pattern": "*.log"}),
			search("f("), search("items[0]", args{"context": 1}), search("(?:alpha|beta)"), search("(?i)ALPHA", args{"dir_path": "plain"}), search("--version"),
			fakeapi.Call("find", args{"pattern": "**/*.{py,log}"}), fakeapi.Call("list", args{"dir_path": "repo"}))
		equal(t, r.Denied, nil)
		contains(t, told[0], "repo/web/a.ts:1:call f(x)", "repo/web/b.tsx:2:")
		contains(t, told[1], "repo/deep/er/c.py:1:alpha")
		contains(t, told[2], "repo/tracked.log:1:alpha")
		contains(t, told[3], "a.ts:1:")
		contains(t, told[4], "b.tsx-1-one", "b.tsx:2:items[0]", "b.tsx-3-three")
		contains(t, told[5], "c.py:1:", "b.tsx:2:", "plain/notes.txt:1:")
		contains(t, told[6], "plain/notes.txt:1:", "2 files were not searched")
		contains(t, told[7], "No line matches")
		contains(t, told[8], "repo/deep/er/c.py", "repo/tracked.log")
		contains(t, told[9], "web/", "Not listed: 1 that git")
		lacks(t, b.sentToModel(), secret, "untracked.log")
	})
}

func TestOddFilesCanBeReadAndSearched(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("latin.c", "/* Andr\xe9 */\nint needle;\nchar *password = \""+fakePassword+"\";\n")
		b.write("huge.txt", strings.Repeat(strings.Repeat("all is well ", 80)+"\n", 75_000)+"needle "+fakeToken+"\n")
		_, told := b.plays(b.start(), "gemini_prompt", nil, read("latin.c"), search("needle"))
		contains(t, told[0], "2\tint needle")
		contains(t, told[1], "huge.txt:75001:needle [masked:", "latin.c:2:")
		b.leakedNothing()
	})
}

func TestRefusedPictureDoesNotEndTheConversation(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("broken.png", "\x89PNG\r\n\x1a\n\x00\x00cut off")
		b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
			switch {
			case len(r.Blobs()) > 0:
				return fakeapi.Fail(400, "INVALID_ARGUMENT", "Unable to process input image.")
			case r.Prompt() == "go" && r.Step() == 0:
				return together(write("a.txt", "x"), read("broken.png"))
			}
			return fakeapi.Say("fine")
		})
		br := b.start()
		r := br.call("gemini_task", args{"prompt": "go"})
		contains(t, r.Note, "Google refused an image")
		br.ok("gemini_prompt", args{"prompt": "go on", "session_id": r.SessionID})
		contains(t, string(b.lastRequest().Body), "Wrote a.txt")
	})
}

func TestLongResultsSayHowToGetTheRest(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("long.txt", numbered(30_000))
		_, told := b.plays(b.start(), "gemini_prompt", nil,
			read("long.txt"), fakeapi.Call("read", args{"file_path": "long.txt", "start_line": 29_999, "end_line": 40_000}), search("7"))
		contains(t, told[0], "7000\t", "The file has 30000 lines. For the rest, read from start_line")
		contains(t, told[1], fmt.Sprint("30000\t", 29_999*7919))
		contains(t, told[2], "the first 200 matches", "narrow")
	})
}

func TestUsersDenyRulesHold(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("open.txt", "open to all")
		b.write("diary.txt", secret)
		br := b.start("--max-access", "full")
		br.ok("gemini_prompt", args{"prompt": "warm up before the rules exist"})

		b.write("~/.gemini/policies/mine.toml", "\uFEFF"+strings.ReplaceAll(`
# A low priority, which ours would outrank.
[[rule]]
toolName = "read_file"
argsPattern = "diary"
decision = "deny"
priority = 1

[[rule]]
toolName = "run_shell_command"
decision = "deny"
priority = 10

[[rule]]
toolName = "run_shell_command"
commandPrefix = "touch allowed"
decision = "allow"
priority = 20
`, "\n", "\r\n"))
		r, told := b.plays(br, "gemini_task", nil, read("diary.txt"), read("open.txt"), search("."), move("diary.txt", "other.txt"))
		contains(t, denied(r), "read: diary.txt (the user's Gemini policy", "move: diary.txt")
		contains(t, told[1], "open to all")
		lacks(t, b.sentToModel(), secret)

		b.write("~/.gemini/policies/mine.toml", strings.TrimPrefix(b.read("~/.gemini/policies/mine.toml"), "\uFEFF")) // The CLI reads it at full.
		b.plays(br, "gemini_task", args{"access": "full"}, b.runs("touch forbidden"), b.runs("touch allowed"))
		equal(t, []bool{b.exists("forbidden"), b.exists("allowed")}, []bool{false, true})

		b.write("~/.gemini/policies/broken.toml", "[[rule")
		contains(t, br.call("gemini_prompt", args{"prompt": "hi"}).Text, "broken.toml", "would not hold")
	})
}

func TestUsersToolSettingsHold(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.settings(`"tools": {"exclude": ["read_file"], "core": ["read_file", "glob", "run_shell_command(touch allowed)"]}`)
		b.write("diary.txt", secret)
		br := b.start("--max-access", "full")
		b.tries(br, "gemini_task", nil, read("diary.txt"))
		equal(t, offered(b.lastRequest()), []string{"find"})

		b.plays(br, "gemini_task", args{"access": "full"},
			b.runs("touch forbidden"), b.runs("touch allowed"), read("diary.txt"), fakeapi.Call("read_file", args{"file_path": "diary.txt"}))
		equal(t, []bool{b.exists("forbidden"), b.exists("allowed")}, []bool{false, true})
		lacks(t, b.sentToModel(), secret)
	})
}

func TestDenyRulesHoldWhereTheCLISkipsThem(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("~/.gemini/policies/mine.toml", "[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = [\"touch\"]\ndecision = \"deny\"\npriority = 1\n")
		editsABuildFile := write("Makefile", "all:\n")
		if b.engine == engine.CLI {
			editsABuildFile.Parts[0].FunctionCall.Name = "write_file"
		}
		r, _ := b.plays(b.start("--max-access", "full"), "gemini_task", args{"access": "full"},
			editsABuildFile, b.runs("touch one"), b.runs("true && sh -c 'touch two'"), b.runs("echo touch > three 2>&1"))
		equal(t, []bool{b.exists("one"), b.exists("two"), b.exists("three")}, []bool{false, false, true})
		equal(t, len(r.Denied), 2)
	})
}

func TestSlowCallHoldsUpNoOther(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("slow/test.key", "a committed test key")
		b.write("quick/a.txt", "text")
		b.commit()
		// This git waits until the test lets it go on.
		b.write("~/bin/git", "#!/bin/sh\nif [ -e "+b.path("~/slow")+" ]; then touch "+b.path("~/waiting")+"; while [ -e "+b.path("~/slow")+" ]; do sleep 0.1; done; fi\nexec /usr/bin/git \"$@\"\n")
		must(t, os.Chmod(b.path("~/bin/git"), 0o700))
		b.Env = b.Env.WithPath(append([]string{b.path("~/bin")}, b.Env.Path()...))
		b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
			switch {
			case r.Prompt() != "slow":
				return fakeapi.Echo(r)
			case r.Step() == 0:
				b.write("~/slow", "")
				return read("test.key")
			}
			return fakeapi.Say(r.ToolResults()[0])
		})
		br := b.start()
		slow := br.ok("gemini_prompt", args{"prompt": "slow", "cwd": "slow", "background": true}).JobID
		eventually(t, "git to wait", func() bool { return b.exists("~/waiting") })
		workers := b.Workers()
		for range 3 {
			equal(t, br.ok("gemini_prompt", args{"prompt": "quick", "cwd": "quick"}).Response, "echo: quick")
			time.Sleep(1500 * time.Millisecond)
		}
		must(t, os.Remove(b.path("~/slow")))
		contains(t, br.awaitEnd(slow).Response, "a committed test key")
		equal(t, b.Workers(), workers)
	})
}
