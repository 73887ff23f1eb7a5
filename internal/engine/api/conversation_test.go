package api

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/changeset"
	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/prompt"
	"gemini-bridge/internal/redact"
	"gemini-bridge/internal/toolbox"
	"gemini-bridge/internal/workspace"
)

// conversation plays turns against the stand-in, and is their [engine.History].
type conversation struct {
	*fakeapi.Server
	t      *testing.T
	lines  []byte
	engine Engine
	turn   engine.Turn // the last one
}

func (c *conversation) Read() ([]byte, error)    { return c.lines, nil }
func (c *conversation) LockFile() string         { return "" }
func (c *conversation) Doing(string)             {}
func (c *conversation) Decided(toolbox.Decision) {}

func (c *conversation) Append(lines []byte) error {
	c.lines = append(c.lines, lines...)
	return nil
}

// newConversation fails the test if the stand-in refuses a request as malformed.
func newConversation(t *testing.T) *conversation {
	c := &conversation{Server: fakeapi.Start(), t: t, engine: Engine{Clients: &account.Clients{}}}
	t.Cleanup(func() {
		c.Close()
		equal(t, c.Rejected(), nil)
	})
	return c
}

// play gives the model read access to a folder with a long text and a picture.
func (c *conversation) play(message string) error {
	root := c.t.TempDir()
	equal(c.t, os.WriteFile(filepath.Join(root, "long"), bytes.Repeat([]byte("some text\n"), 3000), 0o600), nil)
	equal(c.t, os.WriteFile(filepath.Join(root, "picture"), []byte("\x89PNG\r\n\x1a\n\x00"), 0o600), nil)
	ws, err := workspace.New(workspace.Options{Roots: []string{root}})
	equal(c.t, err, nil)
	dir, dirErr := ws.Dir("")
	changes, err := changeset.NewStore(c.t.TempDir(), ws).Begin(c.t.Context(), changeset.Options{ID: "job", Dir: dir})
	equal(c.t, errors.Join(dirErr, err), nil)
	defer changes.Close()
	c.turn = engine.Turn{
		History: c, Message: prompt.Message{{Text: message}}, Model: "gemini-test", Progress: &engine.Progress{Doing: c.Doing},
		Config: &geminiconfig.Config{Env: proc.Env{"GEMINI_API_KEY": "typed", "GOOGLE_GEMINI_BASE_URL": c.URL}},
		Tools: toolbox.New(toolbox.Options{
			Scope: &toolbox.Scope{Workspace: ws, Dirs: []workspace.Path{dir}, Access: workspace.Read}, Changes: changes, Observer: c, Instructions: &prompt.Instructions{},
			Outbox: prompt.NewOutbox(filter, dir.String(), prompt.Memory{}, func([]string) {}),
		}),
	}
	return c.engine.Play(c.t.Context(), c.turn)
}

var filter = redact.New(func() []byte { return []byte("key") })

func (c *conversation) lastRequest() *fakeapi.Request { return c.Requests()[len(c.Requests())-1] }

func read(name string) fakeapi.Reply { return fakeapi.Call("read", fakeapi.Args{"file_path": name}) }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%.2000s", diff)
	}
}
