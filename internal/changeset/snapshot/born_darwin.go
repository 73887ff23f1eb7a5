package snapshot

import "golang.org/x/sys/unix"

// born returns when f was made, under whatever name.
func (f *file) born() int64 {
	var info unix.Stat_t
	if unix.Lstat(f.path.String(), &info) != nil {
		return f.stamp.modified
	}
	return info.Btim.Nano()
}
