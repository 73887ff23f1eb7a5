//go:build unix

package snapshot

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

// takeStamps asks through the open folder, which spares the system a lookup of each whole path.
func takeStamps(dir string, files []sighting) {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer func() { _ = unix.Close(fd) }()
	var info unix.Stat_t
	for i, f := range files {
		if unix.Fstatat(fd, f.entry.Name(), &info, unix.AT_SYMLINK_NOFOLLOW) != nil {
			continue
		}
		files[i].stamp = stamp{info.Size, info.Mtim.Nano(), info.Ctim.Nano(), info.Ino, fs.FileMode(info.Mode).Perm()}
	}
}
