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
	Ignored bool   // an ignore file excludes it, or a folder between it and the start
	// Err is set on a second visit to a folder that could not be listed.
	Err error

	path Path
}

// Abs returns the entry's own absolute path, even if it is a link.
func (e Entry) Abs() string { return e.path.abs }

// Path returns where the entry leads. It fails for a link that leaves the roots.
func (e Entry) Path() (Path, error) {
	if e.Type()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
		return e.path, nil
	}
	return e.path.w.Resolve("", e.path.abs)
}

// Walk visits everything below the folder p, depth first in order of name,
// without following links. visit may return [fs.SkipDir] or [fs.SkipAll].
// The named ignore files decide [Entry.Ignored], with or without a repository.
func (p Path) Walk(ctx context.Context, ignoreFiles []string, visit func(Entry) error) error {
	entries, err := os.ReadDir(p.abs)
	if err != nil {
		return p.explain(err)
	}
	var rules ignoreRules
	if len(ignoreFiles) > 0 {
		rules = p.rulesAbove(ignoreFiles)
	}
	err = walker{ignoreFiles, visit}.walk(ctx, Entry{path: p}, entries, rules)
	if errors.Is(err, fs.SkipAll) {
		return nil
	}
	return err
}

type walker struct {
	ignoreFiles []string
	visit       func(Entry) error
}

func (w walker) walk(ctx context.Context, dir Entry, entries []fs.DirEntry, rules ignoreRules) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	rules = rules.within(dir.path.abs, w.ignoreFiles, func(name string) bool {
		_, found := slices.BinarySearchFunc(entries, name, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
		return found
	})
	absPrefix, relPrefix := strings.TrimSuffix(dir.path.abs, string(os.PathSeparator))+string(os.PathSeparator), ""
	if dir.Rel != "" {
		relPrefix = dir.Rel + "/"
	}
	for _, child := range entries {
		entry := Entry{DirEntry: child, Rel: relPrefix + child.Name(), path: Path{w: dir.path.w, root: dir.path.root, abs: absPrefix + child.Name()}}
		entry.Ignored = dir.Ignored || rules.ignores(entry.path.abs, child.IsDir())
		err := w.visit(entry)
		if err == nil && child.IsDir() {
			err = w.descend(ctx, entry, rules)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

func (w walker) descend(ctx context.Context, dir Entry, rules ignoreRules) error {
	entries, err := os.ReadDir(dir.path.abs)
	if err != nil {
		dir.Err = dir.path.explain(err)
		return w.visit(dir)
	}
	return w.walk(ctx, dir, entries, rules)
}
