//go:build !unix

package workspace

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// folder is an open folder, from which many files can be read cheaply.
type folder struct{ root *os.Root }

func openFolder(root, name string) (folder, error) {
	top, err := os.OpenRoot(root)
	if err != nil {
		return folder{}, err
	}
	defer top.Close()
	dir, err := top.OpenRoot(name)
	return folder{dir}, err
}

// readStart fills buffer from the start of a file, and returns how much it holds.
func (f folder) readStart(name string, buffer []byte) (int, error) {
	file, err := f.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	size, err := io.ReadFull(file, buffer)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return size, err
}

func (f folder) close() { _ = f.root.Close() }
