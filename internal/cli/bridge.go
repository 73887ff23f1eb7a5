package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"gemini-bridge/internal/audit"
	"gemini-bridge/internal/config"
	"gemini-bridge/internal/gemini"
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
	Gemini    *gemini.Service
	Images    *imagegen.Service
	Host      *hostcmd.Service
	Web       *web.Fetcher // nil unless the web toolset is on

	config *config.Config
	home   string
	env    proc.Env // what children's environments derive from
	procs  *proc.Supervisor
}

// open loads the settings and wires up the services. The caller must close them.
func (s *settings) open() (*bridge, error) {
	if err := s.Load(s.flags); err != nil {
		return nil, err
	}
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
	b.Gemini = gemini.New(gemini.Options{
		Program: s.Gemini, Home: home, Env: b.env, StateDir: s.StateDir,
		MaxAccess: b.MaxAccess, MaxWorkers: s.MaxWorkers, IdleTimeout: s.IdleTimeout,
		Workspace: b.Workspace, Procs: b.procs,
	})
	b.Images, b.Web = b.newImages(), b.newWeb()
	b.Host, err = b.newHost()
	return b, err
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
	b.Gemini.Close()
	b.procs.Close()
	b.Jobs.Close()
}
