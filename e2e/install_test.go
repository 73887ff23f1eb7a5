package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"gemini-bridge/internal/testbed"
)

const (
	claudeCodeFile    = "~/.claude.json"
	claudeDesktopFile = "~/.config/Claude/claude_desktop_config.json"
	codexFile         = "~/.codex/config.toml"
)

// clientEntry is the bridge's entry as a client reads it.
type clientEntry struct {
	Command string            `json:"command" toml:"command"`
	Args    []string          `json:"args" toml:"args"`
	Env     map[string]string `json:"env" toml:"env"`
	EnvVars []string          `toml:"env_vars"`
	Timeout int               `toml:"tool_timeout_sec"`
}

func (b *bed) clientEntry(file string) clientEntry {
	b.t.Helper()
	var config struct {
		Servers map[string]clientEntry `json:"mcpServers" toml:"mcp_servers"`
		VSCode  map[string]clientEntry `json:"servers"`
	}
	unmarshal := json.Unmarshal
	if filepath.Ext(file) == ".toml" {
		unmarshal = toml.Unmarshal
	}
	must(b.t, unmarshal([]byte(b.read(file)), &config))
	if strings.Contains(strings.ToLower(file), "code/") {
		config.Servers = config.VSCode
	}
	return config.Servers["gemini-bridge"]
}

// setUp runs a set-up command that must succeed, and returns what it printed.
func (b *bed) setUp(arguments ...string) string {
	b.t.Helper()
	stdout, stderr, code := b.run("", arguments...)
	if code != 0 {
		b.t.Fatalf("%v: exit status %d\n%s%s", arguments, code, stdout, stderr)
	}
	return stdout
}

// setUpFails runs a set-up command that must fail, and returns what it printed.
func (b *bed) setUpFails(arguments ...string) string {
	b.t.Helper()
	stdout, stderr, code := b.run("", arguments...)
	equal(b.t, code, 1)
	return stdout + stderr
}

func (b *bed) configBackups() []string {
	backups, err := filepath.Glob(b.path("~/.local/state/gemini-bridge/backups/*"))
	must(b.t, err)
	return backups
}

func (b *bed) configMode(name string) os.FileMode {
	info, err := os.Stat(b.path(name))
	must(b.t, err)
	return info.Mode().Perm()
}

func TestInstallWritesAnEntryThatStartsTheServer(t *testing.T) {
	for client, file := range map[string]string{
		"claude-code": claudeCodeFile, "claude-desktop": claudeDesktopFile, "codex": codexFile,
		"cursor": "~/.cursor/mcp.json", "vscode": "~/.config/Code/User/mcp.json",
	} {
		t.Run(client, func(t *testing.T) {
			b := newBed(t)
			b.write("my docs/a.txt", "")
			b.Env["GEMINI_BRIDGE_MAX_OUT"] = "1234"
			install := []string{"install", client, "--root", "my docs", "--root", "~/.gemini", "--max-access", "read"}
			contains(t, b.setUp(install...), b.path(file), "Restart")
			written := b.read(file)
			lacks(t, written, testbed.Key, "max-out", "approval")
			equal(t, b.configMode(file), 0o600)

			entry := b.clientEntry(file)
			equal(t, entry.Command, binary)
			equal(t, entry.Args[:3], []string{"--max-access=read", "--root=" + b.path("my docs"), "--root=" + b.path("~/.gemini")})
			cmd := b.Command(entry.Command, entry.Args...)
			cmd.Dir = "/"
			equal(t, slices.Contains(b.launch(cmd).toolNames(), "gemini_prompt"), true)

			contains(t, b.setUp(install...), "already")
			contains(t, b.setUp("install", client), "already")
			equal(t, b.read(file), written)
			equal(t, b.configBackups(), nil)

			contains(t, b.setUp("uninstall", client), "Removed")
			lacks(t, b.read(file), "gemini-bridge")
			contains(t, b.setUp("uninstall", client), "is not in")
		})
	}
}

