package snapshot

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"slices"
)

// markUncovered finds the new files that may be the only copy of something that the
// last look could not see: an ignored or secret file, or one in an ignored folder.
//
// Such a file is older than the last look, or has come while a hidden file went.
// It is cleared if a visible file accounts for it.
func (s *Snapshot) markUncovered(pairs []pair, l *listing) {
	hiddenWent := slices.ContainsFunc(s.last.ignoredFiles, func(path string) bool { return !l.hidden[path] && isMissing(path) }) ||
		slices.ContainsFunc(pairs, func(p pair) bool { return p.now == nil && p.old.secret })
	inodes, sums := map[uint64]bool{}, map[[sha256.Size]byte]bool{}
	for _, p := range pairs {
		if p.old != nil && p.old.content.Exists {
			inodes[p.old.stamp.inode], sums[sha256.Sum256(p.old.content.Data)] = p.old.stamp.inode != 0, true
		}
	}
	for i, p := range pairs {
		if p.old != nil || sums[sha256.Sum256(p.now.content.Data)] {
			continue
		}
		if isRecent(p.now.born(), s.last.started) {
			pairs[i].uncovered = hiddenWent
		} else {
			pairs[i].uncovered = !inodes[p.now.stamp.inode]
		}
	}
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}
