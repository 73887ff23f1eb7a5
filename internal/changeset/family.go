package changeset

import (
	"maps"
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

// appliedElsewhere returns the keys of the held steps that relatives have applied and not undone.
func (j *journal) appliedElsewhere() map[name]bool {
	keys := map[name]bool{}
	for _, id := range j.relatives() {
		if relative, err := j.store.load(id); err == nil && len(relative.onDisk()) > 0 {
			maps.Copy(keys, relative.covers)
		}
	}
	return keys
}

// unapplied returns the held steps that no set has applied.
func (j *journal) unapplied() []step {
	applied := j.appliedElsewhere()
	if len(j.onDisk()) > 0 {
		maps.Copy(applied, j.covers)
	}
	return filter(j.steps, func(s step) bool { return s.isHeld() && !applied[s.key()] })
}

// carryOver returns the steps that a follow-up to the job starts with and, if there are any, their family.
func (s *Store) carryOver(id string) (steps []step, family string, err error) {
	j, err := s.load(id)
	if fault.Is(err, fault.Invalid) {
		return nil, "", nil
	} else if err != nil {
		return nil, "", err
	}
	steps = j.unapplied()
	if steps, _, err = s.rebase(steps, s.resolve(steps)); len(steps) == 0 {
		return nil, "", err
	}
	return steps, j.Family, nil
}

// IsUnapplied reports whether the job is a proposal that has not been applied, or
// has been undone. One whose changes reached the disk in another way counts as applied.
func (s *Store) IsUnapplied(id string) bool {
	j, err := s.load(id)
	if err != nil || !j.Propose || j.complete {
		return false
	}
	steps, _ := j.toApply(j.appliedElsewhere())
	rebased, conflicts, err := s.rebase(steps, s.resolve(steps))
	return err != nil || len(conflicts) > 0 || len(treeOf(rebased).net()) > 0
}
