package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/testbed"
)

type hostReport struct {
	ExitCode       int `json:"exit_code"`
	Stdout, Stderr string
}

// firstBlockJSON decodes a result's first text block, as a script would.
func firstBlockJSON[T any](t *testing.T, r result) (value T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(r.Raw.Content[0].(*mcp.TextContent).Text), &value))
	return value
}

// hostOutput is what a host command that must succeed printed.
func (br *bridge) hostOutput(tool string, arguments args) string {
	br.t.Helper()
	return firstBlockJSON[hostReport](br.t, br.ok(tool, arguments)).Stdout
}

// hostProgram installs a shell script, and puts its folder first on PATH.
func (b *bed) hostProgram(name, script string) {
	b.t.Helper()
	b.write(name, "#!/bin/sh\n"+script+"\n")
	must(b.t, os.Chmod(b.path(name), 0o755))
	b.Env = b.Env.WithPath(append([]string{filepath.Dir(b.path(name))}, b.Env.Path()...))
}

const printEachArgument = `printf '<%s>' "$@"`

func hostCommand(words ...string) args { return args{"command": words[0], "args": words[1:]} }

func TestHostToolsAreOffByDefault(t *testing.T) {
	b := newBed(t)
	b.Env["MCP_BASH_ALLOW"] = "true"
	lacks(t, strings.Join(b.start("--max-access", "full").toolNames(), " "), "shell_exec", "Shell")
	lacks(t, strings.Join(b.start("--allow", "ls", "--toolsets", "files").toolNames(), " "), "shell_exec")
	contains(t, strings.Join(b.start("--allow", "ls", "--max-access", "read").toolNames(), " "), "shell_exec")
}

func TestHostExecReplay(t *testing.T) {
	b := newBed(t)
	b.hostProgram("~/bin/show", "pwd; "+printEachArgument+"; cat; echo warning >&2")
	b.write("sub/a.txt", "")
	br := b.start("--allow", "show", "--allow", "false", "--allow", "not-installed")

	bare := hostReport{Stdout: b.Project + "\n<>", Stderr: "warning\n"}
	equal(t, firstBlockJSON[hostReport](t, br.ok("shell_exec", args{"command": "show"})), bare)
	equal(t, firstBlockJSON[hostReport](t, br.ok("shell_exec", args{"command": "show", "args": nil, "cwd": nil, "stdin": nil, "timeout_s": nil})), bare)
	var full hostReport
	must(t, br.ok("shell_exec", args{"command": "show", "args": []string{"-a b", "$HOME; *", "", "你好"}, "cwd": "sub", "stdin": "typed", "timeout_s": 60}).Decode(&full))
	equal(t, full.Stdout, b.path("sub")+"\n<-a b><$HOME; *><><你好>typed")

	failed := br.call("shell_exec", args{"command": "false"})
	equal(t, failed.Raw.IsError, true)
	equal(t, firstBlockJSON[hostReport](t, failed).ExitCode, 1)
	br.fails("shell_exec", hostCommand("touch", "made"), fault.Denied, "show", "--allow")
	equal(t, b.exists("made"), false)
	br.fails("shell_exec", args{"command": "not-installed"}, fault.NotInstalled, "not found")
	br.fails("shell_exec", args{"command": "show", "cwd": b.Home}, fault.Denied, "--root")
	br.fails("shell_exec", hostCommand("show", "a\x00b"), fault.Invalid, "NUL")
	br.fails("shell_exec", hostCommand("show", strings.Repeat("x", 3<<20)), fault.TooLarge, "stdin")

	log := b.read("~/.local/state/gemini-bridge/audit.jsonl")
	contains(t, log, `"tool":"shell_exec","folder":"`+b.path("sub")+`"`)
	lacks(t, log, "typed", "你好")
}

