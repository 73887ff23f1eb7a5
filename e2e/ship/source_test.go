//go:build ship

package ship

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/testbed"
)

// goInstall returns the folder that holds the installed binary.
func goInstall(t *testing.T) string {
	t.Helper()
	bin := t.TempDir()
	// The version comes from git by default, unless GOFLAGS has turned that off.
	install := exec.Command("go", "install", "-buildvcs=auto", "./cmd/gemini-bridge")
	install.Dir, install.Env = clone, append(os.Environ(), "GOBIN="+bin)
	run(t, install)
	return bin
}

func TestGoInstall(t *testing.T) {
	doesTheJob(t, filepath.Join(goInstall(t), "gemini-bridge"))
}

func TestClaudeCodePlugin(t *testing.T) {
	b := testbed.For(t)
	b.Env = b.Env.WithPath(append(b.Env.Path(), goInstall(t))).With(proc.Env{
		"ANTHROPIC_BASE_URL": b.API.URL, "ANTHROPIC_API_KEY": "stand-in", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
	})
	program, err := testbed.ClaudeCode()
	must(t, err)
	claude := func(args ...string) string { return run(t, b.Command(program, args...)) }

	// As if the user had answered the question on first opening the scratch project.
	must(t, testbed.WriteFile(filepath.Join(b.Home, ".claude.json"), `{"projects": {"`+b.Project+`": {"hasTrustDialogAccepted": true}}}`))
	marketplace := filepath.Join(clone, "packaging")
	claude("plugin", "validate", "--strict", marketplace)
	claude("plugin", "validate", "--strict", filepath.Join(marketplace, "claude-plugin"))
	claude("plugin", "marketplace", "add", marketplace)
	claude("plugin", "install", "gemini-bridge@gemini-bridge")
	contains(t, claude("mcp", "list"), "plugin:gemini-bridge:gemini-bridge", "Connected")
}
