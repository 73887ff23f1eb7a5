package agent

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/hostcmd"
	"gemini-bridge/internal/prompt"
	"gemini-bridge/internal/toolbox"
)

const (
	// maxVerifyAttempts is how often the command runs. The model hears of each failure but the last.
	maxVerifyAttempts = 3
	verifyTimeLimit   = 15 * time.Minute
	// maxVerifyOutput is how much of the end of the output a result holds.
	maxVerifyOutput = 3000
)

// verifyWork runs the caller's command until it passes, and has the model mend what it finds.
func (r *Run) verifyWork(ctx context.Context) error {
	for attempt := 1; ; attempt++ {
		r.progress.Doing(fault.Shorten("Running " + r.req.Verify))
		r.tools.Observer.Decided(toolbox.Decision{Tool: "verify", Program: hostcmd.ProgramOf(r.req.Verify)})
		result, err := r.tools.Commands.Around(ctx, func() (hostcmd.Result, error) {
			return r.verify(ctx, hostcmd.Call{Dir: r.Dir(), Timeout: verifyTimeLimit})
		})
		if err != nil && (ctx.Err() != nil || !fault.Is(err, fault.Timeout)) {
			return err
		}
		output := r.tools.CommandOutput(result.Output)
		outcome := fmt.Sprintf("failed with exit code %d", result.ExitCode)
		if err != nil {
			outcome = fmt.Sprintf("was stopped after %s", verifyTimeLimit)
		}
		r.verification.Store(&Verification{r.req.Verify, result.ExitCode, attempt, strings.ToValidUTF8(output[max(0, len(output)-maxVerifyOutput):], "")})
		switch {
		case result.ExitCode == 0:
			return nil
		case attempt == maxVerifyAttempts:
			return fault.New(fault.VerifyFailed, "%q %s, after %d attempts. The edits are kept. Continue with session_id, or undo them with gemini_apply", r.req.Verify, outcome, attempt)
		}
		r.progress.EndReply()
		feedback := fmt.Sprintf("`%s` %s. This was attempt %d of %d. Find the cause and fix it; do not weaken the check. "+
			"If your change is not the cause, say so and change nothing. Its output follows.\n\n%s", r.req.Verify, outcome, attempt, maxVerifyAttempts, output)
		if err := cmp.Or(r.progress.CheckRequests(0), context.Cause(ctx)); err != nil {
			return err
		}
		if err := r.play(ctx, prompt.Message{{Text: feedback}}); err != nil {
			return err
		}
	}
}
