//go:build clients

// Package clients tests the built binary with real MCP clients and checkers.
// Gemini CLI is real too. Only the model APIs are stand-ins, on loopback.
package clients

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/testbed"
)

// binary is the bridge, built with the race detector.
var binary string

var must, contains, eventually = testbed.Must, testbed.Contains, testbed.Eventually

func TestMain(m *testing.M) {
	testbed.Main(m, func(dir string) (err error) {
		binary, err = testbed.Build(dir, "-race")
		return err
	})
}

// bed is a scratch user whose helpers fail the test.
type bed struct {
	*testbed.Bed
	t *testing.T
}

// newBed also makes the test parallel, and points every proxy variable at a dead
// end, so that a client which phones home reaches nobody.
func newBed(t *testing.T) *bed {
	t.Helper()
	t.Parallel()
	b := testbed.For(t)
	deadEnd := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(deadEnd.Close)
	b.Env = b.Env.With(proc.Env{"HTTP_PROXY": deadEnd.URL, "HTTPS_PROXY": deadEnd.URL, "NO_PROXY": "127.0.0.1,localhost"})
	return &bed{b, t}
}

func (b *bed) tool(folder, program string) string {
	b.t.Helper()
	path, err := testbed.Tool(folder, program)
	must(b.t, err)
	return path
}

// run runs a program that must succeed.
func (b *bed) run(cmd *exec.Cmd) (stdout, stderr string) {
	b.t.Helper()
	var out, log strings.Builder
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &out, &log, 10*time.Second
	must(b.t, cmd.Start())
	defer time.AfterFunc(4*time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	if err := cmd.Wait(); err != nil {
		b.t.Fatalf("%s: %v\n%.5000s\n%.5000s", cmd, err, &out, &log)
	}
	return out.String(), log.String()
}

// serveHTTP starts a bridge that takes [testbed.Token], and returns its URL.
func (b *bed) serveHTTP(flags ...string) string {
	b.t.Helper()
	server, err := testbed.LaunchHTTP(b.t.Context(), b.Command(binary, flags...))
	must(b.t, err)
	b.t.Cleanup(func() { must(b.t, server.Close()) })
	return server.URL
}

func (b *bed) leavesNoProcess() {
	b.t.Helper()
	eventually(b.t, "every process to end", func() bool { return len(b.Processes()) == 0 })
}
