package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/testbed"
)

// benchShutdown times how long any process lasts, while Gemini is running a
// command that ignores polite requests.
func benchShutdown(ctx context.Context, r *rig) error {
	header(cells("Every process is gone, at worst, after", testbed.Engines, code)...)
	for _, end := range []struct {
		name   string
		signal os.Signal
	}{{"End of input", nil}, {"SIGINT", os.Interrupt}, {"SIGTERM", syscall.SIGTERM}, {"SIGKILL", os.Kill}} {
		worst := map[engine.Name]time.Duration{}
		for range 5 {
			for _, name := range testbed.Engines {
				took, err := r.timeShutdown(ctx, name, end.signal)
				if err != nil {
					return err
				}
				worst[name] = max(worst[name], took)
			}
		}
		row(cells(end.name, testbed.Engines, func(name engine.Name) string { return ms(worst[name]) })...)
	}
	return nil
}

func (r *rig) timeShutdown(ctx context.Context, name engine.Name, signal os.Signal) (time.Duration, error) {
	r.API.Script(runCommand(name, "trap '' TERM HUP INT; sleep 60"))
	client, err := r.start(ctx, name, "--max-access", "full")
	if err != nil {
		return 0, err
	}
	defer client.Close()
	go func() { _, _ = client.Call(ctx, "gemini_task", args{"prompt": "go", "access": "full"}) }() // It is meant to be cut off.
	if err := r.awaitProcesses(func(all []testbed.Process) bool {
		return slices.ContainsFunc(all, func(p testbed.Process) bool { return strings.HasPrefix(p.Command, "sleep 60") })
	}); err != nil {
		return 0, err
	}

	began := time.Now()
	if signal == nil {
		err = client.Stdin.Close()
	} else {
		err = client.Cmd.Process.Signal(signal)
	}
	err = errors.Join(err, r.awaitProcesses(func(all []testbed.Process) bool { return len(all) == 0 }))
	return time.Since(began), err
}

func (r *rig) awaitProcesses(expected func([]testbed.Process) bool) error {
	for began := time.Now(); !expected(r.Processes()); time.Sleep(2 * time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			return errors.New("gave up waiting for processes")
		}
	}
	return nil
}
