package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
)

// Find returns the first executable called name in dirs. On Windows it tries
// each extension in PATHEXT.
func Find(name string, dirs []string) (path string, found bool) {
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, true
		}
	}
	return "", false
}

// NodeDirs returns the folders where Node's installers and version managers
// put programs, each manager's newest version first. A desktop app starts the
// bridge with none of them on PATH.
func NodeDirs(home string, env Env) []string {
	under := func(variable string, fallback ...string) string {
		if dir := env[variable]; dir != "" {
			return dir
		}
		return filepath.Join(append([]string{home}, fallback...)...)
	}
	data := under("XDG_DATA_HOME", ".local", "share")
	patterns := [][]string{
		{npmPrefix(home, env), "bin"},
		{under("VOLTA_HOME", ".volta"), "bin"},
		{under("NVM_DIR", ".nvm"), "versions/node/*/bin"},
		{under("XDG_CONFIG_HOME", ".config"), "nvm/versions/node/*/bin"},
		{under("FNM_DIR", ".fnm"), "node-versions/*/installation/bin"},
		{data, "fnm/node-versions/*/installation/bin"},
		{home, "Library/Application Support/fnm/node-versions/*/installation/bin"},
		{data, "mise/installs/node/*/bin"},
		{home, ".asdf/installs/nodejs/*/bin"},
		{data, "pnpm"}, {home, "Library/pnpm"}, {home, ".bun/bin"},
		{home, ".npm-global/bin"}, {home, ".local/bin"}, {home, ".linuxbrew/bin"},
		{"/opt/homebrew", "bin"}, {"/usr/local", "bin"}, {"/home/linuxbrew/.linuxbrew", "bin"}, {"/opt/local", "bin"},
	}
	if runtime.GOOS == "windows" {
		patterns = [][]string{
			{npmPrefix(home, env)}, {env["APPDATA"], "npm"}, {env["PROGRAMFILES"], "nodejs"}, {env["NVM_SYMLINK"]},
			{env["LOCALAPPDATA"], "Volta/bin"}, {env["APPDATA"], "fnm/node-versions/*/installation"},
		}
	}
	var dirs []string
	for _, pattern := range patterns {
		if !filepath.IsAbs(pattern[0]) {
			continue
		}
		matches, _ := filepath.Glob(filepath.Join(pattern...))
		slices.SortFunc(matches, func(a, b string) int { return CompareVersions(b, a) })
		dirs = append(dirs, matches...)
	}
	return dirs
}

// npmPrefix returns the folder that the user chose for npm's global packages, or "".
func npmPrefix(home string, env Env) string {
	if prefix := env["NPM_CONFIG_PREFIX"]; prefix != "" {
		return prefix
	}
	npmrc, _ := os.ReadFile(filepath.Join(home, ".npmrc"))
	setting := regexp.MustCompile(`(?m)^\x{FEFF}?\s*prefix\s*=\s*"?(~|\$\{HOME\})?([^"\r\n]*[^"\s])`).FindSubmatch(npmrc)
	switch {
	case setting == nil:
		return ""
	case len(setting[1]) > 0:
		return filepath.Join(home, string(setting[2]))
	}
	return string(setting[2])
}

// CompareVersions orders two strings by the numbers in them, so that "v9.1"
// comes before "v10.0".
func CompareVersions(a, b string) int {
	digits := regexp.MustCompile(`\d+`)
	numbers := func(s string) (all []int) {
		for _, run := range digits.FindAllString(s, -1) {
			n, _ := strconv.Atoi(run)
			all = append(all, n)
		}
		return all
	}
	return slices.Compare(numbers(a), numbers(b))
}
