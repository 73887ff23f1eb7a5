// Package e2e tests the built binary, with the real Gemini CLI and the stand-in API.
package e2e

import (
	"testing"

	"gemini-bridge/internal/testbed"
)

// binary is the bridge, built with the race detector.
var binary string

func TestMain(m *testing.M) {
	testbed.Main(m, func(dir string) (err error) {
		binary, err = testbed.Build(dir, "-race")
		return err
	})
}
