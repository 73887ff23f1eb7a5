package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/workspace"
)

// extension is an installed extension of the CLI. Its Servers and Settings hold
// the user's secrets in clear, so they must reach no result, error or log.
type extension struct {
	Name     string                     `json:"name"`
	Version  string                     `json:"version"`
	Active   bool                       `json:"isActive"`
	Path     string                     `json:"path"`
	Servers  map[string]extensionServer `json:"mcpServers"` // by name
	Settings []struct {
		Variable string `json:"envVar"`
		Value    string `json:"value"` // "" if the user has not set it
	} `json:"resolvedSettings"`
}

// extensionServer starts an MCP server, with ${extensionPath} and variables
// already replaced. Command is "" for a remote server.
type extensionServer struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Env     proc.Env `json:"env"`
}

// ExtensionServer returns the first local server of an enabled extension, with
// only the variables that the extension adds, or nil if there is none.
//
// It asks the CLI, which takes about a second, in an empty folder, so that no
// project has a say in the command or its settings. Only ctx limits its time.
func (s *Service) ExtensionServer(ctx context.Context, name string) (*proc.Command, error) {
	dir, err := s.Workspace.EmptyDir()
	if err != nil {
		return nil, err
	}
	extensions, _, err := s.extensionsIn(ctx, dir)
	for _, e := range extensions {
		if !e.Active || !strings.EqualFold(e.Name, name) {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(e.Servers)) {
			if server := e.Servers[key]; server.Command != "" {
				return s.serverCommand(e, server)
			}
		}
	}
	return nil, err
}

// serverCommand finds the program even with a desktop app's short PATH. It passes
// over the project's folders there, whose programs a caller can rewrite.
func (s *Service) serverCommand(e extension, server extensionServer) (*proc.Command, error) {
	settings := proc.Env{}
	for _, setting := range e.Settings {
		if setting.Value != "" {
			settings[setting.Variable] = setting.Value
		}
	}
	command := &proc.Command{Path: server.Command, Args: server.Args, Env: settings.With(server.Env)}
	if filepath.IsAbs(command.Path) {
		return command, nil
	}
	dirs := slices.Concat(s.Workspace.ProgramDirs(), proc.NodeDirs(s.Home, s.Env))
	if s.Program != "" {
		dirs = append(dirs, filepath.Dir(s.Program))
	}
	var found bool
	if command.Path, found = proc.Find(server.Command, dirs); !found {
		return nil, fault.New(fault.NotInstalled, "the extension %s runs %s, which was not found outside the shared folders. Install it, or add its folder with --extra-paths", e.Name, server.Command)
	}
	return command, nil
}

// listStart is the first line of the JSON, which warnings may precede.
var listStart = regexp.MustCompile(`(?m)^\[\]?\r?$`)

// extensionsIn also returns the CLI's warnings, which may quote a broken file.
func (s *Service) extensionsIn(ctx context.Context, dir workspace.Path) (extensions []extension, warnings string, err error) {
	out, err := s.subcommand(ctx, dir, nil, "extensions", "list", "--output-format=json")
	if err != nil {
		return nil, "", err
	}
	if start := listStart.FindStringIndex(out.text); start != nil && out.exitCode == 0 {
		err := json.NewDecoder(strings.NewReader(out.text[start[0]:])).Decode(&extensions)
		// The CLI does not check a manifest's types, and one odd field must not hide the rest.
		if err == nil || errors.As(err, new(*json.UnmarshalTypeError)) {
			return extensions, out.text[:start[0]], nil
		}
	}
	return nil, "", fault.New(fault.Crashed, "Gemini CLI gave no list of extensions (exit code %d). Run `gemini extensions list` in a terminal to see why", out.exitCode)
}

// unloadable finds the folder in the CLI's warnings about an extension that it left out.
var unloadable = regexp.MustCompile(`(?m)^Warning: Skipping extension in (.+?): |^Failed to load extension (.+?)\. (?:The|This|Extensions) `)

// DescribeExtensions lists the extensions as they apply to the default folder.
// It gives no command and no value, since any of them may hold a secret.
func (s *Service) DescribeExtensions(ctx context.Context) (string, error) {
	dir, err := s.Workspace.Dir("")
	if err != nil {
		return "", err
	}
	extensions, warnings, err := s.extensionsIn(ctx, dir)
	if err != nil {
		return "", err
	}
	var lines []string
	for _, e := range extensions {
		lines = append(lines, e.describe()...)
	}
	for _, match := range unloadable.FindAllStringSubmatch(warnings, -1) {
		lines = append(lines, fmt.Sprintf("Not loaded: %s. Run `gemini extensions list` in a terminal to see why.", match[1]+match[2]))
	}
	return cmp.Or(strings.Join(lines, "\n"), "No extensions are installed."), nil
}

func (e extension) describe() []string {
	state := "disabled"
	if e.Active {
		state = "enabled"
	}
	lines := []string{fmt.Sprintf("%s (%s): %s", e.Name, e.Version, state), "  path: " + e.Path}
	for _, name := range slices.Sorted(maps.Keys(e.Servers)) {
		lines = append(lines, "  MCP server: "+name)
	}
	for _, setting := range e.Settings {
		if setting.Value == "" {
			lines = append(lines, "  "+setting.Variable+": not set")
		} else {
			lines = append(lines, "  "+setting.Variable+": set")
		}
	}
	return lines
}
