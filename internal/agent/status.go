package agent

import (
	"context"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fault"
)

// Status describes how a new conversation would reach the model. What could not be
// learned is empty, and Error says why.
type Status struct {
	Engine       engine.Name `json:"engine,omitempty"`
	EngineReason string      `json:"engine_reason,omitempty"`
	engine.Description
	TokensUsed map[string]int `json:"tokens_used,omitempty"` // by model, since launch
	Error      *fault.Error   `json:"error,omitempty"`       // why prompts cannot work
}

// Status spends no tokens, so it cannot tell a wrong key from a right one.
func (s *Service) Status(ctx context.Context) Status {
	status := Status{TokensUsed: s.tokensUsed()}
	config, err := s.config()
	if err == nil {
		var chosen choice
		chosen, err = s.chooseEngine(config, false)
		status.Engine, status.EngineReason = chosen.name, chosen.reason
	}
	if err == nil {
		status.Description, err = s.engine(status.Engine).Describe(ctx, config)
		if status.DefaultModel = s.defaultModel(config); status.Engine == engine.API {
			status.DefaultModel = s.opts.Models.Resolve(status.DefaultModel)
		}
	}
	if err == nil {
		_, err = config.Policy()
	}
	status.Error = fault.From(err)
	return status
}

// Prewarm readies the engine that a new conversation would use. wantsCLI is whether
// a toolset is on whose calls prefer Gemini CLI.
func (s *Service) Prewarm(ctx context.Context, wantsCLI bool) error {
	config, err := s.config()
	if err != nil {
		return err
	}
	chosen, err := s.chooseEngine(config, wantsCLI)
	if err != nil || chosen.name != engine.CLI {
		return err
	}
	return s.opts.CLI.Prewarm(ctx, config)
}
