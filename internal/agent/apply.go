package agent

import (
	"context"
	"fmt"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// Apply writes a job's proposal or, with undo, takes its changes back. It merges
// with what has been edited since. On a conflict it changes nothing, and the answer
// lists the files beside the error. dir is the job's folder, or "" if there is no answer.
func (s *Service) Apply(ctx context.Context, jobID string, undo bool) (answer Answer, dir string, err error) {
	if err := s.opts.MaxAccess.Require(workspace.Edit); err != nil {
		return answer, "", err
	}
	config, err := s.config()
	if err != nil {
		return answer, "", err
	}
	applied, err := s.changes.Apply(ctx, jobID, undo, workspace.Guard{InstructionNames: config.InstructionNames()}.ForOneCall())
	answer.addChanges(applied.Summary)
	verb := "applied"
	if undo {
		verb = "undone"
	}
	switch {
	case err != nil:
	case len(applied.Conflicts) > 0:
		answer.Conflicts = applied.Conflicts
		err = fault.New(fault.Invalid, "job %s cannot be %s, because the same lines have been changed since in %s. Nothing was changed. "+
			"Take those later edits back and try again, or use the job's patch from gemini_job to make the change by hand", jobID, verb, firstFew(applied.Conflicts))
	case applied.Already:
		answer.Response = fmt.Sprintf("The files are already as they would be with job %s %s, so nothing was changed.", jobID, verb)
	case len(applied.Changed) == 0:
		answer.Response = "Nothing was written."
	case undo:
		answer.Response = fmt.Sprintf("Job %s is undone. To bring it back, call gemini_apply without undo.", jobID)
	default:
		answer.Response = fmt.Sprintf("Job %s is applied. To take it back, call gemini_apply with undo.", jobID)
	}
	return answer, applied.Dir, err
}

// Recover completes the stored answer of a job whose server was killed, from the
// journal of its changes.
func (s *Service) Recover(jobID string, answer Answer) Answer {
	if changes, err := s.changes.Summary(jobID); err == nil {
		answer.addChanges(changes)
	}
	return answer
}

// FolderOf returns the project folder of a conversation, or "" if it has none or is unknown.
func (s *Service) FolderOf(sessionID string) string {
	if past, err := s.conversations.load(sessionID); err == nil && !past.InEmptyDir {
		return past.Dir
	}
	return ""
}
