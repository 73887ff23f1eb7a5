package workspace

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/store"
)

// Stat describes the file at p.
func (p Path) Stat() (fs.FileInfo, error) {
	info, err := os.Lstat(p.abs)
	return info, p.explain(err)
}

// Open opens a regular file that is not secret, and returns its size.
func (s *Secrets) Open(p Path) (file io.ReadCloser, size int64, err error) {
	if err := p.checkPrivate(); err != nil {
		return nil, 0, err
	}
	if file, size, err = p.open(); err != nil || !p.hasSecretName() {
		return file, size, err
	}
	// The caller gets the very bytes that were judged, so a save in between reveals nothing.
	defer file.Close()
	if size > maxCompared {
		return nil, 0, p.secretError()
	}
	content, err := p.readAll(file, size, maxCompared)
	if err == nil {
		err = s.CheckContent(p, content)
	}
	if err != nil {
		return nil, 0, err
	}
	return io.NopCloser(bytes.NewReader(content)), int64(len(content)), nil
}

// ReadFile returns the content of a file that is not secret and holds at most
// limit bytes. To read many, use [Secrets.ReadFile].
func (p Path) ReadFile(limit int64) ([]byte, error) { return p.w.Secrets().ReadFile(p, limit) }

// ReadFile is [Path.ReadFile], sharing what git has already said.
func (s *Secrets) ReadFile(p Path, limit int64) ([]byte, error) {
	file, size, err := s.Open(p)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return p.readAll(file, size, limit)
}

func (p Path) open() (io.ReadCloser, int64, error) {
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return nil, 0, p.explain(err)
	}
	defer root.Close()
	// Without O_NONBLOCK, opening a named pipe waits for a writer.
	file, err := root.OpenFile(p.inRoot(), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, p.explain(err)
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = store.NotAFile(p.abs)
	}
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}

// readAll reads a file that had the given size when it was opened.
func (p Path) readAll(file io.Reader, size, limit int64) (content []byte, err error) {
	if size <= limit {
		buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		if size, err = buffer.ReadFrom(io.LimitReader(file, limit+1)); size <= limit {
			return buffer.Bytes(), p.explain(err)
		}
	}
	return nil, fault.New(fault.TooLarge, "%s holds %d bytes, and the limit is %d. Use a smaller file", p, size, limit)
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

// Cause reduces a refusal to a few words, for lists such as denied and skipped.
// Any other error comes back as it is.
func Cause(err error) error {
	for _, cause := range []error{ErrSecret, ErrIgnored, ErrProtected, ErrOutside, ErrBinary, ErrEncoding, fs.ErrNotExist, fs.ErrPermission} {
		if errors.Is(err, cause) {
			return cause
		}
	}
	return err
}
