//go:build !linux && !darwin

package snapshot

// born stands in for when f was made with when it was last written, which a move preserves.
func (f *file) born() int64 { return f.stamp.modified }
