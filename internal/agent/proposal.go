package agent

import (
	"context"
	"slices"

	"gemini-bridge/internal/changeset"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// beginChanges opens the run's changeset, on top of whatever the conversation's
// earlier tasks have proposed.
func (r *Run) beginChanges(ctx context.Context, jobID string) (*changeset.Set, error) {
	store := r.service.changes
	var earlier string
	if i := slices.IndexFunc(r.conversation.Proposals, func(id string) bool {
		_, err := store.Summary(id)
		return err == nil
	}); i >= 0 {
		earlier = r.conversation.Proposals[i]
	}
	pending, err := store.Pending(ctx, earlier, r.scope.Guard)
	if err != nil {
		return nil, err
	}
	writes := r.req.Access == workspace.Full || r.verify != nil || r.req.Apply != nil && *r.req.Apply
	if pending == changeset.ApplyPending && writes {
		return nil, fault.New(fault.Invalid, "this conversation's proposal has not been applied, so changes made now would rest on files that are not there. "+
			"Call gemini_apply with job_id %q first, or go on with apply: false", earlier)
	}
	r.proposes = pending != changeset.NothingPending && !writes || r.req.Apply != nil && !*r.req.Apply
	if r.req.Access != workspace.Read {
		r.conversation.Proposals = slices.DeleteFunc([]string{jobID, earlier}, func(id string) bool { return id == "" })
	}
	return store.Begin(ctx, changeset.Options{ID: jobID, Dir: r.dir, Propose: r.proposes, BuildsOn: earlier})
}

// settleProposals leaves the conversation with this task's held changes, which include the earlier ones.
func (r *Run) settleProposals(jobID string) {
	if r.req.Access == workspace.Read {
		return
	}
	if r.conversation.Proposals = nil; len(r.tools.Changes.Held()) > 0 {
		r.conversation.Proposals = []string{jobID}
	}
}

func (r *Run) reportChanges(answer *Answer) {
	changes := r.tools.Changes.Summary()
	if r.proposes && changes.Proposed != "" {
		answer.AddNote("Nothing was written. proposed holds all of this conversation's changes that are not applied, and gemini_apply with this job_id applies them.")
	}
	answer.addChanges(changes)
}
