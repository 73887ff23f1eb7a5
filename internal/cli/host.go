package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"gemini-bridge/internal/config"
	"gemini-bridge/internal/hostcmd"
	"gemini-bridge/internal/workspace"
)

func (b *bridge) newHost() (*hostcmd.Service, error) {
	opts := hostcmd.Options{
		Shell: b.config.Shell, MaxAccess: b.MaxAccess, MaxOutput: utf8.UTFMax * b.MaxOut,
		Home: b.home, Env: b.env, Workspace: b.Workspace, Procs: b.procs,
	}
	if b.config.Origin("default-timeout-s") != "" {
		opts.Timeout = b.DefaultTimeout
	}
	if opts.Shell && !b.MaxAccess.Includes(workspace.Edit) {
		slog.Warn("Shell is not offered, because no shell can be held to --max-access read")
	}
	for _, text := range b.config.Allow {
		rule, err := hostcmd.ParseRule(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", b.config.Origin("allow"), err)
		}
		opts.Allow = append(opts.Allow, rule)
	}
	var err error
	if opts.Tools, err = b.declaredTools(); err != nil {
		return nil, err
	}
	return hostcmd.New(opts), nil
}

func (b *bridge) declaredTools() (declared []*hostcmd.Tool, err error) {
	tables, err := config.Tools[hostcmd.Declaration](b.config)
	if err != nil || len(tables) == 0 {
		return nil, err
	}
	// A client's permissions go by name, so a name must not change its meaning with the toolsets.
	builtIn := b.builtInToolNames()
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		if slices.ContainsFunc(builtIn, func(taken string) bool { return strings.EqualFold(taken, name) }) {
			return nil, fmt.Errorf("%s: tools.%s: a built-in tool has this name. Choose another", b.config.ToolPlace(name), name)
		}
		t, err := hostcmd.Declare(name, tables[name])
		if wrong, ok := errors.AsType[*hostcmd.DeclarationError](err); ok {
			return nil, fmt.Errorf("%s: %w", b.config.ToolPlace(wrong.Keys...), err)
		}
		declared = append(declared, t)
	}
	return declared, nil
}
