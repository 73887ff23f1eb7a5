// Package agent does one run: it checks the request, chooses the engine, locks the
// conversation, plays the turn and has its work verified.
//
// A request goes from [Service.Prepare], which refuses all that can be refused for
// free, to [Run.Do].
package agent

import (
	"context"
	"maps"
	"path/filepath"
	"sync"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/changeset"
	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/hostcmd"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/redact"
	"gemini-bridge/internal/web"
	"gemini-bridge/internal/workspace"
)

// Options configure a [Service].
type Options struct {
	Engine    engine.Name // the user's choice, or [engine.Auto]
	Model     string      // for a call that names none; "" leaves it to the user's Gemini settings
	Models    account.Models
	MaxAccess workspace.Access

	Home     string
	Env      proc.Env
	StateDir string

	API       engine.Engine
	CLI       CLIEngine
	Workspace *workspace.Workspace
	Host      *hostcmd.Service
	Web       *web.Fetcher
}

// CLIEngine is an engine that may not be installed, and that holds the first release's conversations.
type CLIEngine interface {
	engine.Engine
	IsInstalled() bool
	Prewarm(context.Context, *geminiconfig.Config) error
	// Adopt copies into history the conversation of that id, which began in dir.
	Adopt(config *geminiconfig.Config, dir, id string, history engine.History) error
}

// Service is the bridge's one way to ask the model. It is safe for concurrent use.
type Service struct {
	opts          Options
	conversations *conversations
	changes       *changeset.Store
	filter        *redact.Filter
	// played has the ids of this server's conversations. It may say of those why their folder is out of reach.
	played sync.Map

	mu     sync.Mutex
	tokens map[string]int // by model, since launch
}

// New returns a Service that has not yet touched the disk.
func New(opts Options) *Service {
	return &Service{
		opts: opts, conversations: newConversations(opts.StateDir), tokens: map[string]int{},
		changes: changeset.NewStore(filepath.Join(opts.StateDir, "changesets"), opts.Workspace),
		filter:  redact.New(func() []byte { return maskKey(opts.StateDir) }),
	}
}

// Close waits for the tidying that runs have left going.
func (s *Service) Close() { s.conversations.expiring.Wait() }

// config reads the user's Gemini set-up as it is now, and passes its ignore files on to the workspace.
func (s *Service) config() (*geminiconfig.Config, error) {
	config, err := geminiconfig.Load(s.opts.Home, s.opts.Env)
	if err == nil {
		s.opts.Workspace.SetIgnoreFiles(config.IgnoreFiles())
	}
	return config, err
}

func (s *Service) countTokens(models map[string]int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for model, tokens := range models {
		s.tokens[model] += tokens
	}
}

func (s *Service) tokensUsed() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.tokens)
}
