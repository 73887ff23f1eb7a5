package e2e

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/testbed"
)

type (
	args   = testbed.Args
	result = testbed.Result
)

// bed is a scratch user whose helpers fail the test.
type bed struct {
	*testbed.Bed
	t      *testing.T
	engine engine.Name // "" leaves the choice to the bridge
}

// newBed also makes the test parallel.
func newBed(t *testing.T) *bed {
	t.Helper()
	t.Parallel()
	return &bed{Bed: testbed.For(t), t: t}
}

// newBedOn is [newBed] for a test of one engine.
func newBedOn(t *testing.T, name engine.Name) *bed {
	t.Helper()
	b := newBed(t)
	b.engine = name
	b.UseEngine(name)
	return b
}

// onBothEngines runs a test once on each engine, in a bed of its own.
func onBothEngines(t *testing.T, test func(*testing.T, *bed)) {
	t.Helper()
	t.Parallel()
	for _, name := range testbed.Engines {
		t.Run(string(name), func(t *testing.T) { test(t, newBedOn(t, name)) })
	}
}

// path makes a name absolute: "~/" starts at the home folder, and a relative name at the project.
func (b *bed) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(b.Home, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(b.Project, name)
}

func (b *bed) write(name, content string) {
	b.t.Helper()
	must(b.t, testbed.WriteFile(b.path(name), content))
}

func (b *bed) read(name string) string {
	b.t.Helper()
	content, err := os.ReadFile(b.path(name))
	must(b.t, err)
	return string(content)
}

func (b *bed) exists(name string) bool {
	_, err := os.Lstat(b.path(name))
	return err == nil
}

func (b *bed) link(name, target string) {
	b.t.Helper()
	must(b.t, os.MkdirAll(filepath.Dir(b.path(name)), 0o755))
	must(b.t, os.Symlink(target, b.path(name)))
}

// settings adds top-level keys, given as JSON, to the user's Gemini settings.
func (b *bed) settings(keys string) {
	b.t.Helper()
	b.write("~/.gemini/settings.json", strings.TrimSuffix(testbed.Settings, "}")+","+keys+"}")
}

// trust marks the project as trusted in Gemini.
func (b *bed) trust() {
	b.t.Helper()
	b.write("~/.gemini/trustedFolders.json", `{"`+b.Project+`": "TRUST_FOLDER"}`)
}

func (b *bed) git(arguments ...string) string {
	b.t.Helper()
	out, err := b.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, arguments...)...).CombinedOutput()
	if err != nil {
		b.t.Fatalf("git %v: %v\n%s", arguments, err, out)
	}
	return string(out)
}

// commit makes the project a repository, with all that is not ignored committed.
func (b *bed) commit() {
	b.t.Helper()
	b.git("init", "-q")
	b.git("add", "-A")
	b.git("commit", "-q", "--allow-empty", "-m", "test")
}

// run runs the bridge to its end.
func (b *bed) run(stdin string, arguments ...string) (stdout, stderr string, exitCode int) {
	b.t.Helper()
	var out, log bytes.Buffer
	cmd := b.Command(binary, arguments...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &log
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		must(b.t, err)
	}
	return out.String(), log.String(), cmd.ProcessState.ExitCode()
}

// sentToModel returns the bodies of all requests to the API so far.
func (b *bed) sentToModel() string {
	var all strings.Builder
	for _, request := range b.API.Requests() {
		all.Write(request.Body)
	}
	return all.String()
}

func (b *bed) lastRequest() *fakeapi.Request {
	b.t.Helper()
	requests := b.API.Requests()
	if len(requests) == 0 {
		b.t.Fatal("no request reached the API")
	}
	return requests[len(requests)-1]
}

// bridge is a running server whose helpers fail the test.
type bridge struct {
	*testbed.Client
	t *testing.T
}

// start launches the bridge in the project folder, over stdio.
func (b *bed) start(flags ...string) *bridge {
	b.t.Helper()
	return b.launch(b.Command(binary, flags...))
}

func (b *bed) launch(cmd *exec.Cmd) *bridge {
	b.t.Helper()
	client, err := testbed.Launch(b.t.Context(), cmd)
	must(b.t, err)
	b.t.Cleanup(func() {
		_ = client.Close()
		if log := client.Stderr.String(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
			b.t.Errorf("the bridge logged:\n%s", log)
		}
	})
	return &bridge{client, b.t}
}

func (br *bridge) call(tool string, arguments args) result {
	br.t.Helper()
	r, err := br.Call(br.t.Context(), tool, arguments)
	if err != nil {
		br.t.Fatalf("%s: %v\n%s", tool, err, &br.Stderr)
	}
	return r
}

// ok is call for a tool that must succeed.
func (br *bridge) ok(tool string, arguments args) result {
	br.t.Helper()
	r := br.call(tool, arguments)
	if r.Raw.IsError {
		br.t.Fatalf("%s failed: %.2000s", tool, r.Text)
	}
	return r
}

// fails is call for a tool that must fail with this kind and mention these phrases.
func (br *bridge) fails(tool string, arguments args, kind fault.Kind, phrases ...string) result {
	br.t.Helper()
	r := br.call(tool, arguments)
	if !r.Raw.IsError || r.Error == nil || r.Error.Kind != kind {
		br.t.Fatalf("%s(%.200v): want a failure of kind %s, got: %.2000s", tool, arguments, kind, r.Text)
	}
	contains(br.t, r.Text, phrases...)
	return r
}

func (br *bridge) toolNames() (names []string) {
	br.t.Helper()
	list, err := br.Session.ListTools(br.t.Context(), nil)
	must(br.t, err)
	for _, tool := range list.Tools {
		names = append(names, tool.Name)
	}
	return names
}

var (
	must       = testbed.Must
	contains   = testbed.Contains
	eventually = testbed.Eventually
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(fakeapi.Part{})); diff != "" {
		t.Errorf("-want +got:\n%.3000s", diff)
	}
}

func lacks(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if i := strings.Index(text, phrase); i >= 0 {
			t.Errorf("want no %q in: …%.600s", phrase, text[max(0, i-300):])
		}
	}
}
