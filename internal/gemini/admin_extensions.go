package gemini

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// Extension is an installed extension of the CLI. Its Servers and Settings hold
// the user's secrets in clear, so they must reach no result, error or log.
type Extension struct {
	Name     string                   `json:"name"`
	Version  string                   `json:"version"`
	Active   bool                     `json:"isActive"`
	Path     string                   `json:"path"`
	Servers  map[string]ServerCommand `json:"mcpServers"` // by name
	Settings []ExtensionSetting       `json:"resolvedSettings"`
}

// ServerCommand starts an MCP server, with ${extensionPath} and variables
// already replaced. Command is "" for a remote server.
type ServerCommand struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Cwd     string            `json:"cwd"`
	Env     map[string]string `json:"env"`
}

// ExtensionSetting is a variable that the CLI gives an extension's servers.
type ExtensionSetting struct {
	Variable  string `json:"envVar"`
	Value     string `json:"value"` // "" if the user has not set it
	Sensitive bool   `json:"sensitive"`
}

// Extensions asks the CLI for the user's extensions, which takes about a second
// and starts none of them. It asks in an empty folder, so that no project has a
// say in their commands or settings. Only ctx limits its time.
func (s *Service) Extensions(ctx context.Context) ([]Extension, error) {
	dir, err := s.opts.Workspace.EmptyDir()
	if err != nil {
		return nil, err
	}
	extensions, _, err := s.extensionsIn(ctx, dir)
	return extensions, err
}

// listStart is the first line of the JSON, which warnings may precede.
var listStart = regexp.MustCompile(`(?m)^\[\]?\r?$`)

// extensionsIn also returns the CLI's warnings, which may quote a broken file.
func (s *Service) extensionsIn(ctx context.Context, dir workspace.Path) (extensions []Extension, warnings string, err error) {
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
	dir, err := s.opts.Workspace.Dir("")
	if err != nil {
		return "", err
	}
	extensions, warnings, err := s.extensionsIn(ctx, dir)
	if err != nil {
		return "", err
	}
	var lines []string
	for _, extension := range extensions {
		lines = append(lines, extension.describe()...)
	}
	for _, match := range unloadable.FindAllStringSubmatch(warnings, -1) {
		lines = append(lines, fmt.Sprintf("Not loaded: %s. Run `gemini extensions list` in a terminal to see why.", match[1]+match[2]))
	}
	return cmp.Or(strings.Join(lines, "\n"), "No extensions are installed."), nil
}

func (e Extension) describe() []string {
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