func TestInstallKeepsTheRestOfTheFile(t *testing.T) {
	for _, c := range []struct{ client, file, content string }{
		{"cursor", "~/.cursor/mcp.json", "\uFEFF{\r\n\t// mine\r\n\t\"mcpServers\": {\r\n\t\t\"z\": {\"env\": {\"TOKEN\": \"s3cret\"}},\r\n\t},\r\n\t\"a\": 1.0\r\n}"},
		{"codex", codexFile, "\uFEFFmodel = 'x' # mine\r\n\r\n[mcp_servers.z]\r\nenv = { TOKEN = 's3cret' }\r\n"},
	} {
		t.Run(c.client, func(t *testing.T) {
			b := newBed(t)
			b.write("~/dotfiles/config", c.content)
			must(t, os.Chmod(b.path("~/dotfiles/config"), 0o640))
			b.link(c.file, "../dotfiles/config")

			diff := b.setUp("install", c.client, "--dry-run")
			contains(t, diff, "\n+", binary)
			lacks(t, diff, "s3cret")
			equal(t, b.read(c.file), c.content)
			equal(t, b.configBackups(), nil)

			b.setUp("install", c.client)
			edited := b.read("~/dotfiles/config")
			contains(t, edited, binary)
			equal(t, strings.Count(edited, "\n"), strings.Count(edited, "\r\n"))
			equal(t, b.configMode(c.file), 0o640)
			backup := b.configBackups()[0]
			equal(t, b.read(backup), c.content)
			equal(t, b.configMode(backup), 0o600)

			b.setUp("uninstall", c.client)
			equal(t, b.read("~/dotfiles/config"), c.content)
		})
	}
}

func TestInstallAgainKeepsWhatTheUserAdded(t *testing.T) {
	b := newBed(t)
	b.write(claudeCodeFile, `{"token":"s3cret","mcpServers":{"gemini-bridge":{"command":"/old/gemini-bridge",`+
		`"args":["--max-access","read","--wait","5s"],"env":{"GEMINI_API_KEY":"s3cret"}}}}`)
	for _, verb := range []string{"install", "uninstall"} {
		diff := b.setUp(verb, "claude-code", "--dry-run")
		contains(t, diff, `-      "command": "/old/gemini-bridge"`)
		lacks(t, diff, "s3cret")
	}
	contains(t, b.setUp("install", "claude-code", "--wait", "9s"), "Updated")
	equal(t, b.clientEntry(claudeCodeFile), clientEntry{
		Command: binary, Args: []string{"--max-access", "read", "--wait=9s"}, Env: map[string]string{"GEMINI_API_KEY": "s3cret"},
	})
}

func TestInstallFitsCodex(t *testing.T) {
	b := newBed(t)
	b.write(codexFile, "[mcp_servers.gemini-bridge]\ncommand = 'gemini-bridge'\nenv_vars = ['MINE']\n")
	b.setUp("install", "codex")
	entry := b.clientEntry(codexFile)
	equal(t, entry.Args, []string{"--wait=9m0s"})
	equal(t, entry.Timeout, 600)
	equal(t, entry.EnvVars[:2], []string{"MINE", "GEMINI_API_KEY"})
	contains(t, strings.Join(entry.EnvVars, " "), "HTTPS_PROXY", "HTTP_PROXY")

	b.setUp("install", "codex", "--wait", "20m")
	equal(t, b.clientEntry(codexFile).Timeout, 21*60)
}

func TestInstallWritesTheLinkOnPath(t *testing.T) {
	b := newBed(t)
	b.link("~/other/gemini-bridge", "/bin/true")
	b.link("~/bin/gemini-bridge", binary)
	b.Env = b.Env.WithPath(append(b.Env.Path(), b.path("~/other"), b.path("~/bin")))
	b.setUp("install", "claude-code")
	equal(t, b.clientEntry(claudeCodeFile).Command, b.path("~/bin/gemini-bridge"))
}

