// Package admin runs Gemini CLI's subcommands, to inspect and change its set-up.
package admin

import (
	"context"
	"regexp"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/workspace"
)

// Service runs the subcommands. It is safe for concurrent use.
type Service struct {
	// Command returns the CLI, with no arguments yet, as it should run in dir.
	Command func(dir string) (proc.Command, error)

	Program   string   // the path that the user gave for the CLI, or ""
	Home      string   // the user's home folder
	Env       proc.Env // the bridge's environment
	StateDir  string
	MaxAccess workspace.Access
	Workspace *workspace.Workspace
	Procs     *proc.Supervisor
}

// maxSubcommandOutput is far above a list of extensions, which holds the text of all their skills.
const maxSubcommandOutput = 32 << 20

// exitBadSettings is the CLI's exit code when it prints rejectedSettings, which goes on to quote the file.
const exitBadSettings = 52

var rejectedSettings = regexp.MustCompile(`(?m)^Error in (.+?\.json): `)

// printed is what a subcommand of the CLI left. It may hold the user's secrets.
type printed struct {
	exitCode int
	text     string // stdout, then stderr: CLI 0.72 prints most results on the latter
}

// subcommand runs the CLI in dir to its end, with env added to its environment.
func (s *Service) subcommand(ctx context.Context, dir workspace.Path, env proc.Env, args ...string) (printed, error) {
	command, err := s.Command(dir.String())
	if err != nil {
		return printed{}, err
	}
	command.Env = command.Env.With(env)
	out, err := s.Procs.Run(ctx, command.With(args...), "", maxSubcommandOutput)
	if err == nil && out.Stdout.Dropped+out.Stderr.Dropped > 0 {
		err = fault.New(fault.TooLarge, "gemini %s printed over %d MB. Run it in a terminal to see why", args[0], maxSubcommandOutput>>20)
	}
	text := strings.TrimSpace(string(out.Stdout.Kept) + string(out.Stderr.Kept))
	if file := rejectedSettings.FindStringSubmatch(text); file != nil && out.ExitCode == exitBadSettings {
		err = fault.New(fault.Invalid, "Gemini CLI cannot read %s. Save it as JSON in UTF-8, with no byte order mark and no trailing comma", file[1])
	}
	return printed{out.ExitCode, text}, err
}

// failure quotes only the last line, which is where the CLI says why it gave up.
func (p printed) failure(subcommand string) error {
	last := p.text[strings.LastIndexByte(p.text, '\n')+1:]
	return fault.New(fault.Crashed, "`gemini %s` failed with exit code %d: %s. Run it in a terminal to see more", subcommand, p.exitCode, strings.TrimSuffix(fault.Shorten(last), "."))
}

var versionLine = regexp.MustCompile(`(?m)^\d+\.\d+\.\d+\S*`)

// Version asks the CLI for its version.
func (s *Service) Version(ctx context.Context) (string, error) {
	dir, err := s.Workspace.EmptyDir()
	if err != nil {
		return "", err
	}
	out, err := s.subcommand(ctx, dir, nil, "--version")
	version := versionLine.FindString(out.text)
	if err == nil && version == "" {
		err = out.failure("--version")
	}
	return version, err
}
