package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/store"
)

// TryWrite returns the error that a write to p would meet now, as far as it can
// be told without leaving anything behind.
func (p Path) TryWrite() error {
	if err := p.CheckWrite(); err != nil {
		return err
	}
	switch info, err := p.Stat(); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return store.NotAFile(p.abs)
	case info.Mode().Perm()&0o200 == 0:
		return p.explain(&fs.PathError{Err: fs.ErrPermission})
	}
	for dir := filepath.Dir(p.abs); ; dir = filepath.Dir(dir) {
		probe, err := os.CreateTemp(dir, store.TempPattern)
		if err == nil {
			return errors.Join(probe.Close(), os.Remove(probe.Name()))
		}
		if !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			return p.explain(err)
		}
	}
}

// Create is [Path.WriteFile] for a file that must be new. Of several writers,
// in any process, one wins; the others get an error that wraps [fs.ErrExist].
func (p Path) Create(content []byte) error {
	if err := p.CheckWrite(); err != nil {
		return err
	}
	if err := os.MkdirAll(p.root, 0o777); err != nil {
		return p.explain(err)
	}
	return p.inFolder(true, func(dir *os.Root, name string) error {
		err := create(dir, name, content)
		if errors.Is(err, fs.ErrExist) {
			return fault.New(fault.Invalid, "%s: %w", p, fs.ErrExist)
		}
		return err
	})
}

func create(root *os.Root, name string, content []byte) error {
	whole := store.TempName()
	if err := store.Replace(root, whole, content, 0o666); err != nil {
		return err
	}
	defer func() { _ = root.Remove(whole) }()
	// Unlike a rename, a link never replaces.
	if err := root.Link(whole, name); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// FAT and some network drives have no links. There an empty file takes the name first.
	empty, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(empty.Close(), root.Rename(whole, name))
}
