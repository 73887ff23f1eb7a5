package toolbox

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// listing is the names below a folder that a glob selects. A folder's ends in a slash.
type listing struct {
	names   []string
	ignored int  // how many more were passed over
	cut     bool // there are more than the limit
}

// listBelow returns up to limit of the names below dir that glob selects, in order.
func (c *invocation) listBelow(ctx context.Context, dir workspace.Path, glob workspace.Glob, limit int) (l listing, err error) {
	held, found := c.held(dir), map[string]bool{}
	for name, change := range held {
		for isDir := false; change.To.Exists && name != "."; name, isDir = path.Dir(name), true {
			if glob.MatchesName(name, isDir) {
				found[withSlash(name, isDir)] = true
			}
		}
	}
	if info, err := dir.Stat(); err == nil && !info.IsDir() {
		return l, fault.New(fault.Invalid, "%s is a file. Use read for it, or give the folder that holds it", c.Outbox.Name(dir))
	}
	err = dir.Walk(ctx, new(c.Scope.ignores()), func(entry workspace.Entry) error {
		_, isHeld := held[entry.Rel]
		switch {
		case len(found) > limit:
			return fs.SkipAll
		case entry.Ignored:
			if entry.Name() != ".git" && glob.Matches(entry) {
				l.ignored++
			}
			return fs.SkipDir
		case len(held) > 0 && entry.IsDir() && c.isEmptied(ctx, entry.Itself()):
			return fs.SkipDir
		case !isHeld && glob.Matches(entry):
			found[withSlash(entry.Rel, entry.LeadsToFolder())] = true
		}
		if !glob.Enters(entry) {
			return fs.SkipDir
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) && len(held) > 0 {
		err = nil // The folder exists only in the proposal.
	}
	l.names = slices.Sorted(maps.Keys(found))
	l.names, l.cut = l.names[:min(limit, len(l.names))], len(l.names) > limit
	return l, err
}

func withSlash(name string, isDir bool) string {
	if isDir {
		return name + "/"
	}
	return name
}

// parseGlob takes a pattern for any depth below dir. Models often start one with
// that folder's own name.
func (c *invocation) parseGlob(pattern string, dir workspace.Path) (workspace.Glob, error) {
	for _, prefix := range []string{dir.String() + "/", c.Outbox.Name(dir) + "/"} {
		if rest, found := strings.CutPrefix(pattern, prefix); found && rest != "" {
			return workspace.ParseGlob(rest, false)
		}
	}
	if strings.Contains(pattern, ",") && !strings.Contains(pattern, "{") {
		pattern = "{" + strings.ReplaceAll(pattern, ", ", ",") + "}"
	}
	return workspace.ParseGlob(pattern, true)
}
