package cli

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/gemini"
	"gemini-bridge/internal/proc"
)

// findNanoBanana is [imagegen.Options.FindExtension].
func (b *bridge) findNanoBanana(ctx context.Context) (*proc.Command, error) {
	extensions, err := b.Gemini.Extensions(ctx)
	for _, extension := range extensions {
		if !extension.Active || !strings.EqualFold(extension.Name, "nanobanana") {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(extension.Servers)) {
			if server := extension.Servers[name]; server.Command != "" {
				return b.serverCommand(extension, server)
			}
		}
	}
	return nil, err
}

// serverCommand makes a command that runs from any folder and with a short PATH.
func (b *bridge) serverCommand(extension gemini.Extension, server gemini.ServerCommand) (*proc.Command, error) {
	command := &proc.Command{Path: server.Command, Args: server.Args, Env: proc.Env{}}
	for _, setting := range extension.Settings {
		if setting.Value != "" {
			command.Env[setting.Variable] = setting.Value
		}
	}
	command.Env = command.Env.With(server.Env)
	if filepath.IsAbs(command.Path) {
		return command, nil
	}
	dirs := slices.Concat(b.env.Path(), proc.NodeDirs(b.home, b.env))
	if b.config.Gemini != "" {
		dirs = append(dirs, filepath.Dir(b.config.Gemini))
	}
	var found bool
	if command.Path, found = proc.Find(server.Command, dirs); !found {
		return nil, fault.New(fault.NotInstalled, "the NanoBanana extension runs %s, which was not found. Install it, or add its folder with --extra-paths", server.Command)
	}
	return command, nil
}
