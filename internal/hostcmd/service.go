// Package hostcmd runs the host commands that the user allows: the allowlist,
// declared tools and, if it is switched on, the shell.
package hostcmd

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/workspace"
)

const (
	// TimedOut is the exit code of a command that passed its time limit, as with timeout(1).
	TimedOut = 124

	commandTimeout = 30 * time.Second
	shellTimeout   = 120 * time.Second
)

// Options configure a [Service]. With the zero value nothing may run.
type Options struct {
	Allow []Rule
	Tools []*Tool
	Shell bool // whether [Service.Shell] may run

	MaxAccess workspace.Access
	// Timeout limits a command that has no limit of its own. Zero means 30
	// seconds, and 120 for the shell.
	Timeout   time.Duration
	MaxOutput int // bytes kept of each output stream

	Home      string
	Env       proc.Env // what commands' environments derive from
	Workspace *workspace.Workspace
	Procs     *proc.Supervisor
}

// Service runs host commands. It is safe for concurrent use.
type Service struct {
	opts Options
	// usualDirs are where to look for a program that is not on PATH.
	usualDirs func() []string
}

// New returns a Service. It looks for no program until one is needed.
func New(opts Options) *Service {
	return &Service{opts: opts, usualDirs: sync.OnceValue(func() []string { return proc.NodeDirs(opts.Home, opts.Env) })}
}

// Call is what any kind of command takes besides its arguments.
type Call struct {
	Dir     string // inside the roots; "" is the default folder
	Stdin   string
	Timeout time.Duration // zero is the default
}

// Result is what a command left. An exit code other than 0 is not an error.
// After an error of kind [fault.Timeout], it holds the output so far.
type Result struct {
	proc.Output
	Dir     string // where it ran; "" if it did not
	Program string
}

// invocation is a command that the user's settings allow.
type invocation struct {
	program string
	args    []string
	dir     workspace.Path
	env     proc.Env // on top of the minimal one
	stdin   string
	timeout time.Duration
}

func (s *Service) run(ctx context.Context, in invocation) (Result, error) {
	if err := errors.Join(checkArguments(in.args), checkRepository(in.program, in.dir.String())); err != nil {
		return Result{}, err
	}
	command, err := s.command(in.program)
	if err != nil {
		return Result{}, err
	}
	command.Args, command.Dir, command.Env = in.args, in.dir.String(), command.Env.With(in.env)

	limit := cmp.Or(in.timeout, s.opts.Timeout, commandTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit,
		fault.New(fault.Timeout, "%s was stopped at its time limit of %s. Give it less to do, or a larger timeout_s", in.program, limit))
	defer cancel()
	output, err := s.opts.Procs.Run(ctx, command, in.stdin, s.opts.MaxOutput)
	if fault.Is(err, fault.Timeout) {
		output.ExitCode = TimedOut
	}
	return Result{Output: output, Dir: command.Dir, Program: in.program}, explainStart(err)
}

func checkArguments(args []string) error {
	for _, arg := range args {
		if strings.ContainsRune(arg, 0) {
			return fault.New(fault.Invalid, "the argument %.40q holds a NUL character, which no program can be given. Leave it out", arg)
		}
	}
	return nil
}
