// Package api is the engine that calls the Gemini API or Vertex AI itself, through
// Google's SDK. It needs only a key or Google Cloud credentials.
package api

import (
	"cmp"
	"context"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/workspace"
)

// Engine is an [engine.Engine].
type Engine struct {
	Clients *account.Clients
	Models  account.Models
}

// Play implements [engine.Engine].
func (e *Engine) Play(ctx context.Context, turn engine.Turn) error {
	t, err := e.newTurn(ctx, turn)
	if err != nil {
		return engine.Withdrawn(err)
	}
	return t.play(ctx)
}

func (e *Engine) newTurn(ctx context.Context, given engine.Turn) (t *turn, err error) {
	config := *given.Config
	if given.Tools.Scope.Access == workspace.Full && (config.WantsSandbox() || config.SandboxesTools()) {
		return nil, fault.New(fault.Denied, "your Gemini settings confine commands to a sandbox, which the api engine does not have. "+
			"Use edit access, or turn tools.sandbox and security.toolSandboxing off")
	}
	if given.Proxy != "" {
		config.Env = config.Env.With(proc.Env{"HTTPS_PROXY": given.Proxy})
	}
	t = &turn{Turn: given, model: e.Models.Resolve(cmp.Or(given.Model, account.DefaultModel))}
	t.window = e.Models.Window(t.model)
	if t.account, err = account.ForText(&config); err != nil {
		return nil, err
	}
	client, err := e.Clients.For(ctx, t.account)
	if err != nil {
		return nil, err
	}
	t.stream = client.Models.GenerateContentStream
	t.history, err = loadHistory(given.History)
	return t, err
}

// OwnInstructions implements [engine.Engine].
func (*Engine) OwnInstructions(*geminiconfig.Config, workspace.Access, []workspace.Path) (users, projects bool) {
	return false, false
}

// Describe implements [engine.Engine]. It cannot tell a wrong key from a right one.
func (e *Engine) Describe(ctx context.Context, config *geminiconfig.Config) (engine.Description, error) {
	description := engine.Description{SignIn: string(geminiconfig.WithKey), Models: e.Models.Names()}
	if config.SignIn() == geminiconfig.WithVertex {
		description.SignIn = string(geminiconfig.WithVertex)
	}
	if len(config.HookEvents()) > 0 {
		description.Warnings = append(description.Warnings, engine.Warning{
			Problem: "your Gemini hooks do not run on the api engine", Fix: "To have them run, install Gemini CLI and set --engine auto",
		})
	}
	payer, err := account.ForText(config)
	if err == nil {
		description.Account = payer.Source
		_, err = e.Clients.For(ctx, payer)
	}
	return description, err
}
