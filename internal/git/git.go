// Package git runs git to learn about a repository. It changes nothing there:
// not the index, the stash or a ref.
package git

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
)

// The limits of one run of git.
const (
	timeLimit   = time.Minute
	outputLimit = 256 << 20
)

// ErrNotInstalled is the error of [Client.Run] where there is no git.
var ErrNotInstalled = fault.New(fault.NotInstalled, "git is not installed, or is only inside a shared folder. Install it from git-scm.com")

// ErrFailed is in the chain of the error for a git that ran and reported a failure.
var ErrFailed = errors.New("failed")

// Client runs the user's git. It is safe for concurrent use, and must not be
// copied. The zero value behaves as if git were not installed.
type Client struct {
	Procs *proc.Supervisor
	Env   proc.Env
	// ProgramDirs returns the folders in which to look for git.
	ProgramDirs func() []string

	mu       sync.Mutex
	indexes  map[string]stamped[Index] // by repository
	settings map[string]stamped[Settings]
}

// Run runs git in dir and returns what it printed. It switches off the file
// system monitor, which a repository's own config could use to start a program.
func (c *Client) Run(ctx context.Context, dir, stdin string, args ...string) ([]byte, error) {
	if c.Procs == nil {
		return nil, ErrNotInstalled
	}
	program, found := proc.Find("git", c.ProgramDirs())
	if !found {
		return nil, ErrNotInstalled
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, fault.New(fault.Timeout, "git %s took over %s in %s. Try again", args[0], timeLimit, dir))
	defer cancel()
	command := proc.Command{Path: program, Args: []string{"-c", "core.fsmonitor=", "--no-pager", "--no-optional-locks"}, Dir: dir, Env: c.environment()}
	out, err := c.Procs.Run(ctx, command.With(args...), stdin, outputLimit)
	switch {
	case err != nil:
		return nil, err
	case out.ExitCode != 0:
		return nil, fault.New(fault.Unavailable, "git %s %w in %s: %.300s", args[0], ErrFailed, dir, strings.TrimSpace(string(out.Stderr.Kept)))
	case out.Stdout.Dropped > 0:
		return nil, fault.New(fault.TooLarge, "git %s printed over %d MB in %s, which is the limit", args[0], outputLimit>>20, dir)
	}
	return out.Stdout.Kept, nil
}

// environment keeps the variables through which the user chooses git's config.
func (c *Client) environment() proc.Env {
	env := c.Env.Minimal()
	for name, value := range c.Env {
		if strings.HasPrefix(name, "GIT_CONFIG_") {
			env[name] = value
		}
	}
	return env
}

// ask is Run for a question that has an empty answer where git is missing or
// does not accept the repository.
func (c *Client) ask(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := c.Run(ctx, dir, "", args...)
	if errors.Is(err, ErrNotInstalled) || errors.Is(err, ErrFailed) {
		return "", nil
	}
	return string(out), err
}
