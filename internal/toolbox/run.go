package toolbox

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"gemini-bridge/internal/changeset"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/hostcmd"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/redact"
	"gemini-bridge/internal/workspace"
)

const (
	runTimeLimit = 10 * time.Minute
	// maxStreamBytes is how much of each of a command's two streams the model is given.
	maxStreamBytes = 20_000
)

// Commands runs commands for a run, and records what they change.
type Commands struct {
	Host    *hostcmd.Service
	Watcher *changeset.Watcher
}

// Around calls run, and records the files that changed meanwhile, also if ctx ends.
func (c *Commands) Around(ctx context.Context, run func() (hostcmd.Result, error)) (hostcmd.Result, error) {
	if err := c.Watcher.Before(ctx); err != nil {
		return hostcmd.Result{}, err
	}
	result, err := run()
	return result, cmp.Or(c.Watcher.After(context.WithoutCancel(ctx)), err)
}

type runArguments struct {
	Command string `json:"command"`
}

func (a runArguments) subject() string { return a.Command }

func runTool() tool {
	shell, _ := hostcmd.ShellCommand()
	return define(tool{
		Declaration: Declaration{Name: "run", Description: fmt.Sprintf(
			"Run a command line with %s in the working folder, for up to %.0f minutes. It gets no input, and whatever it starts ends with it.", shell, runTimeLimit.Minutes())},
		needs: workspace.Full, standsFor: []geminiconfig.Tool{geminiconfig.RunShell},
	}, (*invocation).runCommand)
}

func (c *invocation) runCommand(ctx context.Context, args runArguments) (Result, error) {
	c.decision.Program = hostcmd.ProgramOf(args.Command)
	if c.Scope.Policy.Check(geminiconfig.RunShell, geminiconfig.Arguments{"command": args.Command}) != nil {
		return Result{}, errPolicy
	}
	if redact.HasMask(args.Command) {
		return Result{}, fault.New(fault.Denied, "%w: a command cannot put back what a mask stands for. Change that file with edit or write", ErrMask)
	}
	var dir string
	if len(c.Scope.Dirs) > 0 {
		dir = c.Scope.Dirs[0].String()
	}
	result, err := c.Commands.Around(ctx, func() (hostcmd.Result, error) {
		return c.Commands.Host.Script(ctx, args.Command, hostcmd.Call{Dir: dir, Timeout: runTimeLimit})
	})
	switch {
	case fault.Is(err, fault.Timeout) && ctx.Err() == nil:
		return Result{Text: fmt.Sprintf("The command was stopped after %s.\n%s", runTimeLimit, c.CommandOutput(result.Output)), Failed: true}, nil
	case err != nil:
		return Result{}, err
	}
	return Result{Text: fmt.Sprintf("Exit code %d.\n%s", result.ExitCode, c.CommandOutput(result.Output))}, nil
}

// CommandOutput returns what a command printed, masked, as the model should see it.
// Of a long stream it keeps a little of the start, and the end, where failures are summed up.
func (t *Toolbox) CommandOutput(out proc.Output) string {
	var text strings.Builder
	for _, stream := range []struct {
		name string
		proc.Capture
	}{{"stdout", out.Stdout}, {"stderr", out.Stderr}} {
		// It is masked before it is cut, so that a cut cannot hide from the filter what a key is.
		masked := t.Outbox.Output(stream.name, strings.ToValidUTF8(stream.StartAndEnd(), "\uFFFD"))
		if len(masked) > maxStreamBytes {
			const start = maxStreamBytes / 5
			masked = strings.ToValidUTF8(masked[:start]+"\n[The middle is cut. To see it, send the output to a file, and search that.]\n"+masked[len(masked)-maxStreamBytes+start:], "")
		}
		if strings.TrimSpace(masked) != "" {
			fmt.Fprintf(&text, "%s:\n%s\n", stream.name, strings.TrimRight(masked, "\n"))
		}
	}
	return text.String()
}
