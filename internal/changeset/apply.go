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
	// Already is set if the files were in the wanted state before the call.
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

	steps, why := inverse(j.onDisk()), forUndo
	if !undo {
		steps, why = j.toApply(j.appliedElsewhere())
	}
	involved := steps
	if j.interrupted != nil {
		involved = slices.Concat(steps, j.interrupted.Steps)
	}
	paths := s.resolve(involved)
	refused := map[name]bool{}
	for n, p := range paths { // This can take long, so it comes before the lock.
		if refused[n], err = isRefusal(guard.CheckName(ctx, p)); err != nil {
			return Applied{}, err
		}
	}
	unlockPaths, err := workspace.Lock(ctx, slices.Collect(maps.Values(paths))...)
	if err != nil {
		return Applied{}, err
	}
	defer unlockPaths()
	if j.interrupted != nil {
		j.cleanUpAfterKill(paths)
		if err := j.append(nil); err != nil { // Later edits would make the step in doubt harder to judge.
			return Applied{}, err
		}
	}
	if len(treeOf(j.steps).net()) == 0 {
		return Applied{}, j.nothingRecorded()
	}
	a := applier{j, guard, paths, refused, why}
	err = replanning(func() error {
		applied, err = a.apply(ctx, steps)
		return err
	})
	return applied, err
}

// take waits for the turn of a job's family, and returns its journal for writing.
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
	if j, err = s.load(id); err != nil { // The call before this one may have added to it.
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

// applier is one call of [Store.Apply], which holds all its locks.
type applier struct {
	*journal
	guard   workspace.Guard
	paths   places
	refused map[name]bool // the files that the guard refuses by name
	purpose purpose
}

func (a applier) apply(ctx context.Context, steps []step) (Applied, error) {
	p, err := a.plan(ctx, steps)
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
	// If only protected files are left, the rest counts as done when there was a rest.
	restIsDone := len(a.onDisk()) > 0
	if a.purpose == forUndo {
		restIsDone = len(a.undone) > 0
	}
	if err := a.write(p); err != nil {
		return Applied{}, err
	}
	already := len(p.writes) == 0 && (len(proposed) == 0 || restIsDone)
	return Applied{Summary: summarize(a.Dir, p.writes, proposed, a.unrecorded), Already: already}, nil
}

// plan is what an apply is about to do.
type plan struct {
	allowed, withheld []step // as the journal has them
	writes            []step // the net effect of allowed on today's files
	conflicts         []name
}

func (a applier) plan(ctx context.Context, steps []step) (p plan, err error) {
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
	for _, s := range filter(p.allowed, step.isHeld) {
		b.Covers = append(b.Covers, s.key())
	}
	if len(b.Covers) > 0 {
		if err := a.joinFamily(); err != nil {
			return err
		}
	}
	_, err := a.commit(b, a.paths)
	return err
}
