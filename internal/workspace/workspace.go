// Package workspace decides which files the bridge may touch, and touches them.
//
// A [Path] can only come from [Workspace.Resolve] or a walk, and its methods go
// through [os.Root], so a link swapped in after the check still cannot leave.
package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/git"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/store"
)

// Options configure a [Workspace].
type Options struct {
	Roots []string // folders that tools may touch; each must exist
	Home  string   // what "~" stands for
	// Empty is the private folder that stands in when there is no root.
	// It is made on first use.
	Empty string
	// Private are the bridge's own files and folders. They are secret, even inside a root.
	Private []string
	// Procs and Env run git, which alone knows whether a file is tracked.
	// With no Procs, nothing is.
	Procs *proc.Supervisor
	Env   proc.Env
}

// Workspace is a set of root folders. It is safe for concurrent use.
type Workspace struct {
	// Git is the git that the Workspace asks, which is never one from a root.
	Git *git.Client

	opts Options
	home string // without links

	mu          sync.RWMutex
	ignoreFiles []string // see [Workspace.SetIgnoreFiles]
	roots       []string // absolute, without links
	path        []string // see [Workspace.ProgramDirs]; nil until needed
}

// New returns a Workspace, or an error that names a root which is not a folder.
func New(opts Options) (*Workspace, error) {
	w := &Workspace{opts: opts}
	w.Git = &git.Client{Procs: opts.Procs, Env: opts.Env, ProgramDirs: w.ProgramDirs}
	w.home, _ = store.FollowLinks(opts.Home)
	w.opts.Private = nil
	for _, path := range opts.Private {
		if resolved, err := store.FollowLinks(path); err == nil && path != "" {
			w.opts.Private = append(w.opts.Private, resolved)
		}
	}
	for _, root := range opts.Roots {
		if err := w.addRoot(root); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// addRoot adds an existing folder to the roots. Adding one twice is harmless.
func (w *Workspace) addRoot(dir string) error {
	root, err := filepath.Abs(ExpandHome(dir, w.opts.Home))
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if info, statErr := os.Stat(root); err != nil || statErr != nil || !info.IsDir() {
		return fault.New(fault.Invalid, "the root %s is not a folder that can be opened. Create it, or correct --root", dir)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(w.roots, root) {
		w.roots, w.path = append(w.roots, root), nil
	}
	return nil
}

// Offer makes the roots those that the Workspace began with, followed by the
// folders that a client offers now. It returns the folders that it left out: the
// missing ones, and those that only the user may share (see [IsProjectDir]).
func (w *Workspace) Offer(dirs []string) (refused []string) {
	next := &Workspace{opts: w.opts}
	for _, root := range w.opts.Roots {
		_ = next.addRoot(root) // One that has been deleted holds nothing to reach.
	}
	refused = slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool {
		return IsProjectDir(dir, w.opts.Home) && next.addRoot(dir) == nil
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.roots, next.roots) {
		w.roots, w.path = next.roots, nil
	}
	return refused
}

// With returns a snapshot of w that also has dirs as roots, which need not exist
// yet. One that leads to the home folder or above it is left out.
func (w *Workspace) With(dirs ...string) *Workspace {
	wider := &Workspace{Git: w.Git, opts: w.opts, home: w.home, roots: w.Roots(), ignoreFiles: w.usersIgnoreFiles()}
	for _, dir := range dirs {
		if root, err := store.FollowLinks(dir); err == nil && !Contains(root, w.home) && !slices.Contains(wider.roots, root) {
			wider.roots = append(wider.roots, root)
		}
	}
	return wider
}

// Roots returns the root folders, the default one first.
func (w *Workspace) Roots() []string {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return slices.Clone(w.roots)
}

func (w *Workspace) isRoot(dir string) bool { return slices.Contains(w.Roots(), dir) }

// Shares reports whether path is in a root, or links into one.
func (w *Workspace) Shares(path string) bool {
	_, err := w.Resolve("", path)
	return err == nil
}

// Unshared marks err as caused by [ErrOutside], and leaves its words alone. It is for
// a record of another project, which a caller must not be able to tell from a missing one.
func Unshared(err error) error { return unshared{err} }

type unshared struct{ error }

func (u unshared) Unwrap() []error { return []error{u.error, ErrOutside} }

// ProgramDirs returns the folders on PATH that are outside the roots, where no
// caller can rewrite a program. They are remembered: under WSL, PATH holds
// dozens of folders that are slow to look at.
func (w *Workspace) ProgramDirs() []string {
	w.mu.RLock()
	roots, path := w.roots, w.path
	w.mu.RUnlock()
	if path == nil {
		path = slices.DeleteFunc(w.opts.Env.Path(), w.Shares)
		w.mu.Lock()
		defer w.mu.Unlock()
		if slices.Equal(roots, w.roots) {
			w.path = path
		}
	}
	return slices.Clone(path)
}

// ExpandHome replaces a leading "~" in name with the folder home.
func ExpandHome(name, home string) string {
	if rest, ok := strings.CutPrefix(name, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		return filepath.Join(home, rest)
	}
	return name
}

// Dir resolves a working folder. The default is the first root or, with no
// root, the empty private folder.
func (w *Workspace) Dir(name string) (Path, error) {
	if name == "" && len(w.Roots()) == 0 {
		return w.EmptyDir()
	}
	dir, err := w.Resolve("", name)
	if err != nil {
		return Path{}, err
	}
	if info, err := dir.Stat(); err != nil {
		return Path{}, err
	} else if !info.IsDir() {
		return Path{}, fault.New(fault.Invalid, "%s is a file, where a folder is needed", dir)
	}
	return dir, nil
}

// EmptyDir returns the private folder for work that needs no files.
// It is outside the roots: [Workspace.Resolve] finds nothing in it.
func (w *Workspace) EmptyDir() (Path, error) {
	if err := os.MkdirAll(w.opts.Empty, 0o700); err != nil {
		return Path{}, fault.New(fault.Unavailable, "cannot make the bridge's private folder: %w. Make it writable, or set --state-dir", err)
	}
	dir, err := filepath.EvalSymlinks(w.opts.Empty)
	return Path{w: w, root: dir, abs: dir, empty: true}, err
}

// IsEmptyDir reports whether p came from [Workspace.EmptyDir].
func (p Path) IsEmptyDir() bool { return p.empty }
