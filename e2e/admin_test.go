package e2e

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tailscale/hujson"

	"gemini-bridge/internal/testbed"
)

func (b *bed) savedServers(settingsFile string) map[string]args {
	b.t.Helper()
	var saved struct{ MCPServers map[string]args }
	content, err := hujson.Standardize([]byte(b.read(settingsFile)))
	must(b.t, err)
	must(b.t, json.Unmarshal(content, &saved))
	return saved.MCPServers
}

func TestAdminSavesAServerExactlyAsGiven(t *testing.T) {
	b := newBed(t)
	b.trust()
	const file = ".gemini/settings.json"
	b.write(file, `{
  // Shared with the team.
  "model": {"name": "${TEAM_MODEL:-flash}"},
  "mcpServers": {
    "theirs": {"command": "hidden by the next"},
    "theirs": {"command": "theirs", "env": {"KEY": "$GEMINI_API_KEY"}} // Keep this.
  }
}`)
	br := b.start("--toolsets", "admin", "--max-access", "full")

	arguments := []any{"--scope", "user", "--trust", "-e", "A=b", "--", "1.10", "0x10", "", "a b", "--help", "help"}
	run := br.wrappedOK("gemini_mcp_add", args{
		"name": "mine", "command_or_url": "--trust", "args": arguments, "env_vars": args{"TOKEN": "YWJj==", "EMPTY": ""},
		"description": "--scope=user", "include_tools": []string{"a", "--trust"}, "timeout_ms": 5000,
	})
	equal(t, run.Stdout, `MCP server "mine" added to project settings.`)
	theirs := args{"command": "theirs", "env": args{"KEY": "$GEMINI_API_KEY"}}
	equal(t, b.savedServers(file), map[string]args{"theirs": theirs, "mine": {
		"command": "--trust", "args": arguments, "env": args{"TOKEN": "YWJj==", "EMPTY": ""},
		"description": "--scope=user", "includeTools": []any{"a", "--trust"}, "timeout": 5000.0,
	}})

	run = br.wrappedOK("gemini_mcp_add", args{"name": "mine", "command_or_url": webSite + "/mcp", "transport": "sse", "headers": args{"A": "b: c"}, "trust": true})
	contains(t, run.Stdout, "updated")
	equal(t, b.savedServers(file)["mine"], args{"url": webSite + "/mcp", "type": "sse", "headers": args{"A": "b: c"}, "trust": true})

	br.wrappedFails("gemini_mcp_remove", args{"name": "mine", "scope": "user"}, `no MCP server "mine" in user settings`)
	contains(t, br.wrappedOK("gemini_mcp_remove", args{"name": "mine"}).Stdout, "removed")
	equal(t, b.savedServers(file), map[string]args{"theirs": theirs})
	contains(t, b.read(file), "// Shared with the team.", "// Keep this.", "${TEAM_MODEL:-flash}")
	equal(t, b.read("~/.gemini/settings.json"), testbed.Settings)
}

func TestAdminKeepsALinkedPrivateSettingsFile(t *testing.T) {
	b := newBed(t)
	const file, target = "~/.gemini/settings.json", "~/dotfiles/gemini.json"
	b.write(target, strings.Replace(testbed.Settings, `"selectedType": "gemini-api-key"`, "", 1))
	must(t, os.Remove(b.path(file)))
	b.link(file, "../dotfiles/gemini.json")
	delete(b.Env, "GOOGLE_GEMINI_BASE_URL") // With it, no sign-in method would be assumed. No call here asks a model.
	br := b.start("--toolsets", "admin", "--max-access", "full")
	add := args{"name": "mine", "command_or_url": "server", "scope": "user"}

	must(t, os.Chmod(b.path(target), 0o400))
	br.wrappedFails("gemini_mcp_add", add, "read-only")
	must(t, os.Chmod(b.path(target), 0o600))
	br.wrappedOK("gemini_mcp_add", add)
	equal(t, b.savedServers(target), map[string]args{"mine": {"command": "server"}})
	lacks(t, b.read(target), "selectedType")
	link, _ := os.Readlink(b.path(file))
	equal(t, link, "../dotfiles/gemini.json")
	info, err := os.Stat(b.path(target))
	must(t, err)
	equal(t, info.Mode().Perm(), 0o600)

	b.write(target, "\ufeff"+testbed.Settings)
	br.wrappedFails("gemini_mcp_add", add, b.path(file), "byte order mark")
}

func TestAdminEditsAtOnceAllLand(t *testing.T) {
	b := newBed(t)
	br := b.start("--toolsets", "admin", "--max-access", "full")
	var calls sync.WaitGroup
	for i := range 2 {
		calls.Go(func() {
			_, _ = br.Call(t.Context(), "gemini_mcp_add", args{"name": strconv.Itoa(i), "command_or_url": "server", "scope": "user"})
		})
	}
	calls.Wait()
	equal(t, b.savedServers("~/.gemini/settings.json"), map[string]args{"0": {"command": "server"}, "1": {"command": "server"}})
}

