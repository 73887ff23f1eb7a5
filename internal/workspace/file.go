package workspace

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"gemini-bridge/internal/store"
)

// File is what is at a path at one moment: a file, a link or nothing.
// The zero value is nothing.
type File struct {
	Exists bool
	// Mode is the permission bits, or [fs.ModeSymlink]. It is 0 for a file that is
	// yet to be made with the user's default mode.
	Mode fs.FileMode
	Data []byte // the file's content, or the link's target
}

// IsLink reports whether f is a symbolic link.
func (f File) IsLink() bool { return f.Mode&fs.ModeSymlink != 0 }

// Equal reports whether two files have the same kind and content.
func (f File) Equal(other File) bool {
	return f.Exists == other.Exists && f.IsLink() == other.IsLink() && bytes.Equal(f.Data, other.Data)
}

// Load returns what is at p, which must not be a folder or hold over limit bytes.
// It applies no rule about secrets, so its result must not reach a model unchecked.
func (p Path) Load(limit int64) (File, error) {
	info, err := os.Lstat(p.abs)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return File{}, nil
	case err != nil:
		return File{}, p.explain(err)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(p.abs)
		return File{Exists: true, Mode: fs.ModeSymlink, Data: []byte(target)}, p.explain(err)
	}
	file, size, err := p.open()
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	content, err := p.readAll(file, size, limit)
	return File{Exists: true, Mode: info.Mode().Perm(), Data: content}, err
}

// Store makes p hold f, and makes the folders above it. A file that is there
// keeps its mode and owner. It applies no rule about secret or protected files,
// and the caller must hold the [Lock] of p.
func (p Path) Store(f File) error {
	if info, err := os.Lstat(p.abs); err == nil && info.IsDir() {
		return store.NotAFile(p.abs)
	}
	err := p.inFolder(f.Exists, func(dir *os.Root, name string) error {
		old, err := dir.Lstat(name)
		if err == nil && (!f.Exists || f.IsLink() || !old.Mode().IsRegular()) {
			if err, old = dir.Remove(name), nil; err != nil {
				return err
			}
		}
		switch {
		case !f.Exists:
			return nil
		case f.IsLink():
			return dir.Symlink(string(f.Data), name)
		case old != nil || f.Mode == 0:
			return store.Replace(dir, name, f.Data, 0o666)
		}
		if err := store.Replace(dir, name, f.Data, f.Mode); err != nil {
			return err
		}
		return dir.Chmod(name, f.Mode) // The umask may have narrowed it.
	})
	if !f.Exists && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Rename moves the file or link at p to target, with its mode and owner, and
// makes the folders above that. Like [Path.Store], it applies no rule.
func (p Path) Rename(target Path) error {
	return target.inFolder(true, func(*os.Root, string) error {
		if p.root != target.root {
			return os.Rename(p.abs, target.abs)
		}
		root, err := os.OpenRoot(p.root)
		if err != nil {
			return err
		}
		defer root.Close()
		return root.Rename(p.inRoot(), target.inRoot())
	})
}

// Chmod sets the permission bits of the file at p. Like [Path.Store], it applies no rule.
func (p Path) Chmod(mode fs.FileMode) error {
	return p.inFolder(false, func(dir *os.Root, name string) error { return dir.Chmod(name, mode) })
}

// RemoveIfEmpty removes the folder p if it holds nothing and is no root, and reports whether it did.
func (p Path) RemoveIfEmpty() bool {
	if info, err := os.Lstat(p.abs); err != nil || !info.IsDir() || p.w.isRoot(p.abs) {
		return false
	}
	return p.inFolder(false, (*os.Root).Remove) == nil
}
