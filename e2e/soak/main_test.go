//go:build soak

// Package soak puts the binary under load and faults, on both engines.
// Every loop is bounded; -short runs a small form that judges no timing.
package soak

import (
	"context"
	"fmt"
	"maps"
	"os"
	"testing"
	"time"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/testbed"
)

// binary is built without the race detector, which would multiply its memory.
var binary string

func TestMain(m *testing.M) {
	testbed.Main(m, func(dir string) (err error) {
		binary, err = testbed.Build(dir)
		return err
	})
}

var must = testbed.Must

// hangLimit is far above what any call here may take, faults included.
const hangLimit = 90 * time.Second

func scaled(full, short int) int {
	if testing.Short() {
		return short
	}
	return full
}

// newBed returns a scratch user, and checks at the end that no process is left.
func newBed(t *testing.T, name engine.Name) *testbed.Bed {
	t.Helper()
	bed := testbed.For(t)
	bed.UseEngine(name)
	bed.API.Forget()
	t.Cleanup(func() {
		if !within(3*time.Second, func() bool { return len(bed.Processes()) == 0 }) {
			t.Errorf("processes were left: %v", bed.Processes())
		}
		if left, _ := os.ReadDir(bed.Temp); len(left) > 0 {
			t.Errorf("temporary files were left: %v", left)
		}
	})
	return bed
}

func start(t *testing.T, bed *testbed.Bed, flags ...string) *testbed.Client {
	t.Helper()
	client, err := testbed.Launch(t.Context(), bed.Command(binary, flags...))
	must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func call(ctx context.Context, client *testbed.Client, tool string, args testbed.Args) (testbed.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, hangLimit)
	defer cancel()
	return client.Call(ctx, tool, args)
}

// ask sends a prompt, and fails unless the answer is that prompt's own.
func ask(ctx context.Context, client *testbed.Client, prompt string, more testbed.Args) (testbed.Result, error) {
	args := testbed.Args{"prompt": prompt, "model": "flash"}
	maps.Copy(args, more)
	result, err := call(ctx, client, "gemini_prompt", args)
	if err == nil && result.Response != "echo: "+prompt {
		err = fmt.Errorf("asked %q, got: %.500s", prompt, result.Text)
	}
	return result, err
}

func within(limit time.Duration, condition func() bool) bool {
	for deadline := time.Now().Add(limit); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
