package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"gemini-bridge/internal/config"
	"gemini-bridge/internal/store"
	"gemini-bridge/internal/workspace"
)

// openIn wires up a bridge for a user with this home folder and no settings.
func openIn(t *testing.T, home string, args ...string) *bridge {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GEMINI_") || strings.HasPrefix(name, "XDG_") || name == "MCP_BASH_ALLOW" {
			t.Setenv(name, "")
		}
	}
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"} {
		t.Setenv(name, home)
	}
	t.Chdir(home)
	s := &settings{flags: pflag.NewFlagSet("test", pflag.ContinueOnError)}
	s.Declare(s.flags)
	equal(t, s.flags.Parse(args), nil)
	b, err := s.open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.close)
	return b
}

func TestOpeningSharesNoHomeAndWritesNothing(t *testing.T) {
	home := t.TempDir()
	b := openIn(t, home)
	var names []string
	for _, set := range b.namedToolsets() {
		names = append(names, set.Name)
	}
	equal(t, names, config.Choices("toolsets"))
	b.close()
	written, _ := os.ReadDir(home)
	equal(t, []int{len(written), len(b.Workspace.Roots())}, []int{0, 0})
}

func TestTheBridgesOwnFilesAreSecretInsideARoot(t *testing.T) {
	home := t.TempDir()
	b := openIn(t, home, "--root", home, "--state-dir", filepath.Join(home, "state"))
	for name, secret := range map[string]bool{b.config.File: true, "state/mask-key": true, "state/conversations/a.jsonl": true, "statement.txt": false} {
		p, err := b.Workspace.Resolve("", name)
		equal(t, errors.Join(err, store.WriteAtomic(p.String(), nil, 0o600)), nil)
		equal(t, []any{name, errors.Is(b.Workspace.Secrets().Check(p), workspace.ErrSecret)}, []any{name, secret})
	}
}
