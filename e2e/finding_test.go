package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/testbed"
)

func TestFindsGeminiFromAShortPath(t *testing.T) {
	cli, err := testbed.Tool("gemini", "gemini")
	must(t, err)
	node, err := exec.LookPath("node")
	must(t, err)
	for name, dir := range map[string]string{
		"nvm": "~/.nvm/versions/node/v22.1.0/bin", "fnm": "~/.local/share/fnm/node-versions/v22.1.0/installation/bin",
		"volta": "~/.volta/bin", "homebrew": "~/.linuxbrew/bin", "npm prefix": "~/my packages/bin",
	} {
		t.Run(name, func(t *testing.T) {
			b := newBedOn(t, engine.CLI)
			b.write("~/.npmrc", "fund=false\r\nprefix = ~/my packages\r\n")
			b.link(dir+"/gemini", cli)
			b.link(dir+"/node", node)
			b.Env["PATH"] = "/usr/bin:/bin"
			br := b.start()
			equal(t, br.ok("gemini_prompt", args{"prompt": "hi"}).Response, "echo: hi")
			contains(t, br.ok("gemini_status", nil).Text, b.path(dir+"/gemini"), b.path(dir+"/node"))
		})
	}
}

func TestWindowsShimRunsWithNodeAndNoShell(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	cli, err := testbed.Tool("gemini", "gemini")
	must(t, err)
	b.write("~/npm/gemini.cmd", "@ECHO off\r\n")
	b.link("~/npm/node_modules", filepath.Dir(filepath.Dir(cli)))
	equal(t, b.start("--gemini", "~/npm/gemini.cmd").ok("gemini_prompt", args{"prompt": "hi"}).Response, "echo: hi")
}

func TestChildrenDoNotGetTheClientsTokens(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	for _, name := range []string{"CLAUDE_CODE_SESSION", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "GEMINI_BRIDGE_TOKEN"} {
		b.Env[name] = secret
	}
	b.Env["JAVA_HOME"] = "/opt/java"
	b.start().ok("gemini_prompt", args{"prompt": "hi"})
	environment, err := os.ReadFile("/proc/" + strconv.Itoa(b.Workers()[0]) + "/environ")
	must(t, err)
	lacks(t, string(environment), secret)
	contains(t, string(environment), "JAVA_HOME=/opt/java")
}

func TestGeminiStartingThisBridgeDoesNotRecurse(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	b.trust()
	b.settings(`"mcpServers": {"bridge": {"command": "` + binary + `", "args": ["--prewarm", "--max-access", "full"]}}`)
	b.start("--max-access", "full").ok("gemini_task", args{"prompt": "hi", "access": "full"})
	lacks(t, string(b.lastRequest().Tools), "gemini_prompt")
	equal(t, len(b.Workers()), 1)
}

func TestResumesWithOnlyAKey(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	// With no base URL among its variables, the bridge sees what it would in real life.
	cli, err := testbed.Tool("gemini", "gemini")
	must(t, err)
	b.write("~/gemini", "#!/bin/sh\nenv >"+b.Dir+"/env\nGOOGLE_GEMINI_BASE_URL="+b.API.URL+" exec "+cli+" \"$@\"\n")
	must(t, os.Chmod(b.path("~/gemini"), 0o700))
	delete(b.Env, "GOOGLE_GEMINI_BASE_URL")
	settings := strings.Replace(testbed.Settings, `"selectedType": "gemini-api-key"`, "", 1)
	b.write("~/.gemini/settings.json", settings)

	session := b.start("--gemini", "~/gemini").ok("gemini_prompt", args{"prompt": "one"}).SessionID
	b.start("--gemini", "~/gemini").ok("gemini_prompt", args{"prompt": "two", "session_id": session})
	contains(t, b.read(b.Dir+"/env"), "GEMINI_CLI_AUTH_OVERRIDE=gemini-api-key")
	equal(t, b.read("~/.gemini/settings.json"), settings)
}
