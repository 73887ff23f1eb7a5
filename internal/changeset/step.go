package changeset

import (
	"path/filepath"
	"slices"
	"strconv"

	"gemini-bridge/internal/workspace"
)

// name is the absolute path of a file or folder.
type name string

func nameOf(p workspace.Path) name { return name(p.String()) }

func (n name) parent() name { return name(filepath.Dir(string(n))) }

// parents returns the folders above n, the nearest first.
func (n name) parents() (dirs []name) {
	for ; n != n.parent(); n = n.parent() {
		dirs = append(dirs, n.parent())
	}
	return dirs
}

func (n name) contains(other name) bool { return workspace.Contains(string(n), string(other)) }

func (n name) isIn(dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return name(dir).contains(n) })
}

// relativeTo returns n as seen from dir, with slashes.
func (n name) relativeTo(dir name) string {
	rel, err := filepath.Rel(string(dir), string(n))
	if err != nil {
		rel = string(n)
	}
	return filepath.ToSlash(rel)
}

// MarshalText quotes the name, because JSON would damage one that is not UTF-8.
func (n name) MarshalText() ([]byte, error) { return strconv.AppendQuote(nil, string(n)), nil }

// UnmarshalText is the inverse of MarshalText.
func (n *name) UnmarshalText(text []byte) error {
	unquoted, err := strconv.Unquote(string(text))
	*n = name(unquoted)
	return err
}

// step is one change to one file. From and To differ only for a move, whose
// target is free. In a journal, a move leaves the content as it is.
type step struct {
	From   name           `json:"from"`
	To     name           `json:"to"`
	Before workspace.File `json:"-"`
	After  workspace.File `json:"-"`
	// HeldBy is the job that made the step without writing it, or "" for a written step.
	HeldBy    string `json:"held_by,omitempty"`
	Protected bool   `json:"protected,omitempty"`
	ByCommand bool   `json:"by_command,omitempty"`
}

func change(n name, before, after workspace.File) step {
	return step{From: n, To: n, Before: before, After: after}
}

func (s step) isHeld() bool    { return s.HeldBy != "" }
func (s step) isWritten() bool { return s.HeldBy == "" }
func (s step) isMove() bool    { return s.From != s.To }
func (s step) isNoOp() bool    { return !s.isMove() && same(s.Before, s.After) }

// fills reports whether the step puts a file where there was none, and vacates the opposite.
func (s step) fills() bool   { return s.isMove() || !s.Before.Exists && s.After.Exists }
func (s step) vacates() bool { return s.isMove() || s.Before.Exists && !s.After.Exists }

func (s step) touches(names map[name]bool) bool { return names[s.From] || names[s.To] }

// key identifies a held step in every set that it is carried into.
func (s step) key() name { return name(s.HeldBy) + ":" + s.From }

func (s step) size() int { return len(s.Before.Data) + len(s.After.Data) }

// endsOf returns the names that the steps touch, with repeats.
func endsOf(steps []step) (names []name) {
	for _, s := range steps {
		names = append(names, s.From, s.To)
	}
	return names
}

// same is [workspace.File.Equal] that also compares the modes, where both are known.
func same(a, b workspace.File) bool {
	return a.Equal(b) && (a.Mode == b.Mode || a.Mode == 0 || b.Mode == 0)
}

// inverse returns the steps that undo these.
func inverse(steps []step) (undoing []step) {
	for _, s := range slices.Backward(steps) {
		s.From, s.To, s.Before, s.After = s.To, s.From, s.After, s.Before
		undoing = append(undoing, s)
	}
	return undoing
}

func filter(steps []step, keep func(step) bool) []step {
	return slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return !keep(s) })
}

// followMoves adds to names every name that the steps' moves connect with one of them.
func followMoves(steps []step, names map[name]bool) {
	for grew := true; grew; {
		grew = false
		for _, s := range steps {
			if names[s.From] != names[s.To] {
				names[s.From], names[s.To], grew = true, true, true
			}
		}
	}
}

// partition returns the steps that touch one of the names, and the others. It calls
// [followMoves] first, so the two lists share no file.
func partition(steps []step, names map[name]bool) (touching, others []step) {
	followMoves(steps, names)
	return filter(steps, func(s step) bool { return s.touches(names) }), filter(steps, func(s step) bool { return !s.touches(names) })
}

func toSet(names []name) map[name]bool {
	set := make(map[name]bool, len(names))
	for _, n := range names {
		set[n] = true
	}
	return set
}
