// Package snapshot finds what has changed in some folders since it last looked, and
// what the files held before. It leaves out ignored and secret files.
//
// It compares stamps, not content. Git supplies the earlier content of unmodified
// files when it is needed, and only the other files are kept in memory.
package snapshot

import (
	"cmp"
	"context"
	"io/fs"
	"time"

	"gemini-bridge/internal/workspace"
)

// Snapshot is the state of some folders at the last look. It is not safe for concurrent use.
type Snapshot struct {
	ws    *workspace.Workspace
	dirs  []workspace.Path
	last  *listing
	files map[string]*file // by absolute path
	// late are the files that changed while the first look was under way.
	late []*file

	// [Restore] sets these. astray are the files whose names now lead elsewhere, through a link.
	until  time.Time
	astray []Change
}

// Changes are the differences between two looks. The paths are absolute.
type Changes struct {
	Files []Change
	// Unknown are files that changed, and whose old or new content is not known.
	// So are new files that may have been hidden under another name.
	Unknown    []string
	NewFolders []string
	// InDoubt are the files that may have changed after the moment given to [Restore].
	// Only their Before is set.
	InDoubt []Change
}

// Change is one file at two looks.
type Change struct {
	Path          string
	Before, After workspace.File
}

// Take takes the first look. It stands for the moment asOf: if [Snapshot.Changes]
// comes next, that reports a file written between asOf and this look as unknown.
func Take(ctx context.Context, ws *workspace.Workspace, dirs []workspace.Path, asOf time.Time) (*Snapshot, error) {
	s := &Snapshot{ws: ws, dirs: dirs, files: map[string]*file{}}
	l, err := scan(ctx, dirs)
	if err != nil {
		return nil, err
	}
	// Git is asked after the stamps are taken, so that a write in between shows at the next look.
	files, _, _ := s.compare(l)
	if err := s.load(ctx, s.leaveToGit(ctx, files, l), maxKeptBytes); err != nil {
		return nil, err
	}
	s.accept(l, files, nil)
	for _, f := range files {
		if f.stamp.changed > asOf.UnixNano() && !f.secret {
			s.late = append(s.late, f)
		}
	}
	return s, nil
}

// Refresh looks again, and takes whatever has changed as given.
func (s *Snapshot) Refresh(ctx context.Context) error {
	l, fresh, gone, err := s.look(ctx, maxKeptBytes)
	if err == nil {
		s.accept(l, fresh, gone)
	}
	return err
}

// RefreshUntil is [Snapshot.Refresh] for the files that were written between the last
// look and a moment in the past. Any other difference is left for [Snapshot.Changes],
// and so is a deletion, which has no time.
func (s *Snapshot) RefreshUntil(ctx context.Context, until time.Time) error {
	_, fresh, _, err := s.look(ctx, maxKeptBytes)
	for _, f := range fresh {
		if written := time.Unix(0, f.stamp.changed); err == nil && written.After(s.last.started) && written.Before(until) {
			s.files[f.path.String()] = f
		}
	}
	return err
}

// Expect tells the snapshot of a write since the last look, which is then no change.
func (s *Snapshot) Expect(written workspace.Change) {
	path := written.Path.String()
	delete(s.files, path)
	if written.To.Exists && s.watches(written.Path) {
		s.files[path] = &file{path: written.Path, recent: true}
		s.files[path].keep(written.To, s.ws.Secrets())
	}
}

func (s *Snapshot) watches(p workspace.Path) bool {
	for _, dir := range s.dirs {
		if dir.Contains(p) {
			return !s.last.hides(p.String())
		}
	}
	return false
}

