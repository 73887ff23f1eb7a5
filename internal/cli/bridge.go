package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/agent"
	"gemini-bridge/internal/audit"
	"gemini-bridge/internal/config"
	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/engine/api"
	"gemini-bridge/internal/engine/geminicli"
	"gemini-bridge/internal/engine/geminicli/admin"
	"gemini-bridge/internal/hostcmd"
	"gemini-bridge/internal/imagegen"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/web"
	"gemini-bridge/internal/workspace"
)

// bridge is every service, wired up. Making one starts no process and writes no file.
type bridge struct {
	mcpserver.Options
	Workspace *workspace.Workspace
	Agent     *agent.Service
	CLI       *geminicli.Engine
	Admin     *admin.Service
	Images    *imagegen.Service
	Host      *hostcmd.Service
	Web       *web.Fetcher

	config  *config.Config
	home    string
	env     proc.Env // what children's environments derive from
	procs   *proc.Supervisor
	clients account.Clients // for text and images
}

// open loads the settings and wires up the services. The caller must close them.
func (s *settings) open() (*bridge, error) {
	if err := s.Load(s.flags); err != nil {
		return nil, err
	}
	logToStderr(s.Debug)
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, fmt.Errorf("%w: set it to your home folder", err)
	}
	env := proc.Environ()
	b := &bridge{
		config: &s.Config, home: home, procs: proc.NewSupervisor(watchdogName),
		env: env.WithPath(append(env.Path(), s.TrustedExtraPaths()...)),
		Options: mcpserver.Options{
			Version: version(), Toolsets: s.Toolsets, MaxAccess: workspace.Access(s.MaxAccess),
			Wait: s.Wait, DefaultTimeout: time.Duration(s.DefaultTimeoutS) * time.Second, MaxOut: s.MaxOut,
			Jobs:  job.NewManager[mcpserver.Outcome](filepath.Join(s.StateDir, "jobs")),
			Audit: audit.New(filepath.Join(s.StateDir, "audit.jsonl")),
		},
	}
	if b.Workspace, err = b.newWorkspace(); err != nil {
		return nil, err
	}
	models, err := config.Models[account.Model](b.config)
	if err != nil {
		return nil, err
	}
	b.CLI = geminicli.New(geminicli.Options{
		Program: s.Gemini, Home: home, Env: b.env, StateDir: s.StateDir, MaxWorkers: s.MaxWorkers, IdleTimeout: s.IdleTimeout,
		Models: models, Workspace: b.Workspace, Procs: b.procs,
	})
	b.Admin = &admin.Service{
		Command: b.CLI.Command, Program: s.Gemini, Home: home, Env: b.env, StateDir: s.StateDir,
		MaxAccess: b.MaxAccess, Workspace: b.Workspace, Procs: b.procs,
	}
	b.Images, b.Web = b.newImages(), b.newWeb()
	if b.Host, err = b.newHost(); err != nil {
		return nil, err
	}
	b.Agent = agent.New(agent.Options{
		Engine: engine.Name(s.Engine), Model: s.Model, Models: models, MaxAccess: b.MaxAccess, Home: home, Env: b.env, StateDir: s.StateDir,
		API: &api.Engine{Clients: &b.clients, Models: models}, CLI: b.CLI, Workspace: b.Workspace, Host: b.Host, Web: b.Web,
	})
	b.connectJobs()
	return b, nil
}

// connectJobs tells the job manager what only the agent knows about a job.
func (b *bridge) connectJobs() {
	b.Jobs.Projects = job.Projects[mcpserver.Outcome]{
		Shares:   b.Workspace.Shares,
		FolderOf: func(result mcpserver.Outcome) string { return b.Agent.FolderOf(result.SessionID) },
	}
	b.Jobs.Recover = func(id string, partial mcpserver.Outcome) mcpserver.Outcome {
		partial.Answer = b.Agent.Recover(id, partial.Answer)
		return partial
	}
}

func (b *bridge) newWorkspace() (*workspace.Workspace, error) {
	roots := b.config.Roots
	if launchDir, err := os.Getwd(); len(roots) == 0 && err == nil && workspace.IsProjectDir(launchDir, b.home) {
		roots = []string{launchDir}
	}
	// What the next launch would obey is as private as what this one does.
	defaultFile, _ := config.DefaultFile()
	self, _ := os.Executable()
	return workspace.New(workspace.Options{
		Roots: roots, Home: b.home, Empty: filepath.Join(b.config.StateDir, "empty"),
		Private: []string{b.config.File, defaultFile, self, b.config.StateDir, b.config.TLSKey},
		Procs:   b.procs, Env: b.env,
	})
}

// close ends every job and process. Closing twice is safe.
func (b *bridge) close() {
	b.Jobs.Interrupt() // first, so that jobs do not report their CLI as crashed
	b.CLI.Close()
	b.procs.Close()
	b.Jobs.Close()
	b.Agent.Close()
}
