package setup

import (
	"os"
	"path/filepath"
	"testing"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
)

func TestEachSystemsFiles(t *testing.T) {
	home := t.TempDir()
	at := func(name string) string { return filepath.Join(home, filepath.FromSlash(name)) }
	const store = "store/Packages/Claude_abc/LocalCache/Roaming/Claude"
	same(t, os.MkdirAll(at(store), 0o700), nil, nil)
	for _, c := range []struct {
		os, client string
		env        proc.Env
		want       string
	}{
		{"darwin", "claude-desktop", nil, "Library/Application Support/Claude/claude_desktop_config.json"},
		{"darwin", "vscode", proc.Env{"XDG_CONFIG_HOME": at("x")}, "Library/Application Support/Code/User/mcp.json"},
		{"linux", "vscode", proc.Env{"XDG_CONFIG_HOME": at("x")}, "x/Code/User/mcp.json"},
		{"linux", "claude-code", proc.Env{"CLAUDE_CONFIG_DIR": at("work")}, "work/.claude.json"},
		{"linux", "codex", proc.Env{"CODEX_HOME": at("work")}, "work/config.toml"},
		{"windows", "claude-desktop", proc.Env{"APPDATA": at("roaming")}, "roaming/Claude/claude_desktop_config.json"},
		{"windows", "claude-desktop", proc.Env{"LOCALAPPDATA": at("store")}, store + "/claude_desktop_config.json"},
		{"windows", "VS Code", nil, "AppData/Roaming/Code/User/mcp.json"},
		{"windows", "Cursor", nil, ".cursor/mcp.json"},
	} {
		client, err := FindClient(c.client)
		same(t, client.userFile(Machine{OS: c.os, Home: home, Env: c.env}), at(c.want), err)
	}
}

func TestMergeFlags(t *testing.T) {
	old := []string{"serve", "--root", "a", "--prewarm", "--root=b", "--allow", "git status", "--max-access=read"}
	merged := mergeFlags(old, []string{"--root=c", "--root=d", "--wait=1s"})
	same(t, merged, []string{"serve", "--root=c", "--root=d", "--prewarm", "--allow", "git status", "--max-access=read", "--wait=1s"}, nil)
	same(t, mergeFlags(merged, []string{"--root=c", "--root=d", "--wait=1s"}), merged, nil)
}

func TestAFileThatChangedMeanwhileIsLeftAlone(t *testing.T) {
	client, err := FindClient("claude-code")
	same(t, err, nil, nil)
	file, err := client.Open(Machine{Home: t.TempDir()}, User)
	same(t, err, nil, nil)
	change, err := file.Install(Name, nil)
	same(t, os.WriteFile(file.Path, []byte(`{"new": 1}`), 0o600), nil, err)

	_, err = change.Apply(t.TempDir())
	same(t, fault.Is(err, fault.Unavailable), true, nil)
	content, err := os.ReadFile(file.Path)
	same(t, string(content), `{"new": 1}`, err)
}
