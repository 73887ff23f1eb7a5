package setup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gemini-bridge/internal/agent"
	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/imagegen"
	"gemini-bridge/internal/proc"
)

// patience bounds a check that waits for the CLI, which retries a failing API for minutes.
const patience = 90 * time.Second

func withPatience(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, patience,
		fault.New(fault.Timeout, "Gemini did not answer in %s. Check the network and any proxy, and try gemini in a terminal", patience))
}

// CheckGemini finds the engine and the account. Only if live does it send a prompt.
func CheckGemini(ctx context.Context, service *agent.Service, live bool) []Check {
	ctx, cancel := withPatience(ctx)
	defer cancel()
	status := service.Status(ctx)
	chosen := Check{Name: "Engine", Verdict: OK, Detail: fmt.Sprintf("%s, because %s", status.Engine, status.EngineReason)}
	cli := Check{Name: "Gemini CLI", Verdict: OK, Detail: strings.TrimSpace(status.CLIVersion + " at " + status.CLIPath)}
	signIn := Check{Name: "Sign-in", Verdict: OK, Detail: strings.TrimSuffix(status.SignIn+", from "+status.Account, ", from ")}
	switch {
	case status.Error == nil && live:
	case status.Error == nil:
		signIn.Detail += " (to try it with a prompt: " + Name + " doctor --live)"
	case status.Error.Kind == fault.Auth:
		signIn.Verdict, signIn.Detail, signIn.Fix = Fail, "not signed in", status.Error.Message
	case status.Engine == engine.CLI:
		cli.Verdict, cli.Detail, cli.Fix = Fail, strings.TrimSpace(status.CLIPath+" does not start"), status.Error.Message
		signIn.Verdict, signIn.Detail = Off, "not checked"
	default:
		chosen.Verdict, chosen.Detail, chosen.Fix = Fail, "none can be used", status.Error.Message
		signIn.Verdict, signIn.Detail = Off, "not checked"
	}
	checks := []Check{chosen}
	if status.Engine == engine.CLI {
		checks = slices.Concat(checks, []Check{cli}, checkNode(status))
	}
	for _, warning := range status.Warnings {
		checks = append(checks, Check{"Gemini set-up", Warn, warning.Problem, warning.Fix})
	}
	if checks = append(checks, signIn); status.Error == nil {
		checks = append(checks, Check{Name: "Model", Verdict: OK, Detail: status.DefaultModel})
	}
	if status.Error == nil && live {
		checks = append(checks, checkLive(ctx, service))
	}
	return checks
}

// checkNode has nothing to say without a Node: if the CLI needs one, its own check fails.
func checkNode(status agent.Status) []Check {
	const oldest = "20"
	if status.NodePath == "" {
		return nil
	}
	check := Check{Name: "Node.js", Verdict: OK, Detail: cmp.Or(status.NodeVersion, "unknown version") + " at " + status.NodePath}
	if proc.CompareVersions(status.NodeVersion, oldest) < 0 {
		check.Verdict, check.Fix = Warn, "Gemini CLI needs Node.js "+oldest+" or later. Install it from nodejs.org"
	}
	return []Check{check}
}

// CheckImages finds the engine and the key, and makes no image.
func CheckImages(ctx context.Context, service *imagegen.Service) Check {
	ctx, cancel := withPatience(ctx)
	defer cancel()
	images, err := service.Describe(ctx)
	if err != nil {
		return Check{Name: "Images", Verdict: Warn, Detail: "cannot be made", Fix: err.Error()}
	}
	return Check{Name: "Images", Verdict: OK, Detail: fmt.Sprintf("%s, %s engine, key from %s", images.Model, images.Engine, images.KeySource)}
}
