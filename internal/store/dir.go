// Package store keeps the bridge's own files: private, versioned, written
// atomically or a line at a time, locked across servers, and expired.
package store

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// Dir is a private folder of records that several servers may share. A record is
// all the files whose names have the same id before their first dot.
//
// The folder is made when it is first written to. A Dir is safe for concurrent
// use, and must not be copied.
type Dir struct {
	Path string
	// A record expires when it has not been written for MaxAge. If the folder then
	// holds more than MaxBytes, the oldest records expire too.
	MaxAge   time.Duration
	MaxBytes int64
	// InUse, if set, spares a record from expiry. A locked record is always spared.
	InUse func(id string) bool

	mu      sync.Mutex
	expired time.Time
	queues  map[string]*queue // by id; see [Dir.Lock]
}

// IsID reports whether text from a caller has the form of an id, so that it
// cannot name a file outside the folder.
func IsID(text string) bool {
	return text != "" && len(text) < 64 && strings.Trim(text, "-0123456789abcdefghijklmnopqrstuvwxyz") == ""
}

// File returns the path of a file in the folder.
func (d *Dir) File(name string) string { return filepath.Join(d.Path, name) }

// Read returns the content of a file in the folder.
func (d *Dir) Read(name string) ([]byte, error) { return os.ReadFile(d.File(name)) }

// Write replaces a file atomically.
func (d *Dir) Write(name string, content []byte) error {
	dir, err := creating(d, func() (*os.Root, error) { return os.OpenRoot(d.Path) })
	if err != nil {
		return err
	}
	defer dir.Close()
	return Replace(dir, name, content, 0o600)
}

// ReadLines returns a file that was written with [Dir.Append], without any
// unfinished line that a killed writer left at its end.
func (d *Dir) ReadLines(name string) ([]byte, error) {
	content, err := d.Read(name)
	return WholeLines(content), err
}

// WholeLines returns content up to and including its last line feed.
func WholeLines(content []byte) []byte { return content[:bytes.LastIndexByte(content, '\n')+1] }

// Append adds whole lines to a file: all of them, or with an error none. The
// caller must be the file's only writer; see [Dir.Lock].
func (d *Dir) Append(name string, lines []byte) error {
	file, err := creating(d, func() (*os.File, error) { return os.OpenFile(d.File(name), os.O_RDWR|os.O_CREATE, 0o600) })
	if err != nil {
		return err
	}
	end, err := dropUnfinishedLine(file)
	if err == nil {
		if _, err = file.WriteAt(lines, end); err != nil {
			_ = file.Truncate(end)
		}
	}
	return errors.Join(err, file.Close())
}

// dropUnfinishedLine cuts a file after its last line feed, and returns its new size.
func dropUnfinishedLine(file *os.File) (size int64, err error) {
	if size, err = file.Seek(0, io.SeekEnd); err != nil || size == 0 {
		return size, err
	}
	var last [1]byte
	if _, err := file.ReadAt(last[:], size-1); err != nil || last[0] == '\n' {
		return size, err
	}
	content := make([]byte, size)
	if _, err := file.ReadAt(content, 0); err != nil {
		return size, err
	}
	size = int64(len(WholeLines(content)))
	return size, file.Truncate(size)
}

// creating calls open, and again after making the folder if that was missing.
func creating[T any](d *Dir, open func() (T, error)) (T, error) {
	opened, err := open()
	if errors.Is(err, os.ErrNotExist) {
		if err = os.MkdirAll(d.Path, 0o700); err == nil {
			return open()
		}
	}
	return opened, err
}
