//go:build unix

package agent

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"sync/atomic"
	"testing"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/hostcmd"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/store"
	"gemini-bridge/internal/toolbox"
	"gemini-bridge/internal/workspace"
)

// scripted is an engine that records its turns, and has a function play them.
type scripted struct {
	CLIEngine
	absent bool
	play   func(engine.Turn) error
	turns  []engine.Turn
}

func (s *scripted) IsInstalled() bool { return !s.absent }

func (s *scripted) Play(_ context.Context, turn engine.Turn) error {
	s.turns = append(s.turns, turn)
	return s.play(turn)
}

func (*scripted) OwnInstructions(*geminiconfig.Config, workspace.Access, []workspace.Path) (users, projects bool) {
	return false, false
}

// bed is a Service with one root. Its two engines are the same scripted one.
type bed struct {
	*Service
	*scripted
	t    *testing.T
	root string
	jobs atomic.Int64
}

func newBed(t *testing.T) *bed {
	b, home, procs := &bed{t: t, root: t.TempDir(), scripted: &scripted{play: func(engine.Turn) error { return nil }}}, t.TempDir(), proc.NewSupervisor()
	t.Cleanup(procs.Close)
	env := proc.Env{"PATH": "/usr/bin:/bin", "GEMINI_CLI_SYSTEM_SETTINGS_PATH": filepath.Join(home, "system.json")}
	ws, err := workspace.New(workspace.Options{Roots: []string{b.root}, Home: home, Empty: filepath.Join(home, "empty")})
	equal(t, err, nil)
	b.Service = New(Options{
		Engine: engine.Auto, MaxAccess: workspace.Full, Home: home, Env: env, StateDir: t.TempDir(), API: b.scripted, CLI: b.scripted, Workspace: ws,
		Host: hostcmd.New(hostcmd.Options{MaxAccess: workspace.Full, MaxOutput: 1 << 20, Home: home, Env: env, Workspace: ws, Procs: procs}),
	})
	return b
}

func (b *bed) save(path, content string) {
	equal(b.t, store.WriteAtomic(path, []byte(content), 0o600), nil)
}

type jobObserver struct {
	unobserved
	id string
}

func (o jobObserver) ID() string { return o.id }

// do runs a request, by default with read access. Jobs are numbered from 1.
func (b *bed) do(req Request) (Answer, error) {
	if req.Prompt = "go"; req.Access == "" {
		req.Access = workspace.Read
	}
	run, err := b.Prepare(b.t.Context(), req)
	if err != nil {
		return Answer{}, err
	}
	return run.Do(b.t.Context(), jobObserver{id: fmt.Sprint(b.jobs.Add(1))})
}

func (b *bed) ok(req Request) Answer {
	b.t.Helper()
	answer, err := b.do(req)
	equal(b.t, err, nil)
	return answer
}

func (b *bed) lastTurn() engine.Turn { return b.turns[len(b.turns)-1] }

// writes makes the model write a file in each turn, and then end with err.
func (b *bed) writes(name string, err error) {
	b.play = func(turn engine.Turn) error {
		turn.Tools.Call(b.t.Context(), toolbox.Call{Name: "write", Arguments: fmt.Appendf(nil, `{"file_path":%q,"content":"%d"}`, name, len(b.turns))})
		return err
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}
