package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/git"
)

// The files that hold ignore rules, in git's syntax.
const (
	gitIgnore    = ".gitignore"
	geminiIgnore = ".geminiignore"
)

// maxIgnoreFileSize is git's own limit.
const maxIgnoreFileSize = 100 << 20

// ErrIgnored is in the chain of every refusal to touch an ignored file.
var ErrIgnored = errors.New("ignored")

// SetIgnoreFiles names further files whose rules count like those of a .geminiignore.
// A relative name is looked for in every folder. An absolute one holds in each chosen folder.
func (w *Workspace) SetIgnoreFiles(names []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ignoreFiles = names
}

func (w *Workspace) usersIgnoreFiles() []string {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.ignoreFiles
}

// ignoreFileIn returns where an ignore file of the user's would be for the folder dir.
func ignoreFileIn(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// Ignores tells which files are ignored: what git ignores, by all its sources of
// rules, and the .git folder itself. A file that git tracks is not ignored.
// Outside a repository, .gitignore files count all the same.
//
// It holds no state, so the zero value is ready and every use reads the rules anew.
type Ignores struct {
	// Gemini adds what .geminiignore files name, tracked or not.
	Gemini bool
	// WithoutGit leaves out git's rules, and so never runs git.
	WithoutGit bool
	// Chosen are the folders that the caller chose to work in. A repository that
	// holds one of them is judged by its own rules, even if a repository around it
	// ignores it, as one does with a linked worktree inside it.
	Chosen []Path

	pending map[string]File // by path, ignore files as they would be after a change
}

// Check returns a refusal that wraps [ErrIgnored] if p or a folder above it is
// ignored. A name that led to p through a link counts too.
func (ig Ignores) Check(ctx context.Context, p Path) error {
	info, err := os.Lstat(p.abs)
	isDir := err == nil && info.IsDir()
	for _, abs := range []string{p.abs, p.alias} {
		if !Contains(p.root, abs) {
			continue
		}
		state, err := ig.stateAt(ctx, p, abs, isDir)
		if err != nil {
			return err
		}
		switch {
		case state.hiddenByGemini:
			return fault.New(fault.Denied, "%s is %w by %s", p, ErrIgnored, geminiIgnore)
		case state.hiddenByGit:
			return fault.New(fault.Denied, "%s is %w by git", p, ErrIgnored)
		}
	}
	return nil
}

// ignoreState is the verdict on one entry and, once [Ignores.enter] has been
// called for it, the rules in force inside it.
type ignoreState struct {
	hiddenByGit, hiddenByGemini bool
	// excluded is whether git's rules match the entry or a folder above it. Such an
	// entry is visible only if git tracks something there.
	excluded bool

	git, gemini ignoreRules
	repository  *repository // nil outside one
}

// repository is what the rules need to know of a git repository.
type repository struct {
	top   string
	fold  bool
	index func() (git.Index, error) // It is asked only when a rule matches.
}

// stateAt returns the verdict on abs, which is p or its alias.
func (ig Ignores) stateAt(ctx context.Context, p Path, abs string, isDir bool) (state ignoreState, err error) {
	dir := p.projectTop()
	elements := strings.FieldsFunc(abs[len(dir):], func(r rune) bool { return r == os.PathSeparator })
	for i, element := range elements {
		if state, err = ig.enter(ctx, p.w, state, dir, func(name string) bool { return exists(filepath.Join(dir, name)) }); err != nil {
			return state, err
		}
		dir = filepath.Join(dir, element)
		if state, err = ig.judge(state, dir, isDir || i < len(elements)-1); err != nil {
			return state, err
		}
	}
	return state, nil
}

// enter adds the rules of the folder dir to its verdict. has reports whether the
// folder holds a name. The top of a repository starts git's rules afresh.
func (ig Ignores) enter(ctx context.Context, w *Workspace, state ignoreState, dir string, has func(name string) bool) (ignoreState, error) {
	if !ig.WithoutGit && has(".git") {
		settings, err := w.Git.Settings(ctx, dir)
		if err != nil {
			return state, err
		}
		state.repository = &repository{dir, settings.IgnoreCase, sync.OnceValues(func() (git.Index, error) { return w.Git.Index(ctx, dir) })}
		state.git, state.excluded = nil, false
		for _, file := range settings.ExcludeFiles {
			state.git = state.git.with(dir, ig.read(file), settings.IgnoreCase)
		}
	}
	if !ig.WithoutGit && (has(gitIgnore) || ig.pending != nil) {
		state.git = state.git.with(dir, ig.read(filepath.Join(dir, gitIgnore)), state.folds())
	}
	if ig.Gemini && (has(geminiIgnore) || ig.pending != nil) {
		state.gemini = state.gemini.with(dir, ig.read(filepath.Join(dir, geminiIgnore)), namesFold)
	}
	for _, name := range w.usersIgnoreFiles() {
		if ig.Gemini && (!filepath.IsAbs(name) || slices.ContainsFunc(ig.Chosen, func(chosen Path) bool { return chosen.abs == dir })) {
			state.gemini = state.gemini.with(dir, ig.read(ignoreFileIn(dir, name)), namesFold)
		}
	}
	return state, nil
}

func (s ignoreState) folds() bool { return namesFold || s.repository != nil && s.repository.fold }

// read is empty for a file that is missing or unreadable.
func (ig Ignores) read(path string) []byte {
	if pending, found := ig.pending[path]; found {
		return pending.Data
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxIgnoreFileSize {
		return nil
	}
	content, _ := os.ReadFile(path)
	return content
}

// judge returns the verdict on an entry of the folder that has this state.
func (ig Ignores) judge(state ignoreState, abs string, isDir bool) (ignoreState, error) {
	state.hiddenByGemini = state.hiddenByGemini || state.gemini.ignores(abs, isDir, namesFold)
	state.excluded = state.excluded || state.git.ignores(abs, isDir, state.folds())
	switch {
	case strings.EqualFold(filepath.Base(abs), ".git"):
		state.hiddenByGit = true
	case (state.excluded || state.hiddenByGit) && isDir && ig.isChosenRepository(abs):
		state.hiddenByGit = false
	case state.hiddenByGit, !state.excluded:
	case state.repository == nil:
		state.hiddenByGit = true
	default:
		index, err := state.repository.index()
		state.hiddenByGit = !index.Holds(filepath.ToSlash(strings.TrimLeft(abs[len(state.repository.top):], string(os.PathSeparator))))
		return state, err
	}
	return state, nil
}

func (ig Ignores) isChosenRepository(dir string) bool {
	return slices.ContainsFunc(ig.Chosen, func(chosen Path) bool { return Contains(dir, chosen.abs) }) && exists(filepath.Join(dir, ".git"))
}
