package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/testbed"
)

type args = testbed.Args

// rig is a fresh scratch user for one section.
type rig struct {
	*suite
	*testbed.Bed
}

// bridge returns the command line of the binary under test.
func (r *rig) bridge(words ...string) *exec.Cmd {
	return r.Command(filepath.Join(r.checkout, "bin", "gemini-bridge"), words...)
}

// start launches the bridge over stdio. The caller must close it.
func (r *rig) start(ctx context.Context, name engine.Name, flags ...string) (*testbed.Client, error) {
	return testbed.Launch(ctx, r.bridge(append(flags, "--engine", string(name))...))
}

// onEachEngine calls use with a bridge on each engine in turn.
func (r *rig) onEachEngine(ctx context.Context, flags []string, use func(engine.Name, *testbed.Client) error) error {
	for _, name := range testbed.Engines {
		client, err := r.start(ctx, name, flags...)
		if err == nil {
			err = use(name, client)
			_ = client.Close()
		}
		if err != nil {
			return fmt.Errorf("on %s: %w", name, err)
		}
	}
	return nil
}

// call calls a tool. It fails unless the tool succeeds and its result holds want,
// so that a failure is never timed as if it were an answer.
func call(ctx context.Context, client *testbed.Client, tool string, arguments args, want string) (testbed.Result, error) {
	result, err := client.Call(ctx, tool, arguments)
	switch {
	case err != nil:
		return result, fmt.Errorf("%s: %w\n%s", tool, err, &client.Stderr)
	case result.Raw.IsError:
		return result, fmt.Errorf("%s failed: %.500s", tool, result.Text)
	}
	return result, expect(tool, result.Text, want)
}

// readWhole is [call] for a result of several pages. It returns the text of them all.
func readWhole(ctx context.Context, client *testbed.Client, tool string, arguments args, want string) (string, error) {
	result, err := call(ctx, client, tool, arguments, "")
	pages := []string{result.Text}
	for err == nil && result.NextOffset > 0 {
		result, err = call(ctx, client, "gemini_job", args{"job_id": result.JobID, "offset": result.NextOffset}, "")
		pages = append(pages, result.Text)
	}
	if err != nil {
		return "", err
	}
	text := strings.Join(pages, "\n")
	return text, expect(tool, text, want)
}

// expect fails unless the text that came from source holds want.
func expect(source, text, want string) error {
	if !strings.Contains(text, want) {
		return fmt.Errorf("%s: no %q in: %.500s", source, want, text)
	}
	return nil
}

// output runs a program as the scratch user, and returns what it printed.
func (r *rig) output(program string, words ...string) (string, error) {
	return outputOf(r.Command(program, words...))
}

func outputOf(cmd *exec.Cmd) (string, error) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%.200s: %w: %.500s", cmd, err, out)
	}
	return string(out), err
}
