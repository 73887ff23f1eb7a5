package workspace

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/git"
)

// Change is a file as someone wants it to be.
type Change struct {
	Path Path
	To   File
}

// Guard tells which of a model's changes are to protected files: those that a
// tool runs or an agent obeys unasked, and those that would lift an ignore rule.
// The zero value is ready.
type Guard struct {
	// InstructionNames are the user's own names for instruction files.
	InstructionNames []string
	// IsImported, if set, reports whether an instruction file imports the file at this absolute path.
	IsImported func(path string) bool

	listings listings
}

// ForOneCall returns a Guard that lists each folder once, however many files it
// judges. It is not safe for concurrent use, and does not see later changes.
func (g Guard) ForOneCall() Guard {
	if g.listings == nil {
		g.listings = listings{}
	}
	return g
}

// Check returns, for each change, nil or a refusal that wraps [ErrProtected].
// Changes to ignore files are judged together, as if all were made.
// Any other kind of error means that the change could not be judged.
func (g Guard) Check(ctx context.Context, changes ...Change) []error {
	g = g.ForOneCall()
	verdicts := make([]error, len(changes))
	after := Ignores{Gemini: true, pending: map[string]File{}}
	var ruleChanges []int
	for i, change := range changes {
		if verdicts[i] = g.CheckName(ctx, change.Path); verdicts[i] == nil && isIgnoreFile(change.Path.abs) {
			after.pending[filepath.Join(filepath.Dir(change.Path.abs), normalize(filepath.Base(change.Path.abs)))] = change.To
			ruleChanges = append(ruleChanges, i)
		}
	}
	for _, i := range ruleChanges {
		verdicts[i] = checkRuleChange(ctx, changes[i], after)
	}
	return verdicts
}

// CheckName is [Guard.Check] for what is protected whatever its content.
func (g Guard) CheckName(ctx context.Context, p Path) error {
	if err := cmp.Or(context.Cause(ctx), p.checkPrivate()); err != nil {
		return err
	}
	if err := p.checkRunsCode(ctx, g.listings); err != nil {
		return err
	}
	name := filepath.Base(p.abs)
	hasUsersName := slices.ContainsFunc(g.InstructionNames, func(own string) bool { return strings.EqualFold(filepath.Base(own), name) })
	if hasUsersName || instructs.covers(p, g.listings) || g.IsImported != nil && g.IsImported(p.abs) {
		return fault.New(fault.Denied, "%s is a %w: agents obey it unasked", p, ErrProtected)
	}
	elsewhere, err := p.holdsRulesForElsewhere(ctx)
	if elsewhere {
		return fault.New(fault.Denied, "%s is a %w: it holds ignore rules", p, ErrProtected)
	}
	return err
}

func isIgnoreFile(abs string) bool {
	name := normalize(filepath.Base(abs))
	return name == gitIgnore || name == geminiIgnore
}

// holdsRulesForElsewhere finds the file behind a linked ignore file, core.excludesFile
// and those of [Workspace.SetIgnoreFiles].
func (p Path) holdsRulesForElsewhere(ctx context.Context) (bool, error) {
	var sources []string
	if p.alias != "" && isIgnoreFile(p.alias) {
		sources = append(sources, p.alias)
	}
	for _, dir := range p.foldersAbove() {
		sources = append(sources, filepath.Join(dir, gitIgnore), filepath.Join(dir, geminiIgnore))
	}
	sources = slices.DeleteFunc(sources, func(source string) bool { return source == p.abs || !exists(source) })
	for _, name := range p.w.usersIgnoreFiles() {
		for _, dir := range p.foldersAbove() {
			sources = append(sources, ignoreFileIn(dir, name))
		}
	}
	if top, found := git.Top(filepath.Dir(p.abs)); found {
		settings, err := p.w.Git.Settings(ctx, top)
		if err != nil {
			return false, err
		}
		sources = append(sources, settings.ExcludeFiles...)
	}
	return slices.ContainsFunc(sources, func(source string) bool { return leadsTo(source, p.abs) }), nil
}

// checkRuleChange refuses a change to an ignore file if some file below it is
// ignored now, and would not be under the rules after.
func checkRuleChange(ctx context.Context, change Change, after Ignores) error {
	if change.To.IsLink() {
		return fault.New(fault.Denied, "%s is a %w: as a link it would take ignore rules from another file", change.Path, ErrProtected)
	}
	dir := change.Path.Parent()
	if !exists(dir.abs) {
		return nil
	}
	visible := map[string]bool{}
	err := walkVisible(ctx, dir, Ignores{Gemini: true}, func(file Entry) error {
		visible[file.Rel] = true
		return nil
	})
	if err != nil {
		return err
	}
	return walkVisible(ctx, dir, after, func(file Entry) error {
		if visible[file.Rel] {
			return nil
		}
		return fault.New(fault.Denied, "%s is a %w here: this change would stop an existing file from being ignored", change.Path, ErrProtected)
	})
}

func walkVisible(ctx context.Context, dir Path, ignores Ignores, visit func(file Entry) error) error {
	return dir.Walk(ctx, &ignores, func(entry Entry) error {
		switch {
		case entry.Ignored:
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		return visit(entry)
	})
}
