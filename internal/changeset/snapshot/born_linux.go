package snapshot

import "golang.org/x/sys/unix"

// born returns when f was made, under whatever name. Where the file system does
// not keep that, it is when f was last written, which a move preserves too.
func (f *file) born() int64 {
	var info unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, f.path.String(), unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &info) != nil || info.Mask&unix.STATX_BTIME == 0 {
		return f.stamp.modified
	}
	return info.Btime.Sec*1e9 + int64(info.Btime.Nsec)
}
