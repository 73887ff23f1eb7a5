package workspace

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"gemini-bridge/internal/fault"
)

// Stat describes the file at p.
func (p Path) Stat() (fs.FileInfo, error) {
	info, err := os.Lstat(p.abs)
	return info, p.explain(err)
}

// Open opens a regular file that is not secret. To open many, use [Secrets.Open].
func (p Path) Open() (*os.File, fs.FileInfo, error) { return p.w.Secrets().Open(p) }

// Open is [Path.Open], sharing what git has already said.
func (s *Secrets) Open(p Path) (*os.File, fs.FileInfo, error) {
	if err := s.Check(p); err != nil {
		return nil, nil, err
	}
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return nil, nil, p.explain(err)
	}
	defer root.Close()
	// Without O_NONBLOCK, opening a named pipe waits for a writer.
	file, err := root.OpenFile(p.inRoot(), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, p.explain(err)
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = notAFile(p.abs)
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, info, nil
}

// ReadFile returns the content of a file that is not secret and holds at most
// limit bytes. To read many, use [Secrets.ReadFile].
func (p Path) ReadFile(limit int64) ([]byte, error) { return p.w.Secrets().ReadFile(p, limit) }

// ReadFile is [Path.ReadFile], sharing what git has already said.
func (s *Secrets) ReadFile(p Path, limit int64) ([]byte, error) {
	file, info, err := s.Open(p)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size := info.Size()
	if size <= limit {
		content := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		if size, err = content.ReadFrom(io.LimitReader(file, limit+1)); size <= limit {
			return content.Bytes(), p.explain(err)
		}
	}
	return nil, fault.New(fault.TooLarge, "%s holds %d bytes, and the limit is %d. Use a smaller file", p, size, limit)
}

// WriteFile atomically replaces or creates a file that is neither secret nor
// protected. It makes parent folders and keeps an existing file's mode.
func (p Path) WriteFile(content []byte) error {
	return p.writing(true, func(write func([]byte) error) error { return write(content) })
}

// writing runs change if p may be written, while no other write can reach p.
func (p Path) writing(makeParents bool, change func(write func(content []byte) error) error) error {
	if err := p.CheckWrite(); err != nil {
		return err
	}
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return p.explain(err)
	}
	defer root.Close()
	parent, name := filepath.Dir(p.inRoot()), filepath.Base(p.inRoot())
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
	unlock, err := p.lockFolderOf()
	if err != nil {
		return err
	}
	defer unlock()
	return change(func(content []byte) error { return p.explain(replace(dir, name, content, 0o666)) })
}

func (p Path) inRoot() string {
	if rel := strings.TrimLeft(p.abs[len(p.root):], string(os.PathSeparator)); rel != "" {
		return rel
	}
	return "."
}

// explain words a system error by the path that the caller knows.
func (p Path) explain(err error) error {
	pathErr, ok := errors.AsType[*fs.PathError](err)
	switch {
	case !ok:
		return err
	case errors.Is(err, fs.ErrNotExist):
		return fault.New(fault.Invalid, "%s: %w. Check the name; a relative one starts at the working folder", p, fs.ErrNotExist)
	case errors.Is(err, fs.ErrPermission):
		return fault.New(fault.Denied, "%s: %w. Check its owner and mode", p, fs.ErrPermission)
	}
	return fault.New(fault.Unavailable, "%s: %w", p, pathErr.Err)
}

func notAFile(path string) error {
	return fault.New(fault.Invalid, "%s is a folder or a device, where a file is needed", path)
}
