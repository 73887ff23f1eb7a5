package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/store"
)

// ErrOutside is in the chain of every refusal that another root would lift.
var ErrOutside = errors.New("outside the shared folders")

// namesFold is whether this system's file names ignore letter case, as they do by default.
const namesFold = runtime.GOOS == "darwin" || runtime.GOOS == "windows"

// Path is a place inside a root, with every link resolved. It need not exist.
type Path struct {
	w     *Workspace
	root  string // the outermost root that holds it
	abs   string
	alias string // the absolute name that the caller used, if a link led from there
	empty bool
}

// String returns the absolute path.
func (p Path) String() string { return p.abs }

// RelativeTo returns a slash-separated name for p as seen from the folder dir.
func (p Path) RelativeTo(dir string) string {
	rel, err := filepath.Rel(dir, p.abs)
	if err != nil {
		rel = p.abs
	}
	return filepath.ToSlash(rel)
}

// Parent returns the folder that holds p. A root is its own parent.
func (p Path) Parent() Path {
	if len(p.abs) > len(p.root) {
		p.abs = filepath.Dir(p.abs)
	}
	p.alias = ""
	return p
}

// Contains reports whether other is p or lies inside it.
func (p Path) Contains(other Path) bool { return Contains(p.abs, other.abs) }

// Resolve turns a caller's name into a Path. A relative name starts at the
// folder base or, if that is "", at the first root. Links are followed, even to
// a file that does not exist yet, and a name that ends up outside the roots is
// denied.
func (w *Workspace) Resolve(base, name string) (Path, error) {
	return w.resolve(base, name, store.FollowLinks)
}

// ResolveEntry is [Workspace.Resolve] for a name that is to be deleted or moved.
// If the name is itself a link, it stands for that link.
func (w *Workspace) ResolveEntry(base, name string) (Path, error) {
	return w.resolve(base, name, func(named string) (string, error) {
		// A file may stand where a folder was, or will be. Nothing exists below it.
		for above := filepath.Dir(named); ; above = filepath.Dir(above) {
			if dir, err := store.FollowLinks(above); !errors.Is(err, syscall.ENOTDIR) || above == filepath.Dir(above) {
				return filepath.Join(dir, named[len(above):]), err
			}
		}
	})
}

func (w *Workspace) resolve(base, name string, follow func(string) (string, error)) (Path, error) {
	roots := w.Roots()
	if len(roots) == 0 {
		return Path{}, fault.New(fault.Denied, "%q is %w, since none is shared with gemini-bridge. Add one with --root DIR", name, ErrOutside)
	}
	if strings.ContainsRune(name, 0) {
		return Path{}, fault.New(fault.Invalid, "%q is not a path: it holds a NUL character", name)
	}
	if base == "" {
		base = roots[0]
	}
	named, err := fromCowork(ExpandHome(name, w.opts.Home), roots)
	if err != nil {
		return Path{}, err
	}
	if !filepath.IsAbs(named) {
		named = filepath.Join(base, named)
	}
	named = filepath.Clean(named)
	abs, err := follow(named)
	if err != nil {
		return Path{}, fault.New(fault.Invalid, "cannot resolve %s: %w", name, err)
	}

	p := Path{w: w}
	for _, root := range roots {
		if Contains(root, abs) && (p.root == "" || len(root) < len(p.root)) {
			p.root, p.abs = root, root+abs[len(root):]
		}
	}
	if p.root == "" {
		return Path{}, fault.New(fault.Denied, "%s is %w (%s). Use a path inside them, or add its folder with --root", abs, ErrOutside, strings.Join(roots, ", "))
	}
	if named != abs {
		p.alias = named
	}
	return p, nil
}

// Contains reports whether path is dir or lies inside it. Both must be clean.
// Letter case is ignored on macOS and Windows, whose file systems ignore it.
func Contains(dir, path string) bool {
	if len(path) < len(dir) || dir == "" {
		return false
	}
	head, rest := path[:len(dir)], path[len(dir):]
	if head != dir && (!namesFold || !strings.EqualFold(head, dir)) {
		return false
	}
	return rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(dir[len(dir)-1])
}

// fromCowork maps a path in Cowork's virtual machine, where a shared folder
// appears as <home>/mnt/<folder>, to the only root of that name. Any other
// name comes back unchanged.
func fromCowork(name string, roots []string) (string, error) {
	vmHome, mounted, found := strings.Cut(name, "/mnt/")
	if !found || !strings.HasPrefix(vmHome, "/") {
		return name, nil
	}
	if _, err := os.Lstat(vmHome + "/mnt"); err == nil {
		return name, nil
	}
	folder, rest, _ := strings.Cut(mounted, "/")
	var matches []string
	for _, root := range roots {
		if Contains(root, filepath.Clean(name)) {
			return name, nil
		}
		if filepath.Base(root) == folder {
			matches = append(matches, root)
		}
	}
	if len(matches) != 1 {
		return "", fault.New(fault.Denied, "%s is %w (%s). It looks like a path inside Cowork's virtual machine, and %d of the shared folders are named %q. "+
			"Give the path as it is on the host, and share its folder with --root", name, ErrOutside, strings.Join(roots, ", "), len(matches), folder)
	}
	return filepath.Join(matches[0], rest), nil
}
