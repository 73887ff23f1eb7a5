package setup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gemini-bridge/internal/agent"
	"gemini-bridge/internal/fault"
)

// checkLive plays what a stand-in API cannot prove: that Google accepts a tool's
// result, and then a history that holds one.
func checkLive(ctx context.Context, service *agent.Service) Check {
	const name = "Live prompt"
	started := time.Now()
	answers, err := service.Rehearse(ctx)
	if err != nil {
		step := [...]string{"the tool call", "the follow-up"}[min(len(answers), 1)]
		return Check{Name: name, Verdict: Fail, Detail: fmt.Sprintf("%s failed: %s", step, fault.From(err).Kind), Fix: err.Error()}
	}
	usage := answers[0].Usage.Plus(answers[1].Usage)
	models := cmp.Or(strings.Join(slices.Sorted(maps.Keys(answers[0].Models)), ", "), "Gemini")
	took := fmt.Sprintf("in %.1f s (%d requests, %d tokens)", time.Since(started).Seconds(), usage.Requests, usage.Tokens())
	if len(answers[0].Tools) == 0 {
		return Check{name, Warn, models + " answered " + took + ", but used no tool", "Try again. If it stays so, see whether your Gemini settings forbid reading files"}
	}
	return Check{Name: name, Verdict: OK, Detail: models + " used a tool and answered a follow-up " + took}
}
