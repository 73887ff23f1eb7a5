package changeset

import (
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
)

// A follow-up carries on the held steps of the job before it, so several sets can
// have the same step. Such sets are a family. The family's file lists those that
// have ever been applied, so that each can learn which of its steps are on disk.
func familyFile(family string) string { return family + ".family" }

// relatives returns the other members of the family that may have been applied.
func (j *journal) relatives() []string {
	listed, _ := j.store.dir.ReadLines(familyFile(j.Family))
	ids := append(strings.Fields(string(listed)), j.Family)
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == j.id })
}

// joinFamily must come before the set applies a held step.
func (j *journal) joinFamily() error {
	if j.id == j.Family {
		return nil
	}
	if err := j.store.dir.Append(familyFile(j.Family), []byte(j.id+"\n")); err != nil {
		return cannotRecord(err)
	}
	return nil
}

// appliedElsewhere returns, by the key of a held step, the relative that has applied it and not undone it.
func (j *journal) appliedElsewhere() map[name]string {
	by := map[name]string{}
	for _, id := range j.relatives() {
		if relative, err := j.store.load(id); err == nil {
			for key := range relative.appliedKeys() {
				by[key] = id
			}
		}
	}
	return by
}

// toUndo returns the steps that an undo has to make. They take off what the job has
// written, and those of its held changes that reached the disk in some other way,
// such as git apply. What a follow-up has applied is for that job to undo, since its
// own changes may rest on it.
func (j *journal) toUndo() ([]step, error) {
	elsewhere := j.appliedElsewhere()
	own := filter(j.steps, j.isOwn)
	if len(own) == 0 && len(j.onDisk()) == 0 {
		own = j.steps // The job stands for nothing but what it carried over.
	}
	for _, s := range own {
		if by := elsewhere[s.key()]; by != "" {
			return nil, fault.New(fault.Invalid, "the changes of job %s were applied as part of job %s, so nothing was changed. Undo that job instead", j.id, by)
		}
	}

	held := filter(j.steps, func(s step) bool { return s.isHeld() && elsewhere[s.key()] == "" })
	_, held = partition(held, toSet(endsOf(j.onDisk())))
	// A change that would still merge is not on disk. One that conflicts may be, under
	// later edits, so it is included, and the undo then reports the conflict.
	net := treeOf(held).net()
	absent, _, err := j.store.rebase(net, j.store.resolve(net))
	held, _ = partition(held, toSet(endsOf(net)))
	_, held = partition(held, toSet(endsOf(absent)))
	return inverse(slices.Concat(j.onDisk(), held)), err
}

// isOwn reports whether the job's run made the step, which did not carry over from an earlier one.
func (j *journal) isOwn(s step) bool { return s.isWritten() || s.HeldBy == j.id }

// legacy is what a follow-up takes over from the job before it.
type legacy struct {
	steps   []step
	family  string // "" if there are no steps
	dropped []name // the files whose held steps no longer merge
}

// carryOver returns the job's held steps that no set has applied, as they would be on today's files.
func (s *Store) carryOver(id string) (l legacy, err error) {
	j, err := s.load(id)
	if fault.Is(err, fault.Invalid) {
		return l, nil
	} else if err != nil {
		return l, err
	}
	here, elsewhere := j.appliedKeys(), j.appliedElsewhere()
	held := filter(j.steps, func(s step) bool { return s.isHeld() && !here[s.key()] && elsewhere[s.key()] == "" })
	rebased, conflicts, err := s.rebase(held, s.resolve(held))
	dropped, _ := partition(held, toSet(conflicts))
	if l.steps, l.dropped = rebased, endsOf(treeOf(dropped).net()); len(rebased) > 0 {
		l.family = j.Family
	}
	return l, err
}
