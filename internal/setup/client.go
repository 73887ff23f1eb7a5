// Package setup registers the bridge with MCP clients, and checks the set-up.
//
// A client's config file belongs to the user and holds secrets. An edit changes
// only the bridge's entry, and no diff or error quotes the rest of the file.
package setup

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gemini-bridge/internal/fault"
)

// Scope chooses between a client's config files.
type Scope string

// The scopes.
const (
	User    Scope = "user"    // all of one user's projects
	Project Scope = "project" // a file that a team commits
)

// Client is an MCP client that the bridge can register with.
type Client struct {
	Name  string // on the command line
	Title string
	// Desktop is true of an app that starts without the shell's variables.
	Desktop bool

	format      format
	userFile    func(Machine) string
	projectFile string // "" if the client has no project folder
	projectDir  string // how its config spells the project folder
	// adapt adds to an entry what this client needs. It may be nil.
	adapt func(*Entry)
}

// workspaceFolder is what Cursor and VS Code replace with the project folder.
const workspaceFolder = "${workspaceFolder}"

// Clients returns every client that the bridge knows.
func Clients() []Client {
	declareStdio := func(e *Entry) { e.Type = "stdio" }
	return []Client{{
		Name: "claude-code", Title: "Claude Code", format: jsonFormat{"mcpServers"}, adapt: declareStdio,
		userFile: func(m Machine) string {
			return filepath.Join(cmp.Or(m.Env["CLAUDE_CONFIG_DIR"], m.Home), ".claude.json")
		},
		projectFile: ".mcp.json",
	}, {
		Name: "claude-desktop", Title: "Claude Desktop", Desktop: true, format: jsonFormat{"mcpServers"},
		userFile: claudeDesktopFile,
	}, {
		Name: "codex", Title: "Codex", format: tomlFormat{"mcp_servers"}, adapt: adaptToCodex,
		userFile: func(m Machine) string {
			return filepath.Join(cmp.Or(m.Env["CODEX_HOME"], filepath.Join(m.Home, ".codex")), "config.toml")
		},
		projectFile: ".codex/config.toml",
	}, {
		Name: "cursor", Title: "Cursor", Desktop: true, format: jsonFormat{"mcpServers"}, adapt: declareStdio,
		userFile:    func(m Machine) string { return filepath.Join(m.Home, ".cursor", "mcp.json") },
		projectFile: ".cursor/mcp.json", projectDir: workspaceFolder,
	}, {
		Name: "vscode", Title: "VS Code", Desktop: true, format: jsonFormat{"servers"}, adapt: declareStdio,
		userFile:    func(m Machine) string { return filepath.Join(m.configDir(), "Code", "User", "mcp.json") },
		projectFile: ".vscode/mcp.json", projectDir: workspaceFolder,
	}}
}

// ClientNames returns the name of every client.
func ClientNames() (names []string) {
	for _, client := range Clients() {
		names = append(names, client.Name)
	}
	return names
}

// FindClient takes a client's name or title, in any letter case.
func FindClient(name string) (Client, error) {
	for _, client := range Clients() {
		if strings.EqualFold(name, client.Name) || strings.EqualFold(name, client.Title) {
			return client, nil
		}
	}
	return Client{}, fault.New(fault.Invalid, "there is no client called %q. Choose from %s", name, strings.Join(ClientNames(), ", "))
}

// HasProject reports whether the client works in a project folder, which the
// bridge then shares without being told to.
func (c Client) HasProject() bool { return c.projectFile != "" }

// IsOn reports whether the client has left its file, or its own folder, on m.
func (c Client) IsOn(m Machine) bool {
	trace := c.userFile(m)
	if dir := filepath.Dir(trace); dir != filepath.Clean(m.Home) {
		trace = dir
	}
	_, err := os.Stat(trace)
	return err == nil
}

func (c Client) path(m Machine, scope Scope) (string, error) {
	switch {
	case scope == User:
		return c.userFile(m), nil
	case scope != Project:
		return "", fault.New(fault.Invalid, "the scope cannot be %q. Choose user or project", scope)
	case !c.HasProject():
		return "", fault.New(fault.Invalid, "%s has no project file. Leave out --scope, and name folders with --root", c.Title)
	case m.isAtHome():
		return "", fault.New(fault.Invalid, "the home folder is not a project. Change to the project's folder, or leave out --scope")
	}
	return filepath.Join(m.Project, filepath.FromSlash(c.projectFile)), nil
}

// claudeDesktopFile prefers the private copy of the config folder that Windows
// gives an app from its store.
func claudeDesktopFile(m Machine) string {
	const name = "claude_desktop_config.json"
	if m.OS == "windows" {
		packages := filepath.Join(cmp.Or(m.Env["LOCALAPPDATA"], filepath.Join(m.Home, "AppData", "Local")), "Packages")
		if found, _ := fs.Glob(os.DirFS(packages), "Claude_*/LocalCache/Roaming/Claude"); len(found) > 0 {
			return filepath.Join(packages, found[0], name)
		}
	}
	return filepath.Join(m.configDir(), "Claude", name)
}
