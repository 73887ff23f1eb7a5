//go:build unix

package workspace

import (
	"os"

	"golang.org/x/sys/unix"
)

// folder is an open folder, from which many files can be read cheaply. Going
// through [os.File] takes twice the system calls, which are most of a search's time.
type folder struct {
	file *os.File
	fd   int
}

func openFolder(root, name string) (folder, error) {
	file, err := os.OpenInRoot(root, name)
	if err != nil {
		return folder{}, err
	}
	return folder{file, int(file.Fd())}, nil
}

// readStart fills buffer from the start of a file, and returns how much it holds.
func (f folder) readStart(name string, buffer []byte) (size int, err error) {
	fd, err := unix.Openat(f.fd, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer func() { _ = unix.Close(fd) }()
	for size < len(buffer) {
		n, err := unix.Read(fd, buffer[size:])
		if n <= 0 {
			return size, err
		}
		size += n
	}
	return size, nil
}

func (f folder) close() { _ = f.file.Close() }
