// Package e2e tests the built binary, with the real Gemini CLI and the stand-in API.
package e2e

import (
	"fmt"
	"os"
	"testing"

	"gemini-bridge/internal/testbed"
)

// binary is the bridge, built with the race detector.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "e2e-")
	if err == nil {
		defer os.RemoveAll(dir)
		binary, err = testbed.Build(dir, "-race")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		defer os.Exit(1)
		return
	}
	m.Run()
}