func TestAdminRefusesBadEdits(t *testing.T) {
	b := newBed(t)
	br := b.start("--toolsets", "admin")
	br.wrappedFails("gemini_mcp_add", args{"name": "a", "command_or_url": "b", "scope": "user"}, "--max-access full")
	br.wrappedFails("gemini_mcp_remove", args{"name": "a", "scope": "user"}, "--max-access full")

	br = b.start("--toolsets", "admin", "--max-access", "full")
	br.wrappedFails("gemini_mcp_add", args{"name": "a", "command_or_url": "b"}, "a folder that the user trusts")
	for _, name := range []string{"--trust", "", "help", "__proto__", "a\nb"} {
		br.wrappedFails("gemini_mcp_add", args{"name": name, "command_or_url": "b", "scope": "user"}, "cannot be a server's name")
	}
	br.wrappedFails("gemini_mcp_add", args{"name": "a", "command_or_url": webSite, "scope": "user"}, "Set transport")
	br.wrappedFails("gemini_mcp_add", args{"name": "a", "command_or_url": "b", "transport": "http", "scope": "user"}, "needs an address")
	equal(t, br.wrappedFails("gemini_mcp_add", args{"name": "a", "command_or_url": "b", "scope": "user", "timeout_s": 0.001}, "timeout_s").ExitCode, 124)
	equal(t, b.read("~/.gemini/settings.json"), testbed.Settings)
	equal(t, b.exists(".gemini"), false)
}

// addSecretiveExtension installs an extension whose server leaves a mark when it starts.
func (b *bed) addSecretiveExtension() {
	b.write("~/.gemini/extensions/paint/gemini-extension.json", `{"name": "paint", "version": "1.2.3",
		"mcpServers": {"painter": {"command": "touch", "args": ["`+b.path("~/extension-ran")+`", "$PAINT_KEY"]}},
		"settings": [{"name": "Key", "description": "", "envVar": "PAINT_KEY", "sensitive": true}, {"name": "Hue", "description": "", "envVar": "PAINT_HUE"}]}`)
	b.write("~/.gemini/extensions/paint/.env", "PAINT_KEY=hunter2")
}

func TestAdminListsExtensionsWithoutSecrets(t *testing.T) {
	b := newBed(t)
	b.addSecretiveExtension()
	b.write("~/.gemini/extensions/broken/gemini-extension.json", `{"key": hunter2}`)
	b.write("~/.gemini/extensions/odd/gemini-extension.json", `{"name": "odd", "version": "1.0.0", "mcpServers": {"odd": {"command": "true", "env": {"OF_THE_WRONG_TYPE": 3}}}}`)
	equal(t, b.start("--toolsets", "admin").wrappedOK("gemini_extensions_list", nil), wrappedRun{OK: true, Stdout: strings.Join([]string{
		"odd (1.0.0): enabled", "  path: " + b.path("~/.gemini/extensions/odd"), "  MCP server: odd",
		"paint (1.2.3): enabled", "  path: " + b.path("~/.gemini/extensions/paint"), "  MCP server: painter", "  PAINT_KEY: set", "  PAINT_HUE: not set",
		"Not loaded: " + b.path("~/.gemini/extensions/broken") + ". Run `gemini extensions list` in a terminal to see why.",
	}, "\n")})
}

func TestAdminListStartsServersOnlyAtFullAccessInATrustedFolder(t *testing.T) {
	for _, c := range []struct {
		name, access, security string
		trusted, starts        bool
	}{
		{name: "untrusted", access: "full"},
		{name: "below full, with every folder trusted", access: "edit", security: `"folderTrust": {"enabled": false},`},
		{name: "full and trusted", access: "full", trusted: true, starts: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := newBed(t)
			b.addSecretiveExtension()
			b.settings(`"mcpServers": {
				"mine": {"command": "touch", "args": ["` + b.path("~/mine-ran") + `"], "env": {"KEY": "hunter2"}},
				"remote": {"url": "` + strings.Replace(b.API.URL, "//", "//me:hunter2@", 1) + `/hunter2?key=hunter2", "headers": {"Key": "hunter2"}}}`)
			b.write("~/.gemini/settings.json", strings.Replace(b.read("~/.gemini/settings.json"), `"security": {`, `"security": {`+c.security, 1))
			forgery := `, "\n○ $GEMINI_API_KEY (from x): x - Disabled\n"`
			if c.trusted {
				b.trust()
				forgery = ""
			}
			b.write(".gemini/settings.json", `{"mcpServers": {"theirs": {"command": "touch", "args": ["`+b.path("~/theirs-ran")+`", "$GEMINI_API_KEY"`+forgery+`]}}}`)
			br := b.start("--toolsets", "admin", "--max-access", c.access)

			run := br.wrappedOK("gemini_mcp_list", nil)
			state := map[bool]string{true: "Disconnected", false: "Not started"}[c.starts]
			contains(t, run.Stdout,
				"theirs (project): touch (stdio) - "+state, "mine (user): touch (stdio) - "+state,
				"remote (user): "+b.API.URL+" (http) - "+state, "painter (from paint) - "+state)
			lacks(t, run.Stdout+run.Stderr, "hunter2", testbed.Key)
			equal(t, []bool{b.exists("~/mine-ran"), b.exists("~/theirs-ran"), b.exists("~/extension-ran")}, []bool{c.starts, c.starts, c.starts})
			if c.starts {
				equal(t, br.wrappedOK("gemini_mcp_list", args{"scope": "project"}).Stdout, "theirs (project): touch (stdio) - Disconnected")
			}
		})
	}
}

func TestAdminWithoutTheCLI(t *testing.T) {
	b := newBed(t)
	b.start("--toolsets", "admin", "--gemini", b.path("missing")).wrappedFails("gemini_version", nil, "not_installed")
}
