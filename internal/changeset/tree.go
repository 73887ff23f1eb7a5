package changeset

import (
	"cmp"
	"slices"

	"gemini-bridge/internal/workspace"
)

// tree adds up steps to their net effect on each file. The zero value is empty.
type tree struct {
	entries []*entry // oldest first
	latest  map[name]*entry
}

// entry is what a run of steps did at one path.
type entry struct {
	name    name
	was, is workspace.File
	// source is the entry whose first content grew into this one's present content.
	// It is nil if the file is new or gone.
	source               *entry
	byCommand, protected bool
}

func treeOf(steps []step) *tree {
	t := &tree{}
	for _, s := range steps {
		t.add(s)
	}
	return t
}

func (t *tree) add(s step) {
	from := t.entryAt(s.From, s.Before)
	to := from
	if s.isMove() {
		to = t.entryAt(s.To, workspace.File{})
		to.source, from.source, from.is = from.source, nil, workspace.File{}
	}
	if to.is = s.After; !to.is.Exists {
		to.source = nil
	}
	for _, e := range []*entry{from, to} {
		e.byCommand, e.protected = e.byCommand || s.ByCommand, e.protected || s.Protected
	}
}

// entryAt returns the entry for a path at which a step found this content.
//
// Someone else may have changed the file since the step before. Their change is
// then merged into the first content, so that it is on both sides of the net
// effect. If it does not merge, a second entry starts.
func (t *tree) entryAt(n name, found workspace.File) *entry {
	e := t.latest[n]
	if e != nil && same(e.is, found) {
		return e
	}
	if e != nil && e.source != nil && found.Exists {
		if was, ok := mergeFile(e.is, e.source.was, found); ok {
			e.source.was, e.is = was, found
			return e
		}
	}
	e = &entry{name: n, was: found, is: found}
	if found.Exists {
		e.source = e
	}
	if t.latest == nil {
		t.latest = map[name]*entry{}
	}
	t.entries, t.latest[n] = append(t.entries, e), e
	return e
}

// changed returns the latest entry for a path, or nil if the steps left it as it was.
func (t *tree) changed(n name) *entry {
	if e := t.latest[n]; e != nil && !same(e.was, e.is) {
		return e
	}
	return nil
}

// net returns the fewest steps that have the same effect, in order of name. A move
// among them may also change the content. Moves that depend on each other, as in a
// swap, come back as plain changes.
func (t *tree) net() (steps []step) {
	folders := map[name]bool{}
	for _, e := range t.entries {
		for dir := e.name.parent(); !folders[dir]; dir = dir.parent() {
			folders[dir] = true
		}
	}
	isPlainMove := func(e *entry) bool {
		if e.source == nil || e.was.Exists || e.source.is.Exists || e.source.was.IsLink() != e.is.IsLink() {
			return false
		}
		// Where a file and a folder trade places, one must go before the other can come.
		return !folders[e.name] && !slices.ContainsFunc(e.name.parents(), func(dir name) bool { return t.latest[dir] != nil })
	}
	movedAway := map[*entry]bool{}
	for _, e := range t.entries {
		if isPlainMove(e) {
			movedAway[e.source] = true
		}
	}
	for _, e := range t.entries {
		s := step{From: e.name, To: e.name, Before: e.was, After: e.is, ByCommand: e.byCommand, Protected: e.protected}
		if movedAway[e.source] {
			s.From, s.Before = e.source.name, e.source.was
		}
		if !movedAway[e] && !s.isNoOp() {
			steps = append(steps, s)
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.To, b.To) })
	return steps
}
