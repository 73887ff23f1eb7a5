package admin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/workspace"
)

// SettingsScope names one of the CLI's settings files.
type SettingsScope string

// The scopes, as the CLI's --scope takes them.
const (
	UserSettings    SettingsScope = "user"
	ProjectSettings SettingsScope = "project" // of the default folder
)

// settingsFiles are the files that list MCP servers for the default folder.
type settingsFiles struct {
	dir    workspace.Path
	trusts bool
	paths  map[SettingsScope]string // lacks the project's if there is none
}

func (s *Service) findSettings() (files settingsFiles, err error) {
	if files.dir, err = s.Workspace.Dir(""); err != nil {
		return files, err
	}
	config, err := geminiconfig.Load(s.Home, s.Env)
	if err == nil {
		_, files.trusts, err = config.InFolder(files.dir.String())
	}
	if err != nil {
		return files, err
	}
	files.paths = map[SettingsScope]string{UserSettings: config.File("settings.json")}
	if home, _ := filepath.EvalSymlinks(config.Home); files.dir.IsEmptyDir() || home == files.dir.String() {
		return files, nil
	}
	files.paths[ProjectSettings] = filepath.Join(files.dir.String(), ".gemini", "settings.json")
	_, err = s.Workspace.Resolve("", files.paths[ProjectSettings]) // It may be a link out of the roots.
	return files, err
}

// savedServer is what may be shown of an entry in a settings file, whose
// references to variables are still unexpanded.
type savedServer struct {
	Command string `json:"command"`
	URL     string `json:"url"`
	HTTPURL string `json:"httpUrl"`
	Type    string `json:"type"`
}

func (f settingsFiles) servers(scope SettingsScope) (map[string]savedServer, error) {
	var saved struct {
		Servers map[string]savedServer `json:"mcpServers"`
	}
	if path, found := f.paths[scope]; found {
		err := geminiconfig.ReadJSON(&saved, path)
		return saved.Servers, err
	}
	return nil, nil
}

// target leaves out arguments and all of an address but its host: users keep keys in both.
func (s savedServer) target() string {
	address := cmp.Or(s.HTTPURL, s.URL)
	if address == "" {
		program, _, _ := strings.Cut(s.Command, " -")
		return fault.Shorten(program) + " (stdio)"
	}
	origin := "an address"
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		origin = parsed.Scheme + "://" + parsed.Host
	}
	return fmt.Sprintf("%s (%s)", origin, cmp.Or(s.Type, "http"))
}

// serverLine is a server in `gemini mcp list`: its name, extension and state.
// Between them comes its command line, with variables expanded.
var serverLine = regexp.MustCompile(`(?m)^[✓…⛔○✗] (.+?)(?: \(from (.+?)\))?: (?s:.*?) - (Connected|Connecting|Blocked|Disabled|Disconnected)\r?$`)

type listedServer struct{ extension, state string }

// DescribeServers lists the MCP servers of a scope, or for "" of every source.
//
// The CLI's own listing starts every server, so it is let do that only at full
// access in a trusted folder. Anywhere else it runs distrustful, which starts
// nothing, and away from the project, whose entries could make it print any variable.
func (s *Service) DescribeServers(ctx context.Context, only SettingsScope) (string, error) {
	files, err := s.findSettings()
	if err != nil {
		return "", err
	}
	untried := ""
	if !s.MaxAccess.Includes(workspace.Full) {
		untried = "No server was started: that needs --max-access full."
	} else if !files.trusts {
		untried = "No server was started: Gemini uses none in a folder that the user has not trusted."
	}
	listed, err := s.listServers(ctx, files.dir, untried == "")
	if err != nil {
		return "", err
	}

	var lines []string
	// The project's entry wins over the user's, so it takes the CLI's line first.
	for _, scope := range []SettingsScope{ProjectSettings, UserSettings} {
		saved, err := files.servers(scope)
		if err != nil {
			return "", err
		}
		for _, name := range slices.Sorted(maps.Keys(saved)) {
			if only == "" || only == scope {
				lines = append(lines, fmt.Sprintf("%s (%s): %s - %s", name, scope, saved[name].target(), stateOf(listed[name], untried)))
			}
			delete(listed, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		if only == "" {
			lines = append(lines, fmt.Sprintf("%s (from %s) - %s", name, cmp.Or(listed[name].extension, "the system's settings"), stateOf(listed[name], untried)))
		}
	}
	if len(lines) == 0 {
		return "No MCP servers are configured.", nil
	}
	return strings.Join(append(lines, untried), "\n"), nil
}

func stateOf(server listedServer, untried string) string {
	if untried != "" && server.state != "Blocked" {
		return "Not started"
	}
	return cmp.Or(server.state, "Not used")
}

func (s *Service) listServers(ctx context.Context, dir workspace.Path, start bool) (listed map[string]listedServer, err error) {
	var env proc.Env
	if !start {
		env = proc.Env{geminiconfig.TrustVariable: "false"}
		if dir, err = s.Workspace.EmptyDir(); err != nil {
			return nil, err
		}
	}
	out, err := s.subcommand(ctx, dir, env, "mcp", "list")
	if err != nil {
		return nil, err
	}
	if out.exitCode != 0 {
		return nil, fault.New(fault.Crashed, "Gemini CLI gave no list of MCP servers (exit code %d). Run `gemini mcp list` in a terminal to see why", out.exitCode)
	}
	listed = map[string]listedServer{}
	for _, line := range serverLine.FindAllStringSubmatch(out.text, -1) {
		listed[line[1]] = listedServer{extension: line[2], state: line[3]}
	}
	return listed, nil
}