// Changes looks again, and returns what has changed.
func (s *Snapshot) Changes(ctx context.Context) (changes Changes, err error) {
	l, fresh, gone, err := s.look(ctx, maxReportBytes)
	if err != nil {
		return changes, err
	}
	var pairs []pair
	var replaced []*file
	for _, f := range fresh {
		// A file that was ignored at the last look may have been there all along.
		if old := s.files[f.path.String()]; old != nil {
			pairs, replaced = append(pairs, pair{old: old, now: f}), append(replaced, old)
		} else if !s.last.hides(f.path.String()) {
			pairs = append(pairs, pair{now: f})
		}
	}
	for _, old := range gone {
		if !l.hides(old.path.String()) || isMissing(old.path.String()) {
			pairs, replaced = append(pairs, pair{old: old}), append(replaced, old)
		}
	}
	if s.fetch(ctx, replaced); ctx.Err() != nil {
		return changes, context.Cause(ctx)
	}

	s.markUncovered(pairs, l)
	if changes.InDoubt = s.astray; !s.until.IsZero() {
		s.markDoubts(pairs)
	}
	for _, p := range pairs {
		changes.add(p)
	}
	for _, f := range s.late {
		if s.files[f.path.String()] == f {
			changes.Unknown = append(changes.Unknown, f.path.String())
		}
	}
	for dir := range l.folders {
		if !s.last.folders[dir] && !s.last.hides(dir) {
			changes.NewFolders = append(changes.NewFolders, dir)
		}
	}
	s.accept(l, fresh, gone)
	return changes, nil
}

// pair is a file that may have changed, at two looks. One of old and now may be nil.
type pair struct {
	old, now  *file
	uncovered bool // see [Snapshot.markUncovered]
	inDoubt   bool // see [Snapshot.markDoubts]
}

func (p pair) path() string { return cmp.Or(p.old, p.now).path.String() }

func (c *Changes) add(p pair) {
	old, now := cmp.Or(p.old, &file{}), cmp.Or(p.now, &file{})
	oldKnown, nowKnown := p.old == nil || old.content.Exists, p.now == nil || now.content.Exists
	isSame := p.old != nil && p.now != nil && old.stamp == now.stamp
	if oldKnown && nowKnown {
		isSame = old.content.Equal(now.content) && (old.content.Mode == now.content.Mode || old.content.Mode == 0)
	}
	switch {
	case old.secret, now.secret, isSame:
	case oldKnown && p.inDoubt:
		c.InDoubt = append(c.InDoubt, Change{Path: p.path(), Before: old.content})
	case oldKnown && nowKnown && !p.uncovered:
		c.Files = append(c.Files, Change{p.path(), old.content, now.content})
	default:
		c.Unknown = append(c.Unknown, p.path())
	}
}

// look scans the folders, and reads the files that may have changed. It keeps
// the content of all files under limit bytes, and leaves the snapshot as it is.
func (s *Snapshot) look(ctx context.Context, limit int64) (l *listing, fresh, gone []*file, err error) {
	if l, err = scan(ctx, s.dirs); err != nil {
		return nil, nil, nil, err
	}
	fresh, gone, kept := s.compare(l)
	return l, fresh, gone, s.load(ctx, fresh, limit-kept)
}

// compare returns a new entry for each file that may have changed, the entries of
// the files that l lacks, and how many bytes the unchanged files keep in memory.
func (s *Snapshot) compare(l *listing) (fresh, gone []*file, kept int64) {
	seen := 0
	for _, group := range l.files {
		for _, found := range group {
			if found.stamp == (stamp{}) {
				l.hidden[found.path.String()] = true // It is gone by now, or out of reach.
				continue
			}
			if found.entry.Type() == fs.ModeSymlink {
				found.stamp.mode = fs.ModeSymlink
			}
			old := s.files[found.path.String()]
			if old != nil {
				old.seen, seen = l, seen+1
			}
			if old != nil && old.stamp == found.stamp && !old.recent {
				kept += int64(len(old.content.Data))
			} else {
				fresh = append(fresh, &file{path: found.path, stamp: found.stamp, recent: isRecent(found.stamp.changed, l.started)})
			}
		}
	}
	if seen < len(s.files) {
		for _, f := range s.files {
			if f.seen != l {
				gone = append(gone, f)
			}
		}
	}
	return fresh, gone, kept
}

// accept makes a look the last one.
func (s *Snapshot) accept(l *listing, fresh, gone []*file) {
	for _, f := range fresh {
		s.files[f.path.String()] = f
	}
	for _, f := range gone {
		delete(s.files, f.path.String())
	}
	s.last, s.late, l.files = l, nil, nil
}
