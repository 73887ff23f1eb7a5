package changeset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gemini-bridge/internal/changeset/patch"
	"gemini-bridge/internal/git"
)

// Summary describes changes. Its names are slash-separated, relative to the run's
// folder, and sorted.
type Summary struct {
	Changed []string // the files that changed on disk, with both ends of a move
	Stat    []Stat   // the changed files and the held ones
	// Diff is a patch of what was written, which `git apply -R` undoes. Content that
	// is not UTF-8 text is in git's binary form, so the patch itself is always UTF-8.
	Diff      string
	Proposed  string   // a patch of the held changes, for `git apply`
	Protected []string // the files that are held because they are protected
	Dir       string   // the run's folder
	Base      string   // the folder in which to run git apply
	// Unrecorded are files that changed while a command ran, but are in no patch and
	// cannot be undone, because their content is too large or was not known, or because
	// they may be the only copy of a file that was ignored or secret.
	Unrecorded []string
	// InDoubt are files that differ from before the command during which the job was
	// killed, but may have been changed after it. An undo leaves them. OldContent is a
	// zip file with what they held before the command, or "" if all are new.
	InDoubt    []string
	OldContent string
	// Dropped are the files whose held changes did not carry over from the job
	// DroppedFrom, because they no longer merge. That job still has them.
	Dropped     []string
	DroppedFrom string
}

// Stat is the size of the change to one file.
type Stat struct {
	Path    string `json:"path"`
	Status  string `json:"status"` // added, modified, deleted or renamed
	From    string `json:"from,omitempty"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// Proposed is set if the change is held.
	Proposed bool `json:"proposed,omitempty"`
	// ByCommand is set if the file changed while a command ran. The user may have saved it just then.
	ByCommand bool `json:"during_command,omitempty"`
}

func summarize(dir name, written, held []step, unrecorded []name) Summary {
	written, held = treeOf(written).net(), treeOf(held).net()
	base := baseFolder(dir, slices.Concat(written, held))
	summary := Summary{
		Changed:    namesOf(written, dir),
		Protected:  namesOf(filter(held, func(s step) bool { return s.Protected }), dir),
		Dir:        string(dir),
		Base:       string(base),
		Unrecorded: relativeNames(unrecorded, dir),
	}
	var heldStats []Stat
	summary.Diff, summary.Stat = describe(written, dir, base, false)
	summary.Proposed, heldStats = describe(held, dir, base, true)
	summary.Stat = append(summary.Stat, heldStats...)
	slices.SortStableFunc(summary.Stat, func(a, b Stat) int { return cmp.Compare(a.Path, b.Path) })
	return summary
}

func (h header) withDropped(s Summary) Summary {
	s.Dropped, s.DroppedFrom = relativeNames(h.Dropped, h.Dir), h.DroppedFrom
	return s
}

// describe returns the patch for steps that are in order of name, and one Stat for each file.
func describe(steps []step, dir, base name, proposed bool) (string, []Stat) {
	var text strings.Builder
	var stats []Stat
	var first step // of the present file
	for i, s := range steps {
		if i == 0 || s.To != first.To {
			first, stats = s, append(stats, Stat{Path: s.To.relativeTo(dir), Proposed: proposed})
		}
		stat := &stats[len(stats)-1]
		added, removed := patch.Write(&text, string(base), patch.Change{From: s.From.relativeTo(base), To: s.To.relativeTo(base), Before: s.Before, After: s.After})
		stat.Added, stat.Removed, stat.ByCommand = stat.Added+added, stat.Removed+removed, stat.ByCommand || s.ByCommand
		switch {
		case !s.After.Exists:
			stat.Status, stat.From = "deleted", ""
		case first.isMove():
			stat.Status, stat.From = "renamed", first.From.relativeTo(dir)
		case !first.Before.Exists:
			stat.Status = "added"
		default:
			stat.Status = "modified"
		}
	}
	return text.String(), stats
}

// baseFolder holds dir and all the files. Git refuses ".." in a patch, and inside
// a repository it reads the names from the top.
func baseFolder(dir name, steps []step) name {
	for _, s := range steps {
		for (!dir.contains(s.From) || !dir.contains(s.To)) && dir != dir.parent() {
			dir = dir.parent()
		}
	}
	top, _ := git.Top(string(dir))
	return cmp.Or(name(top), dir)
}

func namesOf(steps []step, dir name) []string { return relativeNames(endsOf(steps), dir) }

func relativeNames(names []name, dir name) (relative []string) {
	for _, n := range names {
		relative = append(relative, n.relativeTo(dir))
	}
	slices.Sort(relative)
	return slices.Compact(relative)
}

// String describes the change in one line.
func (s Stat) String() string {
	status := s.Status
	if s.From != "" {
		status += " from " + s.From
	}
	if s.ByCommand {
		status += ", during_command"
	}
	return fmt.Sprintf("%s (%s, +%d -%d)", s.Path, status, s.Added, s.Removed)
}
