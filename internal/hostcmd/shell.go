package hostcmd

import (
	"cmp"
	"context"
	"runtime"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// HasShell reports whether the user has switched the shell on.
func (s *Service) HasShell() bool { return s.opts.Shell }

// ShellCommand returns the shell, and the arguments that come before a script.
// cmd.exe would misread the quotes in one.
func ShellCommand() (program string, args []string) {
	if runtime.GOOS == "windows" {
		return "powershell", []string{"-NoProfile", "-NonInteractive", "-Command"}
	}
	return "/bin/sh", []string{"-c", "--"}
}

// Shell runs a script with the user's whole account: only its first folder is
// held to the roots.
func (s *Service) Shell(ctx context.Context, script string, call Call) (Result, error) {
	if !s.opts.Shell {
		return Result{}, fault.New(fault.Denied, "the shell is off. The user can start gemini-bridge with MCP_BASH_ALLOW=1")
	}
	if err := s.opts.MaxAccess.Require(workspace.Edit); err != nil {
		return Result{}, err
	}
	if strings.TrimSpace(script) == "" {
		return Result{}, fault.New(fault.Invalid, "cmd is empty. Give the command line to run")
	}
	dir, err := s.opts.Workspace.Dir(call.Dir)
	if err != nil {
		return Result{}, err
	}
	program, args := ShellCommand()
	return s.run(ctx, invocation{
		program: program, args: append(args, script), dir: dir, stdin: call.Stdin,
		timeout: cmp.Or(call.Timeout, s.opts.Timeout, shellTimeout),
	})
}
