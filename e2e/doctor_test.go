package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/setup"
	"gemini-bridge/internal/testbed"
)

// doctor returns the checks as "verdict name: detail -> fix" lines, having
// checked the exit status and that each fault has a fix.
func (b *bed) doctor(ready bool, flags ...string) string {
	b.t.Helper()
	stdout, stderr, code := b.run("", append([]string{"doctor", "--json"}, flags...)...)
	var report setup.Report
	must(b.t, json.Unmarshal([]byte(stdout), &report))
	if report.OK != ready || (code == 0) != ready {
		b.t.Errorf("want ready %v, got exit status %d and:\n%s", ready, code, report)
	}
	lacks(b.t, stdout+stderr, testbed.Key, "s3cret")
	var lines strings.Builder
	for _, check := range report.Checks {
		if (check.Verdict == setup.Fail || check.Verdict == setup.Warn) && check.Fix == "" {
			b.t.Errorf("no fix for %v", check)
		}
		lines.WriteString(string(check.Verdict) + " " + check.Name + ": " + check.Detail + " -> " + check.Fix + "\n")
	}
	return lines.String()
}

func TestDoctorSpendsNoTokens(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	b.write("~/.codex/auth.json", "{}")
	b.setUp("install", "claude-code")
	out := b.setUp("doctor", "--allow", "git status", "--allow", "node")
	contains(t, strings.Join(strings.Fields(out), " "),
		"ok Engine cli", "ok Gemini CLI 0.", "ok Node.js v", "ok Sign-in gemini-api-key", "ok Images gemini-nano-banana", "ok Folders "+b.Project,
		"ok Access edit", "ok Commands git status", `WARN Commands "node" amounts to a shell`,
		"ok Claude Code installed", "-> gemini-bridge install codex", "Ready.")
	lacks(t, out, testbed.Key, "Cursor")
	equal(t, len(b.API.Requests()), 0)
	equal(t, len(b.Workers()), 0)
}

func TestDoctorLiveTriesTheKey(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		contains(t, b.doctor(true, "--live"), "warn Live prompt: gemini-", "used no tool")
		b.API.Script(read("word.txt"), fakeapi.Say("ready"))
		contains(t, b.doctor(true, "--live"), "ok Live prompt: gemini-", "used a tool and answered a follow-up")
		contains(t, b.lastRequest().ToolResults()[0], "ready")
		equal(t, b.lastRequest().Key, testbed.Key)

		b.API.Script(fakeapi.Fail(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."))
		contains(t, b.doctor(false, "--live"), "fail Live prompt: the tool call failed: auth", "~/.gemini/.env")
	})
}

func TestDoctorNamesWhatStopsPrompts(t *testing.T) {
	b := newBed(t)
	contains(t, b.doctor(false, "--engine", "cli", "--gemini", "missing"), "fail Gemini CLI", "Correct --gemini", "off Sign-in")

	delete(b.Env, "GEMINI_API_KEY")
	contains(t, b.doctor(false, "--live"), "ok Gemini CLI", "fail Sign-in", "aistudio.google.com/apikey", "warn Images")
	equal(t, len(b.API.Requests()), 0)

	b.write("~/.config/gemini-bridge/config.toml", "\nwiat = '1s'\n")
	contains(t, b.doctor(false), "fail Settings", "config.toml:2", "off Clients")
}

func TestDoctorLetsNoProjectDriveTheTerminal(t *testing.T) {
	b := newBed(t)
	b.write(".mcp.json", `{"mcpServers": {"gemini-bridge": {"command": "gemini-bridge\u001b[2J"}}}`)
	cmd := b.Command("script", "--quiet", "--command", `"$BRIDGE" doctor --gemini missing`, "/dev/null")
	cmd.Env = append(cmd.Env, "BRIDGE="+binary)
	screen, err := cmd.Output()
	must(t, err)
	contains(t, string(screen), "starts gemini-bridge[2J")
}

func TestDoctorChecksEachEntry(t *testing.T) {
	b := newBed(t)
	b.setUp("install", "claude-desktop", "--allow", "git", "--max-access", "full")
	b.setUp("install", "vscode", "--scope", "project", "--root", ".")
	b.link("~/bin/gemini-bridge", binary)
	b.Env = b.Env.WithPath(append(b.Env.Path(), b.path("~/bin")))
	b.write(codexFile, "[mcp_servers.gemini-bridge]\ncommand = 'gemini-bridge'\nargs = ['--wait', '9m']\n")
	b.write("~/.cursor/mcp.json", "{\n\"token\": s3cret}")
	contains(t, b.doctor(true),
		"warn Claude Desktop: no folder is shared", "warn Claude Desktop: may have no key", "warn Claude Desktop: full access",
		`warn Claude Desktop: "git" amounts to a shell`, "warn Codex: tool_timeout_sec", "warn Cursor", "mcp.json:2",
		"ok VS Code: installed in "+b.path(".vscode/mcp.json"))

	b.write(claudeCodeFile, `{"mcpServers": {"gemini-bridge": {"command": "/moved/gemini-bridge"}}}`)
	b.write(".mcp.json", `{"mcpServers": {"gemini-bridge": {"command": "gemini-bridge", "args": ["--root=deleted"]}}}`)
	contains(t, b.doctor(false),
		"/moved/gemini-bridge, which is not found -> gemini-bridge install claude-code\n",
		"fail Claude Code: the server would not start: the root deleted")
}
