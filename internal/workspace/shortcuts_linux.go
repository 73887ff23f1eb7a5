package workspace

import (
	"os"

	"golang.org/x/sys/unix"
)

// pin keeps a file's blocks from being freed until release, which does not wait
// for that. Freeing them is most of the time that a rename over a file takes.
func pin(root *os.Root, name string) (release func()) {
	file, err := root.OpenFile(name, unix.O_PATH, 0)
	if err != nil {
		return func() {}
	}
	return func() { go file.Close() }
}

// isPlain reports whether path exists and passes through no link, in one system
// call where resolving takes one for each element. It may say no wrongly.
func isPlain(path string) bool {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	return err == nil && unix.Close(fd) == nil
}

// existing returns those of names that may exist in dir. Asking from the open
// folder spares the kernel a walk down to it for each.
func existing(dir string, names []string) (found []string) {
	fd, err := unix.Open(dir, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	var stat unix.Stat_t
	for _, name := range names {
		if unix.Fstatat(fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil {
			found = append(found, name)
		}
	}
	_ = unix.Close(fd)
	return found
}
