package git

import (
	"os"
	"path/filepath"
	"strings"
)

// Top returns the top folder of the repository that holds dir.
func Top(dir string) (top string, found bool) {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir, true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
}

// Dirs returns the folders in which git keeps the repository at top: the one with
// this checkout's index, and the one that all its worktrees share. They differ
// only for a linked worktree.
func Dirs(top string) (own, common string) {
	own = filepath.Join(top, ".git")
	if pointer, found := strings.CutPrefix(firstLine(own), "gitdir: "); found {
		own = from(top, pointer)
	}
	return own, from(own, firstLine(filepath.Join(own, "commondir")))
}

// firstLine is "" unless path is a small file.
func firstLine(path string) string {
	const longest = 8192
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > longest {
		return ""
	}
	content, _ := os.ReadFile(path)
	line, _, _ := strings.Cut(string(content), "\n")
	return strings.TrimSpace(line)
}

// from makes a path absolute, starting at dir.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
