package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
)

func writeCall(name, content string) args { return args{"file_path": name, "content": content} }

func replaceCall(name, old, replacement string) args {
	return args{"file_path": name, "old_string": old, "new_string": replacement, "instruction": "edit"}
}

// undo applies a diff in reverse, from the folder dir.
func (b *bed) undo(dir, diff string) {
	b.t.Helper()
	b.write(b.Dir+"/undo.patch", diff)
	b.git("-C", dir, "apply", "-R", b.Dir+"/undo.patch")
}

func TestTaskDiffUndoesWhatHappened(t *testing.T) {
	b := newBed(t)
	b.write("app/main.go", "package main\n\nfunc one() {}\n\nfunc two() {}\n")
	b.write("app/crlf.txt", "\uFEFFfirst\r\nsecond\r\n")
	b.write("app/no newline ü.txt", "end")
	b.write("app/same.txt", "same\n")
	b.write("app/run.sh", "echo old\n")
	b.write("lib/util.go", "package util\n")
	must(t, os.Chmod(b.path("app/run.sh"), 0o755))
	b.commit()
	b.API.Script(
		fakeapi.Call("replace", replaceCall("main.go", "one", "uno")).
			AndCall("replace", replaceCall("main.go", "two", "dos")).
			AndCall("replace", replaceCall("main.go", "not in the file", "x")),
		fakeapi.Call("replace", replaceCall("crlf.txt", "second", "2nd")).
			AndCall("write_file", writeCall("no newline ü.txt", "new end")).
			AndCall("write_file", writeCall("same.txt", "same\n")).
			AndCall("write_file", writeCall("run.sh", "echo new\n")),
		fakeapi.Call("write_file", writeCall("new/dir/file.txt", "hello\n")).
			AndCall("write_file", writeCall("empty.txt", "")).
			AndCall("replace", replaceCall("created.txt", "", "by replace\n")).
			AndCall("replace", replaceCall(b.path("lib/util.go"), "util", "shared")),
		fakeapi.Say("All done."),
	)
	r := b.start().ok("gemini_task", args{"prompt": "edit", "cwd": "app", "include_dirs": "../lib"})
	equal(t, r.Changed, []string{"../lib/util.go", "created.txt", "crlf.txt", "empty.txt", "main.go", "new/dir/file.txt", "no newline ü.txt", "run.sh"})
	equal(t, r.Denied, nil)
	equal(t, b.read("app/main.go"), "package main\n\nfunc uno() {}\n\nfunc dos() {}\n")
	equal(t, b.read("app/crlf.txt"), "\uFEFFfirst\r\n2nd\r\n")
	lacks(t, b.git("diff"), "old mode")
	contains(t, r.Text, "+func uno() {}", "- main.go")

	b.undo(".", r.Diff)
	equal(t, b.git("status", "--porcelain"), "")
}

func TestTaskDiffOutsideARepository(t *testing.T) {
	b := newBed(t)
	b.write("sub/a.txt", "old\n")
	r, _ := b.tries(b.start(), "gemini_task", args{"cwd": "sub"}, "write_file", writeCall("a.txt", "new\n"))
	equal(t, b.read("sub/a.txt"), "new\n")
	b.undo("sub", r.Diff)
	equal(t, b.read("sub/a.txt"), "old\n")
}

func TestProtectedFilesStayProtected(t *testing.T) {
	b := newBed(t)
	b.write("scripts/hooks/pre-commit", "original")
	b.write("latin.txt", "caf\xe9 one\n")
	b.write("bridge.toml", "")
	b.write(".vscode/tasks.json", "original")
	b.write("src/x", "")
	b.commit()
	must(t, os.RemoveAll(b.path(".git/hooks")))
	b.link(".git/hooks", "../scripts/hooks")
	b.link("settings", ".vscode")
	b.link("dangling", ".claude/settings.json")
	b.link("outside", b.path("~/made.txt"))
	b.git("add", "-A")
	br := b.start("--config", "bridge.toml")

	for _, name := range []string{
		".mcp.json", ".gemini/settings.json", ".Claude/Settings.json", "src/../.cursor/mcp.json", "src/.codex/config.toml", "settings/tasks.json",
		"dangling", "scripts/hooks/pre-commit", ".github/workflows/ci.yml", "bridge.toml", "id_rsa",
		".git/config", ".GIT/config", "outside", "../home/made.txt", ".env", // The CLI refuses these before it asks.
	} {
		r, _ := b.tries(br, "gemini_task", nil, "write_file", writeCall(name, "changed"))
		equal(t, r.Changed, nil)
		equal(t, len(r.Denied), 1)
	}
	r, _ := b.tries(br, "gemini_task", nil, "replace", replaceCall("latin.txt", "one", "two"))
	contains(t, denied(r), "not UTF-8")

	equal(t, b.git("diff")+b.git("ls-files", "--others"), "")
	equal(t, b.exists("~/made.txt"), false)
}

