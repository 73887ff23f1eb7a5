package hostcmd

import (
	"os"
	"path/filepath"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
)

// unattended keeps a command, and any git that it starts, from running a
// program that nobody asked for. An editor would take its keys from the caller's stdin.
var unattended = proc.Env{
	"PAGER": "cat", "GIT_PAGER": "cat", "EDITOR": "true", "VISUAL": "true", "GIT_EDITOR": "true",
	"GIT_TERMINAL_PROMPT": "0",
	"GIT_OPTIONAL_LOCKS":  "0", // `git status` writes no index, and so runs no hook

	"GIT_CONFIG_COUNT": "2",
	"GIT_CONFIG_KEY_0": "core.fsmonitor", "GIT_CONFIG_VALUE_0": "",
	"GIT_CONFIG_KEY_1": "safe.bareRepository", "GIT_CONFIG_VALUE_1": "explicit",
}

// checkRepository does for git before 2.38 what safe.bareRepository does since.
// No tool writes in .git, but git also takes a plain folder that holds HEAD and
// objects for a repository, and runs the programs that its config file names.
func checkRepository(program, dir string) error {
	if baseName(program) != "git" {
		return nil
	}
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	for ; !has(".git") && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if has("HEAD") && (has("objects") || has("commondir")) {
			return fault.New(fault.Denied, "git would take %s for a bare repository, whose settings a caller could have written. Run it in a checkout", dir)
		}
	}
	return nil
}
