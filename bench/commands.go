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
		alone, bridged, err := byTurns(rounds, func(int) error {
			_, err := r.Command(program, words[1:]...).Output()
			return err
		}, func(int) error {
			_, err := callOK(ctx, client, "shell_exec", testbed.Args{"command": words[0], "args": words[1:]})
			return err
		})
		if err != nil {
			return err
		}
		row("`"+strings.Join(words, " ")+"`", fineMS(alone), fineMS(bridged), fineMS(bridged-alone))
	}
	return nil
}

// byTurns is [median] for two steps that alternate.
func byTurns(n int, a, b func(i int) error) (timeA, timeB time.Duration, err error) {
	var samples [2][]time.Duration
	for i := range n {
		for side, step := range []func(int) error{a, b} {
			began := time.Now()
			if err = errors.Join(err, step(i)); err != nil {
				return 0, 0, err
			}
			samples[side] = append(samples[side], time.Since(began))
		}
	}
	return middle(samples[0]), middle(samples[1]), nil
}

// fineMS is [ms] with the digits that times below a millisecond need.
func fineMS(d time.Duration) string {
	if d.Abs() < 10*time.Millisecond {
		return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
	}
	return ms(d)
}
