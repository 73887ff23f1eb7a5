package changeset

import (
	"context"
	"errors"
	"maps"
	"slices"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// Applied is the outcome of [Store.Apply].
type Applied struct {
	// Summary describes what this call wrote. Its Proposed is what the call would
	// not write because it is protected.
	Summary
	// Conflicts are the files whose later edits do not merge. If there are any, nothing was written.
	Conflicts []string
	// Already is set if all the files, protected ones too, were in the wanted state before the call.
	Already bool
}

// Apply applies a job's held changes, or brings back what was undone. With undo, it
// takes the job's changes off the disk. Either way it merges with later edits, and
// finishes the work of a call that was killed. It never writes a protected file.
func (s *Store) Apply(ctx context.Context, id string, undo bool, guard workspace.Guard) (applied Applied, err error) {
	j, unlock, err := s.take(ctx, id)
	if err != nil {
		return Applied{}, err
	}
	defer unlock()
	a, err := j.newApplier(ctx, undo, guard) // This can take long, so it comes before the lock.
	if err != nil {
		return Applied{}, err
	}
	unlockPaths, err := workspace.Lock(ctx, slices.Collect(maps.Values(a.paths))...)
	if err != nil {
		return Applied{}, err
	}
	defer unlockPaths()
	if j.interrupted != nil {
		j.cleanUpAfterKill(a.paths)
		if err := j.append(nil); err != nil { // Later edits would make the step in doubt harder to judge.
			return Applied{}, err
		}
	}
	if len(treeOf(j.steps).net())+len(j.inDoubt) == 0 {
		return Applied{}, j.nothingRecorded()
	}
	err = replanning(func() error {
		applied, err = a.apply(ctx)
		return err
	})
	return applied, err
}

// Pending says what is left of a proposal.
type Pending int

// The values of Pending. Changes that reached the disk in another way count as applied.
const (
	// NothingPending is for a job that is no proposal, or one that has been applied.
	NothingPending Pending = iota
	// ProtectedPending is for a proposal that has only protected files, which no apply writes.
	ProtectedPending
	// ApplyPending is for a proposal whose apply would write a file, or report a conflict.
	ApplyPending
)

// Pending works out what [Store.Apply] would do with the job. It writes nothing.
func (s *Store) Pending(ctx context.Context, id string, guard workspace.Guard) (Pending, error) {
	j, err := s.load(id)
	if fault.Is(err, fault.Invalid) || err == nil && !j.Propose {
		return NothingPending, nil
	} else if err != nil {
		return NothingPending, err
	}
	a, err := j.newApplier(ctx, false, guard)
	if err != nil {
		return NothingPending, err
	}
	p, err := a.plan(ctx)
	if err != nil || len(p.writes)+len(p.conflicts) > 0 {
		return ApplyPending, err
	}
	proposed, err := a.proposal(p.withheld)
	if len(proposed) > 0 && len(p.withheld) == len(j.steps) {
		return ProtectedPending, err
	}
	return NothingPending, err
}

// take waits for the turn of a job's family, and returns its journal for writing.
// The journal has what a command had changed when the job was killed.
func (s *Store) take(ctx context.Context, id string) (j *journal, unlock func(), err error) {
	if j, err = s.load(id); err != nil {
		return nil, nil, err
	}
	endTurn, err := s.dir.Lock(ctx, "turn-"+j.Family, func() {})
	if err != nil {
		return nil, nil, err
	}
	if s.dir.IsLocked(id) {
		endTurn()
		return nil, nil, fault.New(fault.Invalid, "job %s is still running, so its changes cannot be applied or undone yet. Wait for it to end, or cancel it", id)
	}
	release, err := s.dir.Lock(ctx, id, func() {}) // This keeps the journal from expiring.
	if err != nil {
		endTurn()
		return nil, nil, err
	}
	unlock = func() {
		release()
		endTurn()
	}
	j, err = s.load(id) // The call before this one may have added to it.
	if err == nil {
		err = j.recoverCommand(ctx)
	}
	if err != nil {
		unlock()
	}
	return j, unlock, err
}

func (j *journal) nothingRecorded() error {
	if len(j.unrecorded) == 0 {
		return noChanges(j.id)
	}
	return fault.New(fault.Invalid, "job %s changed only files whose content could not be recorded, such as %s. Restore them from version control or a backup",
		j.id, j.unrecorded[0].relativeTo(j.Dir))
}

// applier is one apply or undo. To write, its caller must hold the locks of the journal and the paths.
type applier struct {
	*journal
	todo    []step // as the journal has them, or their inverses
	purpose purpose
	guard   workspace.Guard
	paths   places
	refused map[name]bool // the files that the guard refuses by name
}

func (j *journal) newApplier(ctx context.Context, undo bool, guard workspace.Guard) (a applier, err error) {
	a = applier{journal: j, purpose: forUndo, guard: guard, refused: map[name]bool{}}
	if !undo {
		a.todo, a.purpose = j.toApply(j.appliedElsewhere())
	} else if a.todo, err = j.toUndo(); err != nil {
		return a, err
	}
	involved := a.todo
	if j.interrupted != nil {
		involved = slices.Concat(a.todo, j.interrupted.Steps)
	}
	a.paths = j.store.resolve(involved)
	for n, p := range a.paths {
		if a.refused[n], err = isRefusal(guard.CheckName(ctx, p)); err != nil {
			return a, err
		}
	}
	return a, nil
}

func (a applier) apply(ctx context.Context) (Applied, error) {
	p, err := a.plan(ctx)
	if err != nil {
		return Applied{}, err
	}
	if len(p.conflicts) > 0 {
		return Applied{Summary: summarize(a.Dir, nil, nil, nil), Conflicts: relativeNames(p.conflicts, a.Dir)}, nil
	}
	proposed, err := a.proposal(p.withheld)
	if err != nil {
		return Applied{}, err
	}
	if ctx.Err() != nil {
		return Applied{}, context.Cause(ctx)
	}
	if err := a.write(p); err != nil {
		return Applied{}, err
	}
	already := len(p.writes)+len(proposed)+len(a.inDoubt) == 0
	return Applied{Summary: a.withDoubts(summarize(a.Dir, p.writes, proposed, a.unrecorded)), Already: already}, nil
}

// plan is what an apply is about to do.
type plan struct {
	allowed, withheld []step // as the journal has them
	writes            []step // the net effect of allowed on today's files
	conflicts         []name
}

func (a applier) plan(ctx context.Context) (p plan, err error) {
	steps := a.todo
	// A file can have written steps from before it was protected. Those are still allowed.
	protected, refused := map[name]bool{}, maps.Clone(a.refused)
	for _, s := range steps {
		protected[s.To] = protected[s.To] || s.Protected
	}
	followMoves(filter(steps, step.isHeld), protected)
	isProtected := func(s step) bool { return s.isHeld() && s.touches(protected) }
	// Changes to ignore files are judged together, so leaving one out calls for a new verdict on the rest.
	for again := true; again; {
		p.withheld, p.allowed = partition(filter(steps, func(s step) bool { return !isProtected(s) }), refused)
		rebased, conflicts, err := a.store.rebase(p.allowed, a.paths)
		if err != nil || len(conflicts) > 0 {
			return plan{conflicts: conflicts}, err
		}
		result := treeOf(rebased)
		p.writes = result.net()
		if again, err = a.refuseContent(ctx, filter(rebased, step.isHeld), result, refused); err != nil {
			return p, err
		}
	}
	p.withheld = append(p.withheld, filter(steps, isProtected)...)
	return p, nil
}

// refuseContent adds the files of held steps to refused, if the guard objects to
// what they would hold in the end. It reports whether it added any.
func (a applier) refuseContent(ctx context.Context, held []step, result *tree, refused map[name]bool) (added bool, err error) {
	var changes []workspace.Change
	for n := range treeOf(held).latest {
		changes = append(changes, workspace.Change{Path: a.paths[n], To: result.latest[n].is})
	}
	for i, verdict := range a.guard.Check(ctx, changes...) {
		n := nameOf(changes[i].Path)
		if refused[n], err = isRefusal(verdict); err != nil {
			return false, err
		}
		added = added || refused[n]
	}
	return added, nil
}

// isRefusal tells the guard's refusals from its failures.
func isRefusal(verdict error) (bool, error) {
	if errors.Is(verdict, workspace.ErrProtected) || errors.Is(verdict, workspace.ErrSecret) {
		return true, nil
	}
	return false, verdict
}

// proposal returns withheld steps for the caller to make: on today's files if they
// merge, and otherwise as they were recorded.
func (a applier) proposal(withheld []step) ([]step, error) {
	rebased, conflicts, err := a.store.rebase(withheld, a.paths)
	conflicting, _ := partition(withheld, toSet(conflicts))
	steps := slices.Concat(rebased, filter(conflicting, a.store.shares))
	for i := range steps {
		steps[i].Protected = true
	}
	return treeOf(steps).net(), err
}

func (a applier) write(p plan) error {
	// An undo is recorded even if the user has done it already, so that the job can be applied again.
	if len(p.writes) == 0 && (a.purpose != forUndo || len(p.allowed) == 0) {
		return nil
	}
	b := &batch{Purpose: a.purpose, Withheld: endsOf(filter(p.withheld, step.isWritten))}
	// Files go before others come, since a new file may need the place of an old folder.
	b.Steps = slices.Concat(filter(p.writes, step.vacates), filter(p.writes, func(s step) bool { return !s.vacates() }))
	held := filter(p.allowed, step.isHeld)
	if a.purpose == forUndo {
		held = inverse(held) // The key of a move depends on its direction.
	}
	for _, s := range held {
		b.HeldKeys = append(b.HeldKeys, s.key())
	}
	if len(held) > 0 {
		if err := a.joinFamily(); err != nil {
			return err
		}
	}
	_, err := a.commit(b, a.paths)
	return err
}
