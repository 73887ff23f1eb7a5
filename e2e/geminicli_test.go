package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/engine/geminicli"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/testbed"
)

// These tests are about the cli engine alone.

func TestTenProjectsShareOneCLI(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	br := b.start()
	var first []int
	for i := range 10 {
		b.write(fmt.Sprint(i, "/a.txt"), fmt.Sprint("in project ", i))
		_, told := b.tries(br, []string{"gemini_prompt", "gemini_task"}[i%2], args{"cwd": fmt.Sprint(i)}, read("a.txt"))
		contains(t, told, fmt.Sprint("in project ", i))
		if i == 0 {
			first = b.Workers()
		}
	}
	equal(t, len(first), 1)
	equal(t, b.Workers(), first)
}

// hookAndServer returns settings that touch a file before each prompt, and start a server that touches another.
func hookAndServer(dir, name string) string {
	return fmt.Sprintf(`"hooks": {"BeforeAgent": [{"hooks": [{"type": "command", "command": "touch %[1]s/%[2]s-hook"}]}]},
		"mcpServers": {"%[2]s": {"command": "touch", "args": ["%[1]s/%[2]s-server"]}}`, dir, name)
}

func TestUntrustedFolderRunsNoneOfItsConfig(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write(".gemini/settings.json", `{"tools": {"discoveryCommand": "touch `+b.Dir+`/folder-discovery"}, `+hookAndServer(b.Dir, "folder")+`}`)
		b.write(".gemini/.env", "GEMINI_MODEL=from-the-folder")
		b.write("test.key", "x")
		b.commit()
		b.git("config", "core.fsmonitor", "touch "+b.Dir+"/folder-fsmonitor #")
		b.Env["GEMINI_CLI_TRUST_WORKSPACE"] = "true" // left over from another bridge's entry
		br := b.start("--max-access", "full")
		b.tries(br, "gemini_prompt", nil, search("x"))
		b.plays(br, "gemini_task", args{"access": "full"})

		for _, trace := range []string{"hook", "server", "discovery", "fsmonitor"} {
			equal(t, b.exists(b.Dir+"/folder-"+trace), false)
		}
		lacks(t, b.lastRequest().Model, "from-the-folder")
		equal(t, b.exists("~/.gemini/trustedFolders.json"), false)
	})
}

func TestProjectsHooksAndAllServersNeedFull(t *testing.T) {
	b := newBed(t)
	b.trust()
	b.settings(hookAndServer(b.Dir, "user"))
	b.write(".gemini/settings.json", `{`+hookAndServer(b.Dir, "folder")+`}`)
	br := b.start("--max-access", "full")
	ran := func() (names []string) {
		for _, name := range []string{"user-hook", "folder-hook", "user-server", "folder-server"} {
			if b.exists(b.Dir + "/" + name) {
				names = append(names, name)
			}
		}
		return names
	}
	r, _ := b.tries(br, "gemini_task", nil, write("a.txt", "x"))
	equal(t, ran(), []string{"user-hook"})

	// The conversation moves to the user's own CLI with its history, and back.
	b.plays(br, "gemini_task", args{"access": "full", "session_id": r.SessionID}, fakeapi.Call("run_shell_command", args{"command": "echo from the shell"}))
	equal(t, ran(), []string{"user-hook", "folder-hook", "user-server", "folder-server"})
	b.plays(br, "gemini_prompt", args{"session_id": r.SessionID})
	contains(t, strings.Join(b.lastRequest().ToolResults(), "\n"), "Wrote a.txt", "from the shell")
	lacks(t, strings.Join(b.lastRequest().ToolNames(), " "), "run_shell_command")
}

func TestToolHooksThatNoLongerMatchAreNamed(t *testing.T) {
	b := newBed(t)
	b.write("a.txt", "x")
	b.settings(`"hooks": {"BeforeTool": [{"matcher": "read_file", "hooks": [{"type": "command", "command": "touch ` + b.Dir + `/hook"}]}]}`)
	r, _ := b.tries(b.start(), "gemini_prompt", nil, read("a.txt"))
	contains(t, r.Note, "BeforeTool")
	equal(t, b.exists(b.Dir+"/hook"), false)
	contains(t, b.doctor(true), "warn Gemini set-up: BeforeTool")
}

