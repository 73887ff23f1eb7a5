package main

import (
	"context"
	"os/exec"
	"strings"

	"gemini-bridge/internal/engine"
)

// benchCommands times a program by itself and through shell_exec.
func benchCommands(ctx context.Context, r *rig) error {
	if err := r.makeRepository(r.Project, 0); err != nil {
		return err
	}
	client, err := r.start(ctx, engine.Auto, "--allow", "true", "--allow", "git status")
	if err != nil {
		return err
	}
	defer client.Close()

	header("Command", "By itself", "Through `shell_exec`", "Added")
	for _, c := range []struct{ line, want string }{{"true", ""}, {"git status", "nothing to commit"}} {
		words := strings.Fields(c.line)
		program, err := exec.LookPath(words[0])
		if err != nil {
			return err
		}
		costs, err := byTurns(300, func(int) (cost, error) {
			return timed(func() (string, error) { return r.output(program, words[1:]...) })
		}, func(int) (cost, error) {
			_, took, err := timeCall(ctx, client, "shell_exec", args{"command": words[0], "args": words[1:]}, c.want)
			return took, err
		})
		if err != nil {
			return err
		}
		alone, bridged := costs[0].wall, costs[1].wall
		row(code(c.line), ms(alone), ms(bridged), ms(bridged-alone))
	}
	return nil
}
