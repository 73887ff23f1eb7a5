package prompt

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"reflect"
	"testing"

	"gemini-bridge/internal/redact"
	"gemini-bridge/internal/store"
	"gemini-bridge/internal/workspace"
)

// files are a project's content by name.
type files map[string]string

const png = "\x89PNG\r\n\x1a\n\x00"

// token is made at run time, so that the source holds no credential.
var token = "ghp" + "_" + fmt.Sprintf("%.18x", sha256.Sum256(nil))

// project is a root, and the Outbox of a run in it.
type project struct {
	*Outbox
	t    *testing.T
	ws   *workspace.Workspace
	root workspace.Path
	home string
}

func newProject(t *testing.T, content files) *project {
	top, err := filepath.EvalSymlinks(t.TempDir())
	equal(t, err, nil)
	p, root := &project{t: t, home: filepath.Join(top, "home")}, filepath.Join(top, "root")
	for name, text := range content {
		equal(t, store.WriteAtomic(filepath.Join(root, name), []byte(text), 0o600), nil)
	}
	p.ws, err = workspace.New(workspace.Options{Roots: []string{root}, Home: p.home})
	equal(t, err, nil)
	p.root = p.path(".")
	p.startRun(Memory{})
	return p
}

func (p *project) startRun(memory Memory) {
	p.Outbox = NewOutbox(redact.New(func() []byte { return []byte("key") }), p.root.String(), memory, func([]string) {})
}

func (p *project) path(name string) workspace.Path {
	path, err := p.ws.Resolve("", name)
	equal(p.t, err, nil)
	return path
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}
