package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// IsProjectDir reports whether dir may become a root without the user naming
// it. The home folder, the folders above it and system folders may not: a
// desktop app starts the bridge there by accident.
func IsProjectDir(dir, home string) bool {
	dir, err := filepath.EvalSymlinks(dir)
	if resolved, err := filepath.EvalSymlinks(home); err == nil {
		home = resolved
	}
	if err != nil || dir == filepath.Dir(dir) || Contains(dir, home) {
		return false
	}
	slashed := strings.ToLower(filepath.ToSlash(dir[len(filepath.VolumeName(dir)):]))
	if slices.Contains(sharedFolders, slashed) || strings.Contains(slashed, ".app/contents") {
		return false
	}
	isUnder := func(parents ...string) bool {
		return slices.ContainsFunc(parents, func(parent string) bool { return Contains(filepath.FromSlash(parent), filepath.FromSlash(slashed)) })
	}
	if isUnder(systemTrees...) {
		return isUnder("/usr/src", "/usr/local/src")
	}
	return !Contains(filepath.Join(home, "AppData"), dir) || Contains(os.TempDir(), dir)
}

var (
	// sharedFolders are not projects, though a folder inside one may be.
	sharedFolders = []string{"/tmp", "/var", "/var/tmp", "/opt", "/home", "/users", "/mnt", "/media", "/volumes", "/private", "/private/tmp", "/private/var"}
	systemTrees   = []string{
		"/bin", "/sbin", "/lib", "/lib64", "/usr", "/etc", "/boot", "/dev", "/proc", "/sys", "/private/etc",
		"/system", "/library", "/applications", "/windows", "/program files", "/program files (x86)", "/programdata",
	}
)
