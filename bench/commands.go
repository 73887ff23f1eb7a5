package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"gemini-bridge/internal/testbed"
)

// benchCommands times a program by itself and through shell_exec, by turns, so
// that a busy spell slows both.
func benchCommands(ctx context.Context, r *rig) error {
	const rounds = 300
	if out, err := r.Command("git", "init", "-q").CombinedOutput(); err != nil {
		return fmt.Errorf("git init: %w: %s", err, out)
	}
	client, err := r.start(ctx, "--allow", "true", "--allow", "git status")
	if err != nil {
		return err
	}
	defer client.Close()

	header("Command", "By itself", "Through `shell_exec`", "Added")
	for _, words := range [][]string{{"true"}, {"git", "status"}} {
		program, err := exec.LookPath(words[0])
		if err != nil {
			return err
		}
		var aloneTimes, bridgedTimes []time.Duration
		for range rounds {
			began := time.Now()
			_, aloneErr := r.Command(program, words[1:]...).Output()
			between := time.Now()
			_, err := callOK(ctx, client, "shell_exec", testbed.Args{"command": words[0], "args": words[1:]})
			if err := errors.Join(aloneErr, err); err != nil {
				return err
			}
			aloneTimes, bridgedTimes = append(aloneTimes, between.Sub(began)), append(bridgedTimes, time.Since(between))
		}
		alone, bridged := middle(aloneTimes), middle(bridgedTimes)
		row("`"+strings.Join(words, " ")+"`", fineMS(alone), fineMS(bridged), fineMS(bridged-alone))
	}
	return nil
}

// fineMS is [ms] with the digits that times below a millisecond need.
func fineMS(d time.Duration) string {
	if d.Abs() < 10*time.Millisecond {
		return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
	}
	return ms(d)
}
