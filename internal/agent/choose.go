package agent

import (
	"cmp"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
)

// choice is an engine for a new conversation, and why.
type choice struct {
	name   engine.Name
	reason string
}

// chooseEngine never changes who is billed: the api engine is chosen only for the
// account that `gemini -p` would use. wantsCLI is for a call that is about the CLI itself.
//
// Looking for the CLI takes longer than all else in a call, so it comes last.
func (s *Service) chooseEngine(config *geminiconfig.Config, wantsCLI bool) (choice, error) {
	if s.opts.Engine != engine.Auto {
		return choice{s.opts.Engine, "it is set with --engine"}, nil
	}
	signIn := config.SignIn()
	isLogin := signIn != geminiconfig.WithKey && signIn != geminiconfig.WithVertex
	payer, err := account.ForText(config)
	var reason string
	switch {
	case isLogin:
		reason = "the saved sign-in is a Google login, which only Gemini CLI can use"
	case len(config.HookEvents()) > 0:
		reason = "you have Gemini hooks, which only Gemini CLI runs"
	case config.IsManaged():
		reason = "this machine has system-wide Gemini settings or policies"
	case wantsCLI:
		reason = "the call is at full access, or from the cli or wrappers toolset"
	case err == nil && (signIn == geminiconfig.WithVertex || payer.Source == "GEMINI_API_KEY"):
		return choice{engine.API, "the bridge found the account that Gemini CLI would use"}, nil
	default:
		reason = "the bridge found no key, and one may be in Gemini CLI's own store"
	}
	if s.opts.CLI.IsInstalled() {
		return choice{engine.CLI, reason}, nil
	}
	chosen := choice{engine.API, "Gemini CLI is not installed"}
	if isLogin {
		return chosen, fault.New(fault.NotInstalled, "your Gemini settings choose a Google login (%s), which needs Gemini CLI, and that was not found. "+
			"Install it with npm install -g @google/gemini-cli, or give its path with --gemini. To pay with an API key instead, start gemini-bridge with --engine api", signIn)
	}
	return chosen, nil
}

func (s *Service) engine(name engine.Name) engine.Engine {
	if name == engine.CLI {
		return s.opts.CLI
	}
	return s.opts.API
}

// defaultModel is for a conversation that has named none.
func (s *Service) defaultModel(config *geminiconfig.Config) string {
	return cmp.Or(s.opts.Model, config.Model(), account.DefaultModel)
}
