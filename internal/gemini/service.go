// Package gemini runs prompts through Gemini CLI, which it keeps warm and talks
// to over the Agent Client Protocol (ACP).
//
// A prompt goes from [Service.Prepare] (checks and attachments) to [Run.Do],
// which takes a worker from the pool and a session on it, and plays one turn.
// The gate answers every tool call that the model makes during that turn.
package gemini

import (
	"context"
	"maps"
	"sync"
	"time"

	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/workspace"
)

// Options configure a [Service].
type Options struct {
	Program     string   // path of the CLI; "" finds it
	Home        string   // the user's home folder
	Env         proc.Env // the bridge's environment, from which the CLI's is derived
	StateDir    string   // holds conversations' folders and Node's compile cache
	MaxAccess   workspace.Access
	MaxWorkers  int
	IdleTimeout time.Duration
	Workspace   *workspace.Workspace
	Procs       *proc.Supervisor
}

// Service is the bridge's one way to the model. It is safe for concurrent use.
type Service struct {
	opts          Options
	pool          *pool
	conversations *conversations

	mu      sync.Mutex
	program *program       // nil until found
	tokens  map[string]int // by model, since launch
}

// New returns a Service that has not yet touched the CLI.
func New(opts Options) *Service {
	s := &Service{opts: opts, conversations: newConversations(opts.StateDir), tokens: map[string]int{}}
	s.pool = newPool(opts.Procs, opts.MaxWorkers, opts.IdleTimeout, s.shelve)
	return s
}

// Prewarm starts the CLI for the default workspace and returns once it is ready.
func (s *Service) Prewarm(ctx context.Context) error {
	return s.withDefaultWorker(ctx, func(*worker, *launch) error { return nil })
}

func (s *Service) withDefaultWorker(ctx context.Context, use func(*worker, *launch) error) error {
	dir, err := s.opts.Workspace.Dir("")
	if err != nil {
		return err
	}
	launch, err := s.newLaunch(scope{dir: dir, access: workspace.Read}, "")
	if err != nil {
		return err
	}
	w, err := s.pool.acquire(ctx, launch, func(string) {})
	if err == nil {
		defer s.pool.release(w)
		err = use(w, launch)
	}
	return launch.explain(err)
}

// Close stops every CLI process. Runs in progress fail.
func (s *Service) Close() { s.pool.close() }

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