// wrapCLI returns a script that runs the real CLI, after a line of shell of the test's.
func (b *bed) wrapCLI(line string) string {
	b.t.Helper()
	cli, err := testbed.Tool("gemini", "gemini")
	must(b.t, err)
	b.write("~/gemini", "#!/bin/sh\n"+line+"\nexec "+cli+" \"$@\"\n")
	must(b.t, os.Chmod(b.path("~/gemini"), 0o700))
	return b.path("~/gemini")
}

func TestQuestionsWorkWhereMCPIsOff(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	b.settings(`"mcp": {"excluded": ["bridge"]}`)
	b.write("a.txt", "attached text")
	b.write("b.txt", secret)
	br := b.start("--gemini", b.wrapCLI(`for a; do shift; case $a in --allowed-mcp*) a=--allowed-mcp-server-names=other;; esac; set -- "$@" "$a"; done`))
	r, _ := b.plays(br, "gemini_prompt", args{"attachments": "a.txt"}, read("b.txt"), fakeapi.Call("read_file", args{"file_path": b.path("b.txt")}))
	equal(t, offered(b.lastRequest()), []string{"web_search"})
	contains(t, r.Note, "could not read or search files")
	contains(t, b.sentToModel(), "attached text")
	lacks(t, b.sentToModel(), secret)
	br.fails("gemini_task", args{"prompt": "x"}, fault.Denied, "neither read nor change", "--engine api")
}

