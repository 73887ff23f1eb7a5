package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Expire tidies one of the bridge's own folders. It removes the files older
// than maxAge, and then the oldest until the rest fit in maxBytes, sparing those
// for whose name inUse is true. inUse may be nil.
func Expire(dir string, maxAge time.Duration, maxBytes int64, inUse func(name string) bool) {
	entries, _ := os.ReadDir(dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })

	const blockSize = 4096 // what even the smallest file takes
	var total int64
	for _, file := range files {
		total += max(file.Size(), blockSize)
		expired := total > maxBytes || time.Since(file.ModTime()) > maxAge
		if expired && (inUse == nil || !inUse(file.Name())) {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
