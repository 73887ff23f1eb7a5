package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"gemini-bridge/internal/store"
)

// CheckWrite returns a refusal if p is secret or makes a tool run code.
func (p Path) CheckWrite() error {
	if err := p.w.Secrets().Check(p); err != nil {
		return err
	}
	return p.checkRunsCode(context.Background(), nil)
}

// WriteFile atomically replaces or creates a file that passes [Path.CheckWrite].
// It makes parent folders, and an existing file keeps its mode and owner.
func (p Path) WriteFile(content []byte) error {
	return p.writing(func() error { return p.write(content) })
}

// writing runs change if p may be written, while no other write can reach p.
func (p Path) writing(change func() error) error {
	if err := p.CheckWrite(); err != nil {
		return err
	}
	unlock, err := Lock(context.Background(), p)
	if err != nil {
		return err
	}
	defer unlock()
	return change()
}

func (p Path) write(content []byte) error {
	return p.inFolder(true, func(dir *os.Root, name string) error { return store.Replace(dir, name, content, 0o666) })
}

// inFolder calls use with the folder that holds p, and p's name in it.
func (p Path) inFolder(makeParents bool, use func(dir *os.Root, name string) error) error {
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return p.explain(err)
	}
	defer root.Close()
	parent := filepath.Dir(p.inRoot())
	dir, err := root.OpenRoot(parent)
	if errors.Is(err, fs.ErrNotExist) && makeParents {
		if err = root.MkdirAll(parent, 0o777); err == nil {
			dir, err = root.OpenRoot(parent)
		}
	}
	if err != nil {
		return p.explain(err)
	}
	defer dir.Close()
	return p.explain(use(dir, filepath.Base(p.inRoot())))
}