func TestHostFixedArguments(t *testing.T) {
	b := newBed(t)
	b.write("a.txt", "one\n")
	b.commit()
	b.write("a.txt", "two\n")
	b.write(".env", "KEY=hunter2")
	b.write("~/private/diary.txt", "hunter2")
	b.link("door", b.path("~/private"))
	br := b.start("--allow", "git status [--short]", "--allow", "git diff")

	equal(t, br.hostOutput("shell_exec", hostCommand("git", "status", "--short", "--", "a.txt")), " M a.txt\n")
	contains(t, br.hostOutput("shell_exec", hostCommand("git", "diff", "HEAD", ".")), "+two")
	br.fails("shell_exec", hostCommand("git", "-c", "color.ui=always", "status"), fault.Denied, "--allow")
	br.fails("shell_exec", hostCommand("git", "status", "-c", "color.ui=always"), fault.Denied, `--allow "git status [--short] [-c]"`)
	br.fails("shell_exec", hostCommand("git", "diff", "--output=made"), fault.Denied, "[--output=]")
	br.fails("shell_exec", hostCommand("git", "checkout", "a.txt"), fault.Denied)
	for _, name := range []string{".env", b.path("~/private/diary.txt"), "../home/private", "door/diary.txt", "door/../private/diary.txt", "@a.txt"} {
		br.fails("shell_exec", hostCommand("git", "diff", name, "a.txt"), fault.Denied)
	}
	equal(t, b.exists("made"), false)
	equal(t, b.read("a.txt"), "two\n")
}

func TestHostGitRunsNothingUnasked(t *testing.T) {
	b := newBed(t)
	b.hostProgram("~/bin/mark", "touch "+b.path("~/ran"))
	b.hostProgram("~/bin/calls-git", "git status")
	b.write("a.txt", "")
	b.commit()
	for _, key := range []string{"core.fsmonitor", "core.pager", "core.editor"} {
		b.git("config", key, "mark")
	}
	br := b.start("--toolsets", "core,files", "--allow", "git status", "--allow", "git config -e", "--allow", "calls-git")
	br.ok("shell_exec", hostCommand("git", "status"))
	br.ok("shell_exec", hostCommand("git", "config", "-e"))
	br.fails("WriteFile", args{"path": ".git/config", "content": ""}, fault.Denied)

	// A folder that git would take for a repository, though no name in it is protected.
	for name, content := range map[string]string{
		"HEAD": "ref: refs/heads/main\n", "objects/x": "", "refs/x": "",
		"config": "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = mark\n",
	} {
		b.write("plain/"+name, content)
	}
	br.fails("shell_exec", args{"command": "git", "args": "status", "cwd": "plain/refs"}, fault.Denied, "bare repository")
	br.call("shell_exec", args{"command": "calls-git", "cwd": "plain"})
	equal(t, b.exists("~/ran"), false)

	b.git("status")
	equal(t, b.exists("~/ran"), true)
}

func TestHostProgramsComeFromOutsideTheRoots(t *testing.T) {
	b := newBed(t)
	b.hostProgram("~/bin/tool", "echo installed; helper")
	b.hostProgram("~/bin/helper", "echo installed")
	for _, name := range []string{"tool", "helper", "local"} {
		b.hostProgram("node_modules/.bin/"+name, "echo from the project")
	}
	b.link("~/bin/linked", b.path("node_modules/.bin/local"))
	b.link("~/.local/bin/off-path", b.path("~/bin/helper"))
	whole := b.path("node_modules/.bin/local")
	br := b.start("--allow", "tool", "--allow", "local", "--allow", "linked", "--allow", whole, "--allow", "~/bin/helper", "--allow", "off-path")

	equal(t, br.hostOutput("shell_exec", args{"command": "tool"}), "installed\ninstalled\n")
	equal(t, br.hostOutput("shell_exec", args{"command": "~/bin/helper"}), "installed\n")
	equal(t, br.hostOutput("shell_exec", args{"command": "off-path"}), "installed\n")
	for _, program := range []string{"local", "linked", whole} {
		br.fails("shell_exec", args{"command": program}, fault.Denied, "shared folder")
	}
}

