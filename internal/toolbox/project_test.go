package toolbox

import (
	"encoding/json"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"gemini-bridge/internal/changeset"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/prompt"
	"gemini-bridge/internal/redact"
	"gemini-bridge/internal/workspace"
)

// files are content by name, from the working folder. A link is "-> target".
type files map[string]string

type args = map[string]any

// project is a run in the folder root/work. Beside root is the user's home folder.
type project struct {
	*Toolbox
	t        *testing.T
	top, dir string
}

type unobserved struct{}

func (unobserved) Doing(string)     {}
func (unobserved) Decided(Decision) {}

var filter = redact.New(func() []byte { return []byte("key") })

func newProject(t *testing.T, content files, propose bool) *project {
	top, err := filepath.EvalSymlinks(t.TempDir())
	equal(t, err, nil)
	p := &project{t: t, top: top, dir: filepath.Join(top, "root", "work")}
	p.save(content)
	user := &geminiconfig.Config{Home: filepath.Join(top, "home")}
	ws, err := workspace.New(workspace.Options{Roots: []string{filepath.Dir(p.dir)}, Home: user.Home})
	equal(t, err, nil)
	dir, dirErr := ws.Dir(p.dir)
	policy, policyErr := user.Policy()
	changes, err := changeset.NewStore(t.TempDir(), ws).Begin(t.Context(), changeset.Options{ID: "job", Dir: dir, Propose: propose})
	equal(t, errors.Join(dirErr, policyErr, err), nil)
	t.Cleanup(changes.Close)
	scope := &Scope{Workspace: ws, Dirs: []workspace.Path{dir}, Access: workspace.Edit, Policy: policy}
	outbox := prompt.NewOutbox(filter, p.dir, prompt.Memory{}, func([]string) {})
	instructions := &prompt.Instructions{Outbox: outbox, Workspace: ws, Config: user, Dirs: scope.Dirs, CheckImport: scope.CheckImport}
	p.Toolbox = New(Options{Scope: scope, Outbox: outbox, Instructions: instructions, Changes: changes, Observer: unobserved{}})
	return p
}

func (p *project) save(content files) {
	for name, text := range content {
		path := filepath.Join(p.dir, name)
		equal(p.t, os.MkdirAll(filepath.Dir(path), 0o700), nil)
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			equal(p.t, os.Symlink(target, path), nil)
		} else {
			equal(p.t, os.WriteFile(path, []byte(text), 0o600), nil)
		}
	}
}

// content returns all that is on disk, also outside the working folder.
func (p *project) content() files {
	found := files{}
	equal(p.t, filepath.WalkDir(p.top, func(path string, _ fs.DirEntry, err error) error {
		name, _ := filepath.Rel(p.dir, path)
		if target, err := os.Readlink(path); err == nil {
			found[filepath.ToSlash(name)] = "-> " + target
		} else if text, err := os.ReadFile(path); err == nil {
			found[filepath.ToSlash(name)] = string(text)
		}
		return err
	}), nil)
	return found
}

func callOf(tool string, arguments args) Call {
	encoded, _ := json.Marshal(arguments)
	return Call{tool, encoded}
}

func read(name string) Call        { return callOf("read", args{"file_path": name}) }
func remove(name string) Call      { return callOf("delete", args{"file_path": name}) }
func write(name, text string) Call { return callOf("write", args{"file_path": name, "content": text}) }
func move(from, to string) Call    { return callOf("move", args{"file_path": from, "new_path": to}) }
func edit(name, find, with string) Call {
	return callOf("edit", args{"file_path": name, "old_string": find, "new_string": with})
}

// reply serves a call as the only one of its reply.
func (p *project) reply(call Call) (result Result) {
	p.CallAll(p.t.Context(), []Call{call}, func(_ int, r Result) { result = r })
	return result
}

// ok returns the text of a call that must succeed.
func (p *project) ok(call Call) string {
	p.t.Helper()
	result := p.reply(call)
	if result.Failed {
		p.t.Fatalf("%s %s: %s", call.Name, call.Arguments, result.Text)
	}
	return result.Text
}

func (p *project) refuses(call Call, phrase string) {
	p.t.Helper()
	if result := p.reply(call); !result.Failed || !strings.Contains(result.Text, phrase) {
		p.t.Errorf("%s %s: want a failure with %q, got %+v", call.Name, call.Arguments, phrase, result)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