func TestInstallForATeamIsPortable(t *testing.T) {
	b := newBed(t)
	b.write("src/a.go", "")
	for _, c := range []struct{ client, file, root string }{
		{"claude-code", ".mcp.json", "src"}, {"codex", ".codex/config.toml", "src"},
		{"cursor", ".cursor/mcp.json", "${workspaceFolder}/src"}, {"vscode", ".vscode/mcp.json", "${workspaceFolder}/src"},
	} {
		b.setUp("install", c.client, "--scope", "project", "--root", b.path("src"), "--root", b.path("~/.gemini"))
		entry := b.clientEntry(c.file)
		equal(t, entry.Command, "gemini-bridge")
		equal(t, entry.Args[:2], []string{"--root=" + c.root, "--root=~/.gemini"})
		lacks(t, b.read(c.file), b.Dir)
	}
	equal(t, b.exists(claudeCodeFile), false)
}

func TestInstallSaysWhatADesktopAppLacks(t *testing.T) {
	b := newBed(t)
	out := b.setUp("install", "claude-desktop")
	contains(t, out, "install claude-desktop --root FOLDER", "GEMINI_API_KEY is set only in this shell", "~/.gemini/.env")
	lacks(t, out, testbed.Key)

	b.write("~/.gemini/.env", "GEMINI_API_KEY=saved\n")
	b.write("~/.config/gemini-bridge/config.toml", "root = '"+b.Project+"'\n")
	lacks(t, b.setUp("install", "claude-desktop"), "FOLDER", "GEMINI_API_KEY")
}

func TestInstallListsClients(t *testing.T) {
	b := newBed(t)
	b.write("~/.codex/auth.json", "{}")
	b.write("~/.cursor/mcp.json", "{")
	b.setUp("install", "claude-code")
	contains(t, strings.Join(strings.Fields(b.setUp("install")), " "),
		"claude-code installed", "claude-desktop not found", "codex found", "cursor unreadable")
}

func TestInstallRefusesAndLosesNothing(t *testing.T) {
	b := newBed(t)
	for content, phrase := range map[string]string{
		"{\n  \"a\": 1,\n  \"token\": s3cret\n}": b.path(claudeCodeFile) + ":3: this is not valid JSON",
		"\xff\xfe{\x00}\x00":                     "Save it as UTF-8",
		strings.Repeat("[", 1<<20):               "nest more than",
		`{"mcpServers": {"gemini-bridge": {"command": "uvx", "args": ["s3cret"]}}}`: "gemini-bridge uninstall claude-code",
		`{"mcpServers": {"gemini-bridge": {"url": "http://localhost/?s3cret"}}}`:    "does not start this program",
	} {
		b.write(claudeCodeFile, content)
		out := b.setUpFails("install", "claude-code")
		contains(t, out, phrase)
		lacks(t, out, "s3cret")
		equal(t, b.read(claudeCodeFile) == content, true)
	}
	for arguments, phrase := range map[string]string{
		"emacs":                          "Choose from claude-code, claude-desktop",
		"cursor --scope team":            "Choose user or project",
		"claude-desktop --scope project": "has no project file",
		"cursor --root missing":          "missing is not a folder",
		"cursor --max-access all":        "read, edit, full",
		"cursor --gemini /nowhere":       "/nowhere",
		"cursor --http 127.0.0.1:1":      "Leave out --http",
	} {
		contains(t, b.setUpFails(append([]string{"install"}, strings.Fields(arguments)...)...), phrase)
	}
	equal(t, b.exists("~/.cursor"), false)

	b.write(claudeCodeFile, "{}")
	must(t, os.Chmod(b.path(claudeCodeFile), 0o400))
	contains(t, b.setUpFails("install", "claude-code"), "Make it writable")
	equal(t, b.read(claudeCodeFile), "{}")
}