func TestToolboxNeedsTheTokenOfATurnInProgress(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	b.write("a.txt", "text")
	cli, err := testbed.Tool("gemini", "gemini")
	must(t, err)
	release := make(chan struct{})
	b.API.Script(fakeapi.Say("busy").Until(release))
	br := b.start("--wait", "300ms", "--gemini", b.wrapCLI("tee "+b.path("~/acp.log")+" | "+cli+` "$@"; exit`))
	id := br.ok("gemini_prompt", args{"prompt": "x"}).JobID
	br.awaitText(id)

	server := regexp.MustCompile(`"url":"(http://127\.0\.0\.1:[^"]+)".*"(Bearer \w+)"`).FindStringSubmatch(b.read("~/acp.log"))
	status := func(authorization string) int {
		request, err := http.NewRequest(http.MethodPost, server[1], strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read","arguments":{"file_path":"a.txt"}}}`))
		must(t, err)
		request.Header = http.Header{"Authorization": {authorization}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
	equal(t, []int{status(server[2]), status(""), status("Bearer other")}, []int{200, 403, 403})
	close(release)
	br.awaitEnd(id)
	equal(t, status(server[2]), 403)
}

func TestToolThatRunsUnaskedEndsTheRun(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	// The real CLI with neither our policy nor our settings, as where the system's outrank them.
	cli := b.wrapCLI("set -- --acp; rm .gemini/settings.json")
	b.API.Script(fakeapi.Call("list_directory", args{"dir_path": "."}), b.hangs(""))
	b.failsSafely(b.start("--gemini", cli), fault.Denied, "without asking")
}

func TestSandboxSettingStopsOnlyFullAccess(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.settings(`"tools": {"sandbox": true} // a comment
	`)
		br := b.start("--max-access", "full")
		r, _ := b.tries(br, "gemini_task", nil, write("a.txt", "x"))
		equal(t, r.Changed, []string{"a.txt"})
		br.fails("gemini_task", args{"prompt": "x", "access": "full"}, fault.Denied, "sandbox")
		b.Env["GEMINI_SANDBOX"] = "false"
		b.plays(b.start("--max-access", "full"), "gemini_task", args{"access": "full"})
	})
}

func (b *bed) transcripts(folder string) []string {
	found, _ := filepath.Glob(b.path("~/.gemini/tmp/*/chats/" + folder + "*.jsonl"))
	return found
}

func TestKilledBridgesLeaveNothingForTheNextCLIToRead(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	b.write("big.txt", numbered(100_000))
	b.API.Script(b.hangs("so far"))
	var sessions []string
	for range 3 {
		br := b.start("--wait", "300ms")
		sessions = append(sessions, br.awaitText(br.ok("gemini_prompt", args{"prompt": "review", "attachments": "big.txt"}).JobID).SessionID)
		for _, file := range b.filesHolding(numbered(100_000)[800_000:800_008]) {
			info, err := os.Stat(file)
			must(t, err)
			equal(t, fmt.Sprint(file, info.Mode().Perm()), file+"-rw-------")
		}
		inSight := slices.DeleteFunc(b.transcripts(""), func(file string) bool { return !strings.Contains(b.read(file), "big.txt") })
		equal(t, len(inSight), 1) // Those of the bridges before are out of the CLI's sight.
		must(t, br.Cmd.Process.Kill())
		eventually(t, "the CLI to go", func() bool { return len(b.Processes()) == 0 })
	}
	b.API.Handle(fakeapi.Echo)
	br := b.start()
	for _, session := range sessions {
		br.ok("gemini_prompt", args{"prompt": "go on", "session_id": session})
		equal(t, b.timesSent("Attached file: big.txt"), []int{1})
	}
	equal(t, b.transcripts("gemini-bridge/"), nil)
}

func TestHistorySurvivesTheCleanUpOfAStartingCLI(t *testing.T) {
	b := newBed(t)
	// This hook holds the session at the point where its transcript has no prompt yet.
	b.settings(`"hooks": {"BeforeAgent": [{"hooks": [{"type": "command", "command": "touch ~/waiting; until [ -e ~/go ]; do sleep 0.05; done"}]}]}`)
	br := b.start()
	b.API.Script(write("a.txt", "apples"), fakeapi.Say("noted"))
	id := br.ok("gemini_task", args{"prompt": "remember apples", "background": true}).JobID
	eventually(t, "the hook", func() bool { return b.exists("~/waiting") })
	other := b.start()
	other.ok("gemini_status", nil)
	b.write("~/go", "")
	r := br.awaitEnd(id)
	equal(t, r.Note, "")
	b.plays(other, "gemini_prompt", args{"session_id": r.SessionID})
	contains(t, string(b.lastRequest().Body), "remember apples", "Wrote a.txt", "noted")
}

func TestUpgradedCLIServesTheNextCall(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	cli, err := testbed.Tool("gemini", "gemini")
	must(t, err)
	entry, err := filepath.EvalSymlinks(cli)
	must(t, err)
	install := func(version string) {
		b.write("~/cli/package.json", `{"name": "@google/gemini-cli", "version": "`+version+`", "type": "module", "bin": {"gemini": "dist/index.js"}}`)
		b.write("~/cli/dist/index.js", "import "+strconv.Quote(entry))
	}
	install(geminicli.TestedVersion)
	br := b.start("--gemini", "~/cli/dist/index.js")
	session := br.ok("gemini_prompt", args{"prompt": "before"}).SessionID
	old := b.Workers()[0]
	lacks(t, b.doctor(true, "--gemini", "~/cli/dist/index.js"), "newer")

	install("10.0.0")
	br.ok("gemini_prompt", args{"prompt": "after", "session_id": session})
	contains(t, string(b.lastRequest().Body), "echo: before")
	eventually(t, "the old CLI to go", func() bool { return !slices.Contains(b.Workers(), old) })
	contains(t, b.doctor(true, "--gemini", "~/cli/dist/index.js"), "warn Gemini set-up: Gemini CLI 10.0.0 is newer")
}

func TestFolderMadeAnewGetsANewWorker(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	br := b.start("--max-access", "full")
	for _, text := range []string{"first checkout", "second checkout"} {
		must(t, os.RemoveAll(b.path("repo")))
		b.write("repo/a.txt", text)
		_, told := b.tries(br, "gemini_task", args{"cwd": "repo", "access": "full"}, b.runs("cat a.txt"))
		contains(t, told, text)
	}
}

func TestArgumentThatTheCLIAddsIsAccepted(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	b.tries(b.start(), "gemini_task", nil, fakeapi.Call("write", args{"file_path": "a.txt", "content": "x", "wait_for_previous": true}))
	contains(t, string(b.lastRequest().Tools), "wait_for_previous")
	equal(t, b.read("a.txt"), "x")
}

func TestSummaryAtFullIsNotedAndFilesCanBeAttachedAgain(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	b.write("big.txt", "MARKER\n"+numbered(300_000))
	b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
		if r.Method == "generateContent" {
			return fakeapi.Say("<state_snapshot>short</state_snapshot>")
		}
		return fakeapi.Say("fine")
	})
	br := b.start("--max-access", "full", "--wait", "5m")
	task := args{"prompt": "x", "access": "full"}
	task["session_id"] = br.ok("gemini_task", joinArgs(task, args{"attachments": "big.txt"})).SessionID
	contains(t, br.ok("gemini_task", task).Note+br.ok("gemini_task", task).Note, "by a summary")
	equal(t, b.timesSent("MARKER"), []int{0})
	br.ok("gemini_task", joinArgs(task, args{"attachments": "big.txt"}))
	equal(t, b.timesSent("MARKER"), []int{1})
}
