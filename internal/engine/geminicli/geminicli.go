// Package geminicli is the engine that drives a warm Gemini CLI, for the sign-ins
// and extensions that only it has.
//
// Below full access, one CLI serves every project from a private folder. Its own
// file and shell tools are off, and it gets the toolbox over MCP. At full access it
// is the CLI as the user has set it up, in the project.
//
// The bridge keeps the history. The CLI's transcript exists only during a turn, and
// is then taken into that history. A session that the CLI does not have, or has
// with something missing, is loaded from it.
package geminicli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/engine/geminicli/acp"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/workspace"
)

// Options configure an [Engine].
type Options struct {
	Program     string   // path of the CLI; "" finds it
	Home        string   // the user's home folder
	Env         proc.Env // the bridge's environment, from which the CLI's is derived
	StateDir    string   // holds the private folder and Node's compile cache
	MaxWorkers  int
	IdleTimeout time.Duration
	Models      account.Models
	Workspace   *workspace.Workspace
	Procs       *proc.Supervisor
}

// Engine is an [engine.Engine].
type Engine struct {
	opts  Options
	pool  *acp.Pool
	tools toolServer
	// spareDir stands in for a state folder that cannot be written.
	spareDir func() (string, error)

	mu      sync.Mutex
	program *program // nil until found
	workers map[*acp.Worker]*worker
}

// New returns an Engine that has not yet touched the CLI.
func New(opts Options) *Engine {
	return &Engine{
		opts: opts, pool: acp.NewPool(opts.Procs, opts.MaxWorkers, opts.IdleTimeout),
		spareDir: sync.OnceValues(opts.Procs.TempDir), workers: map[*acp.Worker]*worker{},
	}
}

// Close stops every CLI process. Turns in progress fail.
func (e *Engine) Close() {
	e.pool.Close()
	e.tools.close()
}

// Prewarm starts the shared CLI, and returns once it is ready.
func (e *Engine) Prewarm(ctx context.Context, config *geminiconfig.Config) error {
	return e.withSharedWorker(ctx, config, func(*acp.Worker) error { return nil })
}

func (e *Engine) withSharedWorker(ctx context.Context, config *geminiconfig.Config, use func(*acp.Worker) error) error {
	l, err := e.sharedLaunch(config, "", "")
	if err != nil {
		return err
	}
	w, err := e.pool.Acquire(ctx, &l.Launch, func(string) {})
	if err == nil {
		defer e.pool.Release(w)
		err = use(w)
	}
	return l.explain(err, "Gemini")
}

// toolHooksNote is for a user whose hooks name the CLI's tools.
const toolHooksNote = "BeforeTool and AfterTool hooks in the Gemini settings do not see the bridge's tools, so they did not run"

// Describe implements [engine.Engine]. It starts the CLI and signs in, as a turn
// would, so it cannot tell a wrong key from a right one.
func (e *Engine) Describe(ctx context.Context, config *geminiconfig.Config) (engine.Description, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, fault.New(fault.Unavailable, "Gemini CLI is busy or slow to sign in. Ask again later, or raise --max-workers"))
	defer cancel()
	program, _ := e.findProgram() // Starting it reports the fault.
	d := engine.Description{SignIn: string(config.SignIn()), CLIPath: program.path, CLIVersion: program.version, NodePath: program.node}
	if program.node != "" {
		out, _ := e.opts.Procs.Run(ctx, proc.Command{Path: program.node, Args: []string{"--version"}, Env: e.opts.Env.Minimal()}, "", 100)
		d.NodeVersion = strings.TrimSpace(string(out.Stdout.Kept))
	}
	err := e.withSharedWorker(ctx, config, func(w *acp.Worker) error {
		d.CLIVersion = cmp.Or(d.CLIVersion, w.Version())
		models, err := w.Models(ctx)
		for _, model := range models.Available {
			d.Models = append(d.Models, model.ID)
		}
		return err
	})
	if proc.CompareVersions(d.CLIVersion, TestedVersion) > 0 {
		d.Warnings = append(d.Warnings, engine.Warning{
			Problem: fmt.Sprintf("Gemini CLI %s is newer than %s, the one that this bridge was tested with", d.CLIVersion, TestedVersion),
			Fix:     "If calls misbehave, upgrade gemini-bridge, or run: npm install -g @google/gemini-cli@" + TestedVersion,
		})
	}
	if config.HasToolHooks() {
		d.Warnings = append(d.Warnings, engine.Warning{
			Problem: strings.Replace(toolHooksNote, "did not", "do not", 1),
			Fix:     "Put what they forbid in a deny rule in ~/.gemini/policies, which holds for the bridge's tools too",
		})
	}
	return d, err
}

// OwnInstructions implements [engine.Engine]. The CLI loads a project's only at full
// access, in a folder that the user trusts.
func (*Engine) OwnInstructions(config *geminiconfig.Config, access workspace.Access, dirs []workspace.Path) (users, projects bool) {
	if access != workspace.Full || len(dirs) == 0 {
		return access == workspace.Full, false
	}
	_, trusted, _ := config.InFolder(dirs[0].String()) // Starting the CLI reports a fault.
	return true, trusted
}
