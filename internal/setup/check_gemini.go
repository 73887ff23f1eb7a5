package setup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/gemini"
	"gemini-bridge/internal/imagegen"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/workspace"
)

// patience bounds a check that waits for the CLI, which retries a failing API for minutes.
const patience = 90 * time.Second

func withPatience(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, patience,
		fault.New(fault.Timeout, "Gemini did not answer in %s. Check the network and any proxy, and try gemini in a terminal", patience))
}

// CheckGemini starts the CLI and signs in. Only if live does it send a prompt.
func CheckGemini(ctx context.Context, service *gemini.Service, live bool) []Check {
	ctx, cancel := withPatience(ctx)
	defer cancel()
	status := service.Status(ctx)

	cli := Check{Name: "Gemini CLI", Verdict: OK, Detail: strings.TrimSpace(status.Version + " at " + status.Path)}
	signIn := Check{Name: "Sign-in", Verdict: OK, Detail: status.SignIn}
	switch {
	case status.Error == nil && live:
		return slices.Concat([]Check{cli}, checkNode(status), []Check{signIn, checkPrompt(ctx, service)})
	case status.Error == nil:
		signIn.Detail += " (to try it with a prompt: " + Name + " doctor --live)"
	case status.Error.Kind == fault.Auth:
		signIn.Verdict, signIn.Detail, signIn.Fix = Fail, "not signed in", status.Error.Message
	default:
		cli.Verdict, cli.Detail, cli.Fix = Fail, "does not start", status.Error.Message
		if status.Path != "" {
			cli.Detail = status.Path + " " + cli.Detail
		}
		signIn.Verdict, signIn.Detail = Off, "not checked"
	}
	return slices.Concat([]Check{cli}, checkNode(status), []Check{signIn})
}

// checkNode has nothing to say without a Node: if the CLI needs one, its own check fails.
func checkNode(status gemini.Status) []Check {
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

func checkPrompt(ctx context.Context, service *gemini.Service) Check {
	var answer gemini.Answer
	started := time.Now()
	run, err := service.Prepare(ctx, gemini.Request{Prompt: "Reply with the one word: ready", Access: workspace.Read})
	if err == nil {
		answer, err = run.Do(ctx, unobserved{})
	}
	if err != nil {
		return Check{Name: "Live prompt", Verdict: Fail, Detail: "failed: " + string(fault.From(err).Kind), Fix: err.Error()}
	}
	models := strings.Join(slices.Sorted(maps.Keys(answer.Models)), ", ")
	return Check{Name: "Live prompt", Verdict: OK, Detail: fmt.Sprintf("%s answered in %.1f s", cmp.Or(models, "Gemini"), time.Since(started).Seconds())}
}

// unobserved is a [gemini.Observer] for a run whose progress nobody watches.
type unobserved struct{}

func (unobserved) Doing(string)                 {}
func (unobserved) Started(func() gemini.Answer) {}
func (unobserved) Decided(string, string, bool) {}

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
