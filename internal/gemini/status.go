package gemini

import (
	"context"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
)

// Status describes the CLI as the bridge finds it. What could not be learned is
// empty, and Error says why.
type Status struct {
	Path         string         `json:"gemini_path,omitempty"`
	Version      string         `json:"gemini_version,omitempty"`
	NodePath     string         `json:"node_path,omitempty"`
	NodeVersion  string         `json:"node_version,omitempty"`
	SignIn       string         `json:"sign_in,omitempty"`
	DefaultModel string         `json:"default_model,omitempty"`
	Models       []string       `json:"models,omitempty"`
	TokensUsed   map[string]int `json:"tokens_used,omitempty"` // by model, since launch
	Error        *fault.Error   `json:"error,omitempty"`       // why prompts cannot work
}

// Status starts the CLI and signs in, as a prompt would, but spends no tokens.
// So it cannot tell a wrong key from a right one.
func (s *Service) Status(ctx context.Context) Status {
	ctx, cancel := context.WithTimeoutCause(ctx, startLimit+answerLimit, fault.New(fault.Unavailable, "every Gemini CLI is busy in another folder. Ask again later, or raise --max-workers"))
	defer cancel()
	status := Status{TokensUsed: s.tokensUsed()}
	if program, err := s.findProgram(); err == nil {
		status.Path, status.Version, status.NodePath = program.path, program.version, program.node
	}
	if status.NodePath != "" {
		out, _ := s.opts.Procs.Run(ctx, proc.Command{Path: status.NodePath, Args: []string{"--version"}, Env: s.opts.Env.Minimal()}, "", 100)
		status.NodeVersion = strings.TrimSpace(string(out.Stdout.Kept))
	}
	status.Error = fault.From(s.withDefaultWorker(ctx, func(w *worker, launch *launch) error {
		status.Version, status.SignIn = w.version, launch.user.signIn()
		models, err := w.models(ctx)
		status.DefaultModel = models.Current
		for _, model := range models.Available {
			status.Models = append(status.Models, model.ID)
		}
		return err
	}))
	return status
}