func TestHostCommandIsIsolated(t *testing.T) {
	b := newBed(t)
	b.Env["CLAUDE_CODE_TOKEN"], b.Env["DATABASE_URL"] = "hunter2", "hunter2"
	cmd := b.Command(binary, "--allow", "env", "--allow", "cat", "--allow", "ls -A")
	cmd.Dir = "/"
	br := b.launch(cmd)

	environment := br.hostOutput("shell_exec", args{"command": "env"})
	contains(t, environment, "HOME="+b.Home)
	lacks(t, environment, "hunter2", testbed.Key)
	// It reads its own empty input, and not the calls that follow.
	equal(t, br.hostOutput("shell_exec", args{"command": "cat"}), "")
	equal(t, br.hostOutput("shell_exec", hostCommand("ls", "-A", ".")), "")
}

func TestHostLimits(t *testing.T) {
	b := newBed(t)
	b.hostProgram("~/bin/slow", "echo began; setsid sleep 600 & sleep 600")
	b.hostProgram("~/bin/leaves-a-child", "sleep 600 &")
	b.hostProgram("~/bin/loud", `yes é | head -c "$1"; echo why >&2`)
	br := b.start("--allow", "slow", "--allow", "leaves-a-child", "--allow", "loud", "--max-out", "100")

	late := br.fails("shell_exec", args{"command": "slow", "timeout_s": 2}, fault.Timeout, "timeout_s")
	equal(t, firstBlockJSON[hostReport](t, late), hostReport{ExitCode: 124, Stdout: "began\n"})
	br.ok("shell_exec", args{"command": "leaves-a-child"})
	equal(t, slices.ContainsFunc(b.Processes(), func(p testbed.Process) bool { return strings.Contains(p.Command, "sleep") }), false)

	for size, mark := range map[string]string{"300": "[cut: 104 more characters]", "30000000": "[cut: 29999856 more bytes]"} {
		equal(t, firstBlockJSON[hostReport](t, br.ok("shell_exec", hostCommand("loud", size))), hostReport{Stdout: strings.Repeat("é\n", 48) + "\n" + mark, Stderr: "why\n"})
	}
}

func TestHostShell(t *testing.T) {
	type report struct {
		Code           int
		Stdout, Stderr string
	}
	b := newBed(t)
	b.write("sub/a.txt", "")
	b.Env["MCP_BASH_ALLOW"] = "1"
	lacks(t, strings.Join(b.start("--max-access", "read").toolNames(), " "), "Shell")
	br := b.start("--toolsets", "files")

	equal(t, br.ok("Shell", args{"cmd": "echo a | tr a b"}).Text, `{"code":0,"stdout":"b\n","stderr":""}`)
	equal(t, firstBlockJSON[report](t, br.ok("Shell", args{"cmd": "echo *", "cwd": "sub", "timeout_s": 60})).Stdout, "a.txt\n")
	equal(t, firstBlockJSON[report](t, br.ok("Shell", args{"cmd": "echo *$GEMINI_API_KEY", "cwd": nil, "timeout_s": nil})).Stdout, "sub\n")
	failed := br.call("Shell", args{"cmd": "echo why >&2; exit 3"})
	equal(t, failed.Raw.IsError, true)
	equal(t, firstBlockJSON[report](t, failed), report{Code: 3, Stderr: "why\n"})
	br.fails("Shell", args{"cmd": " "}, fault.Invalid, "empty")
	br.fails("Shell", args{"cmd": "ls", "cwd": ".."}, fault.Denied, "--root")

	b.Env["GEMINI_BRIDGE_DEFAULT_TIMEOUT_S"] = "1"
	late := firstBlockJSON[report](t, b.start().call("Shell", args{"cmd": "sleep 600"}))
	equal(t, late.Code, 124)
	contains(t, late.Stderr, "time limit of 1s")
}
