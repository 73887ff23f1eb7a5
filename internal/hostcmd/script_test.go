//go:build unix

package hostcmd

import (
	"testing"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/workspace"
)

func newScriptService(t *testing.T, most workspace.Access, env proc.Env) (*Service, workspace.Path) {
	t.Helper()
	procs := proc.NewSupervisor()
	t.Cleanup(procs.Close)
	ws, err := workspace.New(workspace.Options{Roots: []string{t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	dir, _ := ws.Dir("")
	return New(Options{
		Allow: rules(t, "printf", "no-such-program"), MaxAccess: most, MaxOutput: 10_000,
		Home: t.TempDir(), Env: env.With(proc.Env{"PATH": "/usr/bin:/bin"}), Workspace: ws, Procs: procs,
	}), dir
}

func TestPreparedCommandHasAShellOnlyAtFullAccess(t *testing.T) {
	for _, c := range []struct {
		most, access workspace.Access
		line, want   string // the output, or the kind of failure
	}{
		{workspace.Full, workspace.Full, `printf a && printf '<%s>' $((1+1))`, "a<2>"},
		{workspace.Edit, workspace.Full, `printf a`, "denied"},
		{workspace.Full, workspace.Edit, `printf '<%s>' "a b"'c' "" '&&' $HOME C:\x`, `<a bc><><&&><$HOME><C:\x>`},
		{workspace.Full, workspace.Edit, `printf a && printf b`, "denied"},
		{workspace.Full, workspace.Edit, `echo a`, "denied"},
		{workspace.Full, workspace.Edit, `printf "a`, "invalid"},
		{workspace.Full, workspace.Edit, " ", "invalid"},
		{workspace.Full, workspace.Edit, "no-such-program", "not_installed"},
	} {
		s, dir := newScriptService(t, c.most, nil)
		var result Result
		run, err := s.Prepare(c.line, c.access, dir)
		if err == nil {
			result, err = run(t.Context(), Call{})
		}
		if string(result.Stdout.Kept) != c.want && !fault.Is(err, fault.Kind(c.want)) {
			t.Errorf("%+v: got %q, %v", c, result.Stdout.Kept, err)
		}
	}
}

// checkVariables checks which of the user's variables a script gets.
func checkVariables(t *testing.T, wants map[string]bool) {
	t.Helper()
	for name, passed := range wants {
		s, _ := newScriptService(t, workspace.Full, proc.Env{name: "value"})
		if result, err := s.Script(t.Context(), "printf %s $"+name, Call{}); err != nil || (string(result.Stdout.Kept) == "value") != passed {
			t.Errorf("%s: got %q, %v", name, result.Stdout.Kept, err)
		}
	}
}

func TestScriptGetsTheUsersVariablesButNoCredential(t *testing.T) {
	checkVariables(t, map[string]bool{"GOFLAGS": true, "GOOGLE_CLOUD_PROJECT": true, "GEMINI_API_KEY": false, "GOOGLE_CLOUD_ACCESS_TOKEN": false, "DB_PASSWORD": false})
}

func TestProgramOf(t *testing.T) {
	for line, want := range map[string]string{`K="a b" L=c /usr/bin/g++ -o x`: "g++", `(cd a; make)`: "cd", `"./my tools/run" a`: "run", `"some words"`: "", "K=v": ""} {
		if got := ProgramOf(line); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestScriptGetsNoCredentialWithGooglesPrefix(t *testing.T) {
	checkVariables(t, map[string]bool{"GOOGLE_CLIENT_SECRET": false, "GOOGLE_CREDENTIALS": false, "GEMINI_CLI_CUSTOM_HEADERS": false})
}

func TestProgramOfIsNoPartOfAVariablesValue(t *testing.T) {
	for _, line := range []string{`K=$(echo PRIVATE | base64) make`, "K=`echo PRIVATE | base64` make", `K=two\ PRIVATE make`} {
		if got := ProgramOf(line); got != "make" && got != "" {
			t.Errorf("%s: got %q", line, got)
		}
	}
}
