//go:build unix

package admin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/store"
	"gemini-bridge/internal/workspace"
)

// newService returns a Service whose CLI is a shell script, and the user's settings
// file, which the script knows as $F.
func newService(t *testing.T, settings, script string) (*Service, string) {
	home, procs := t.TempDir(), proc.NewSupervisor()
	t.Cleanup(procs.Close)
	file := filepath.Join(home, ".gemini", "settings.json")
	ws, err := workspace.New(workspace.Options{Home: home, Empty: filepath.Join(home, "empty")})
	if err = errors.Join(err, store.WriteAtomic(file, []byte(settings), 0o600)); err != nil {
		t.Fatal(err)
	}
	return &Service{
		Home: home, StateDir: home, MaxAccess: workspace.Full, Workspace: ws, Procs: procs, Env: proc.Env{"GEMINI_CLI_SYSTEM_SETTINGS_PATH": filepath.Join(home, "none")},
		Command: func(dir string) (proc.Command, error) {
			return proc.Command{Path: "/bin/sh", Args: []string{"-c", script, "gemini"}, Dir: dir, Env: proc.Env{"PATH": "/usr/bin:/bin", "F": file}}, nil
		},
	}, file
}

func TestWhatTheCLIPrintsIsReadButNotPassedOn(t *testing.T) {
	servers := func(s *Service, ctx context.Context) (string, error) { return s.DescribeServers(ctx, "") }
	for _, c := range []struct {
		ask          func(*Service, context.Context) (string, error)
		script, want string
	}{
		{(*Service).Version, `printf 'warning: node 18.0.0\r\n0.72.0-preview.1\r\n'`, "0.72.0-preview.1<nil>"},
		{(*Service).Version, `echo 'Error in /a/settings.json: near PRIVATE' >&2; exit 52`, "cannot read /a/settings.json"},
		{(*Service).DescribeExtensions, `echo PRIVATE; exit 1`, "no list of extensions"},
		{(*Service).DescribeExtensions, `printf 'Warning: Skipping extension in /x: PRIVATE\n[]'`, "Not loaded: /x."},
		{(*Service).DescribeExtensions, `printf '[\r\n{"name":"odd","version":1},{"name":"b","resolvedSettings":[{"envVar":"K","value":"PRIVATE"}]}]\nbye'`, "K: set"},
		{servers, `true`, "mine (user): https://a.example:1 (http) - Not started"},
		{servers, `printf '⛔ x (from ext): run\nPRIVATE (stdio) - Blocked\r\n'`, "x (from ext) - Blocked"},
	} {
		s, _ := newService(t, `{"mcpServers": {"mine": {"url": "https://me:PRIVATE@a.example:1/PRIVATE?PRIVATE"}, "local": {"command": "run --key PRIVATE"}}}`, c.script)
		if got := fmt.Sprint(c.ask(s, t.Context())); !strings.Contains(got, c.want) || strings.Contains(got, "PRIVATE") {
			t.Errorf("%s: got %q, want %q", c.script, got, c.want)
		}
	}
}

func TestEditIsJudgedByTheFileAndNotByTheExitCode(t *testing.T) {
	const before = "{\"mcpServers\": {\r\n\"old\": {\"env\": {\"K\": \"$K\"} /* mine */}}} // end"
	const saves = `printf '{"mcpServers": {"old": {"env": {"K": "EXPANDED"}}, "%s": {"command": "%s"}}}' "$4" "$5" > "$F"; chmod 644 "$F"; `
	for script, added := range map[string]bool{saves: true, saves + "kill -9 $$": true, "echo Forbidden by your administrator.": false} {
		s, file := newService(t, before, script)
		_, err := s.AddServer(t.Context(), UserSettings, "new", Server{Command: "a<b"})
		after, _ := os.ReadFile(file)
		info, _ := os.Stat(file)
		if (err == nil) != added || bytes.Contains(after, []byte(`"a<b"`)) != added || !bytes.Contains(after, []byte(`"$K"} /* mine */`)) || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: got %v, and %s with mode %s", script, err, after, info.Mode())
		}
	}
}
