package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Entry is a file, folder or link that a walk came upon.
type Entry struct {
	fs.DirEntry
	Rel     string // slash-separated, from where the walk began
	Ignored bool   // the rules ignore it, or a folder between it and the start
	// Err is set on a second visit to a folder that could not be listed.
	Err error

	path Path
}

// Abs returns the entry's own absolute path, even if it is a link.
func (e Entry) Abs() string { return e.path.abs }

// Itself returns the entry's own place, even if it is a link.
func (e Entry) Itself() Path { return e.path }

// Path returns where the entry leads. It fails for a link that leaves the roots.
func (e Entry) Path() (Path, error) {
	if e.Type()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
		return e.path, nil
	}
	return e.path.w.Resolve("", e.path.abs)
}

// Walk visits everything below the folder p, depth first in order of name,
// without following links. visit may return [fs.SkipDir] or [fs.SkipAll].
//
// If ignores is not nil, it decides [Entry.Ignored]. The walk takes its own start
// as chosen, so use [Ignores.Check] to learn whether that is ignored.
func (p Path) Walk(ctx context.Context, ignores *Ignores, visit func(Entry) error) error {
	entries, err := os.ReadDir(p.abs)
	if err != nil {
		return p.explain(err)
	}
	var state ignoreState
	if ignores != nil {
		if state, err = ignores.stateAt(ctx, p, p.abs, true); err != nil {
			return err
		}
		state.excluded = state.excluded && !state.hiddenByGit
		state.hiddenByGit, state.hiddenByGemini = false, false
	}
	err = walker{ignores, visit}.walk(ctx, Entry{path: p}, entries, state)
	if errors.Is(err, fs.SkipAll) {
		return nil
	}
	return err
}

type walker struct {
	ignores *Ignores
	visit   func(Entry) error
}

func (w walker) walk(ctx context.Context, dir Entry, entries []fs.DirEntry, inside ignoreState) (err error) {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if w.ignores != nil {
		if inside, err = w.ignores.enter(ctx, dir.path.w, inside, dir.path.abs, func(name string) bool { return holds(entries, name) }); err != nil {
			return err
		}
	}
	absPrefix, relPrefix := strings.TrimSuffix(dir.path.abs, string(os.PathSeparator))+string(os.PathSeparator), ""
	if dir.Rel != "" {
		relPrefix = dir.Rel + "/"
	}
	for _, child := range entries {
		entry := Entry{DirEntry: child, Rel: relPrefix + child.Name(), path: Path{w: dir.path.w, root: dir.path.root, abs: absPrefix + child.Name()}}
		state := inside
		if w.ignores != nil {
			if state, err = w.ignores.judge(inside, entry.path.abs, child.IsDir()); err != nil {
				return err
			}
			entry.Ignored = state.hiddenByGit || state.hiddenByGemini
		}
		if err = w.visit(entry); err == nil && child.IsDir() {
			err = w.descend(ctx, entry, state)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

func (w walker) descend(ctx context.Context, dir Entry, state ignoreState) error {
	entries, err := os.ReadDir(dir.path.abs)
	if err != nil {
		dir.Err = dir.path.explain(err)
		return w.visit(dir)
	}
	return w.walk(ctx, dir, entries, state)
}

// holds reports whether a folder's entries, in order of name, include that name.
func holds(entries []fs.DirEntry, name string) bool {
	_, found := slices.BinarySearchFunc(entries, name, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
	return found
}