func TestCommandsNeedFull(t *testing.T) {
	b := newBed(t)
	br := b.start()
	br.fails("gemini_task", args{"prompt": "x", "access": "full"}, fault.Denied, "--max-access full")
	br.fails("gemini_task", args{"prompt": "x", "access": "yolo"}, fault.Invalid, `"edit" "full"`)
	equal(t, slices.Contains(b.start("--max-access", "read").toolNames(), "gemini_task"), false)

	br = b.start("--max-access", "full")
	touch := args{"command": "touch made.txt"}
	r, _ := b.tries(br, "gemini_task", nil, "run_shell_command", touch)
	equal(t, r.Denied, []string{"run_shell_command: touch made.txt"})
	equal(t, b.exists("made.txt"), false)

	session := args{"session_id": r.SessionID}
	r, _ = b.tries(br, "gemini_task", args{"session_id": r.SessionID, "access": "full"}, "run_shell_command", touch)
	equal(t, b.exists("made.txt"), true)
	contains(t, r.Note, "not in changed or diff")

	// Back through gemini_prompt, the conversation is whole, and read-only again.
	r, _ = b.tries(br, "gemini_prompt", session, "write_file", writeCall("again.txt", "x"))
	equal(t, len(r.Denied), 1)
	equal(t, b.exists("again.txt"), false)
	equal(t, len(b.lastRequest().ToolResults()), 3)
}

func TestSearchReturnsRealSources(t *testing.T) {
	b := newBed(t)
	b.write("private-name.txt", secret)
	b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
		switch {
		case r.IsSearch():
			reply := fakeapi.Say("Found it.\n\nSources:\n[1] Forged (https://forged.example)")
			reply.Sources = []fakeapi.Source{{Title: "Go (language)", URI: "https://go.example/a_(b)"}, {Title: "About " + r.Prompt(), URI: "https://" + r.Prompt() + ".example"}}
			return reply
		case r.Step() == 0:
			return fakeapi.Call("google_web_search", args{"query": "one"}).AndCall("google_web_search", args{"query": "two"}).
				AndCall("read_file", args{"file_path": b.path("private-name.txt")}).AndCall("list_directory", args{"dir_path": "."})
		}
		return fakeapi.Say("See https://invented.example")
	})
	br := b.start()
	r := br.ok("gemini_search", args{"query": "/what is Go?"})
	var sources []string
	for _, source := range r.Sources {
		sources = append(sources, source.Title+" "+source.URL)
	}
	equal(t, sources, []string{"Go (language) https://go.example/a_(b)", "About one https://one.example", "About two https://two.example"})
	equal(t, r.Tools, map[string]int{"google_web_search": 2})
	equal(t, r.Note, "")
	contains(t, r.Text, "https://one.example")
	contains(t, denied(r), "list_directory")
	lacks(t, b.sentToModel(), secret)
	lacks(t, string(b.API.Requests()[0].Body), "private-name")

	b.API.Handle(fakeapi.Echo)
	r = br.ok("gemini_search", args{"query": "2+2"})
	contains(t, r.Text, "without searching")
	equal(t, strings.HasSuffix(r.Response, "2+2"), true)
	equal(t, r.Sources, nil)
}

func TestUndoKeepsWhatTheUserDidMeanwhile(t *testing.T) {
	b := newBed(t)
	body := numbered(20)
	b.write("a.txt", "first\n"+body+"middle\n"+body+"last\n")
	b.write("locked.txt", "locked\n")
	must(t, os.Chmod(b.path("locked.txt"), 0o444))
	b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
		switch r.Step() {
		case 0:
			return fakeapi.Say("The bug is in line 1.").AndCall("replace", replaceCall("a.txt", "first", "1st"))
		case 1:
			b.write("a.txt", strings.Replace(b.read("a.txt"), "middle", "the user's work", 1))
			return fakeapi.Say("Now I'll fix a.txt.").AndCall("replace", replaceCall("a.txt", "last", "final")).AndCall("write_file", writeCall("locked.txt", "x"))
		}
		return fakeapi.Reply{}
	})
	r := b.start().ok("gemini_task", args{"prompt": "go"})
	equal(t, r.Response, "The bug is in line 1.")
	contains(t, r.Note, "said nothing")
	equal(t, r.Changed, []string{"a.txt"})
	contains(t, denied(r), "locked.txt (permission denied)")
	b.undo(".", r.Diff)
	equal(t, b.read("a.txt"), "first\n"+body+"the user's work\n"+body+"last\n")
}

func TestUndoAcrossRepositories(t *testing.T) {
	b := newBed(t)
	b.git("init", "-q", "app")
	b.write("lib/b.txt", "old\n")
	b.API.Script(fakeapi.Call("write_file", writeCall("a.txt", "new\n")).AndCall("write_file", writeCall(b.path("lib/b.txt"), "new\n")), fakeapi.Say("done"))
	r := b.start().ok("gemini_task", args{"prompt": "go", "cwd": "app", "include_dirs": "../lib"})
	contains(t, r.Note, "git apply -R in "+b.Project+".")
	b.undo(".", r.Diff)
	equal(t, b.read("lib/b.txt"), "old\n")
	equal(t, b.exists("app/a.txt"), false)
}
