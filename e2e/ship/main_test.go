//go:build ship

// Package ship tests what users get: each way to install, outside the checkout.
package ship

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"gemini-bridge/internal/testbed"
)

// version is the tag that the source is released under.
const version = "1.2.3"

// clone is a fresh clone of the source, with no file that git ignores.
var clone string

var must, contains = testbed.Must, testbed.Contains

func TestMain(m *testing.M) {
	testbed.Main(m, func(dir string) error {
		clone = filepath.Join(dir, "clone")
		return cloneSource(filepath.Join(dir, "origin.git"))
	})
}

// cloneSource goes by way of a new repository, so that edits not yet committed are tested too.
func cloneSource(origin string) error {
	checkout, err := testbed.Checkout()
	if err != nil {
		return err
	}
	tree := []string{"--git-dir", origin, "--work-tree", checkout, "-c", "user.name=test", "-c", "user.email=test@example.com"}
	for _, args := range [][]string{
		{"init", "-q", "--bare", origin},
		append(tree, "add", "-A"),
		append(tree, "commit", "-q", "-m", "Release"),
		append(tree, "tag", "v"+version),
		{"clone", "-q", "file://" + origin, clone},
	} {
		git := exec.Command("git", args...)
		git.Dir, git.Env = checkout, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		if out, err := git.CombinedOutput(); err != nil {
			return fmt.Errorf("git %v: %w\n%s", args, err, out)
		}
	}
	return nil
}

// run returns the output of a command that must succeed.
func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// doesTheJob has an installed binary register, check itself and ask Gemini about a file.
func doesTheJob(t *testing.T, binary string) {
	t.Helper()
	b := testbed.For(t)
	must(t, testbed.WriteFile(filepath.Join(b.Project, "notes.txt"), "the sky is green"))
	contains(t, run(t, b.Command(binary, "version")), version)
	contains(t, run(t, b.Command(binary, "install", "claude-code")), binary)
	contains(t, run(t, b.Command(binary, "doctor")), "installed in", "Ready.")
	contains(t, run(t, b.Command(binary, "call", "gemini_prompt", "prompt=hello", "attachments=notes.txt")), "echo: hello")
	requests := b.API.Requests()
	contains(t, string(requests[len(requests)-1].Body), "the sky is green")
}
