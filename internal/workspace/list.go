package workspace

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gemini-bridge/internal/fault"
)

// Glob selects entries below a folder. See [ParseGlob].
type Glob struct {
	pattern     string
	byName      bool // the pattern is for an entry's name, at any depth
	depth       int  // how many folders down a match can be; negative for any
	foldersOnly bool
	entersGit   bool
}

// ParseGlob reads a pattern with *, ?, [a-z], {a,b} and **. If anywhere is set,
// a bare name, or a path without **, matches at any depth. One that ends in /
// matches only folders.
func ParseGlob(pattern string, anywhere bool) (Glob, error) {
	slashed := filepath.ToSlash(pattern)
	g := Glob{pattern: path.Clean(slashed), foldersOnly: strings.HasSuffix(slashed, "/"), depth: -1}
	elements := strings.Split(g.pattern, "/")
	switch {
	case filepath.IsAbs(pattern) || elements[0] == "" || elements[0] == ".." || elements[0] == "~":
		return g, fault.New(fault.Invalid, "the pattern %q leaves its folder. Name the folder in the other argument, and put only what lies below it in the pattern", pattern)
	case len(pattern) > maxPatternBytes:
		return g, fault.New(fault.TooLarge, "the pattern holds %d bytes, and the limit is %d. Shorten it", len(pattern), maxPatternBytes)
	case !doublestar.ValidatePattern(g.pattern):
		return g, fault.New(fault.Invalid, "the pattern %q is not a valid glob. Check its brackets, or put a backslash before them", pattern)
	case alternatives(g.pattern) > maxAlternatives:
		return g, fault.New(fault.TooLarge, "the braces in the pattern make over %d alternatives, which is the limit. Use * in their place, or several calls", maxAlternatives)
	case anywhere && (len(elements) == 1 || !strings.Contains(g.pattern, "**")):
		g.pattern = "**/" + g.pattern
	case !strings.Contains(g.pattern, "**"):
		g.depth = len(elements) - 1
	}
	if name, atAnyDepth := strings.CutPrefix(g.pattern, "**/"); atAnyDepth && !strings.Contains(name, "/") {
		g.pattern, g.byName = name, true
	}
	g.entersGit = slices.Contains(elements[:len(elements)-1], ".git")
	return g, nil
}

// These bound the time of one match, which tries each alternative and cannot be cancelled.
const (
	maxPatternBytes = 4096
	maxAlternatives = 10_000
)

// alternatives multiplies the choices in each pair of braces. Nested ones count for more than they are.
func alternatives(pattern string) float64 {
	count := 1.0
	for _, afterBrace := range strings.Split(pattern, "{")[1:] {
		count *= float64(1 + strings.Count(afterBrace, ","))
	}
	return count
}

// Enters reports whether a match could lie inside the entry.
func (g Glob) Enters(entry Entry) bool {
	return (entry.Name() != ".git" || g.entersGit) && (g.depth < 0 || strings.Count(entry.Rel, "/") < g.depth)
}

// Matches reports whether g selects the entry.
func (g Glob) Matches(entry Entry) bool {
	return g.MatchesName(entry.Rel, true) && (!g.foldersOnly || entry.LeadsToFolder())
}

// MatchesName is [Glob.Matches] for a slash-separated name below the folder.
func (g Glob) MatchesName(name string, isFolder bool) bool {
	if g.byName {
		name = name[strings.LastIndexByte(name, '/')+1:]
	}
	return (g.pattern == "*" && !strings.Contains(name, "/") || doublestar.MatchUnvalidated(g.pattern, name)) && (isFolder || !g.foldersOnly)
}

// Find visits, in order of name, the entries below the folder p that g selects,
// and any folder that cannot be listed, until visit returns false. It looks
// inside .git only if the pattern names it, and never inside a link.
func (p Path) Find(ctx context.Context, g Glob, visit func(Entry) bool) error {
	return p.Walk(ctx, nil, func(entry Entry) error {
		switch {
		case (entry.Err != nil || g.Matches(entry)) && !visit(entry):
			return fs.SkipAll
		case !g.Enters(entry):
			return fs.SkipDir
		}
		return nil
	})
}

// LeadsToFolder reports whether the entry is a folder, or a link to one in the roots.
func (e Entry) LeadsToFolder() bool {
	if e.IsDir() || e.Type().IsRegular() {
		return e.IsDir()
	}
	p, err := e.Path()
	if err != nil {
		return false
	}
	info, err := p.Stat()
	return err == nil && info.IsDir()
}
