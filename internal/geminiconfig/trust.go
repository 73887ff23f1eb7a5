package geminiconfig

import (
	"cmp"
	"path/filepath"
	"strings"

	"gemini-bridge/internal/workspace"
)

// TrustVariable makes the CLI trust its folder, or with "false" distrust it.
const TrustVariable = "GEMINI_CLI_TRUST_WORKSPACE"

// InFolder returns the set-up of a CLI that runs in dir, and whether the user
// trusts that folder. Only a trusted folder's own settings apply.
func (c *Config) InFolder(dir string) (there *Config, trusted bool, err error) {
	if trusted, err = c.trusts(dir); !trusted {
		return c, false, err
	}
	there = &Config{Home: c.Home, Env: c.Env, ChildEnv: c.ChildEnv, systemFiles: c.systemFiles}
	return there, true, ReadJSON(&there.settings, c.systemFiles[0], c.File("settings.json"), filepath.Join(dir, ".gemini", "settings.json"), c.systemFiles[1])
}

// trusts follows the CLI's rule: the longest entry that covers dir decides.
func (c *Config) trusts(dir string) (bool, error) {
	if c.Env["GEMINI_RESTRICTED_MODE"] == "true" || c.Env[TrustVariable] == "false" {
		return false, nil
	}
	if enabled := c.settings.Security.FolderTrust.Enabled; enabled != nil && !*enabled {
		return true, nil
	}
	var levels map[string]string
	if err := ReadJSON(&levels, cmp.Or(c.Env["GEMINI_CLI_TRUSTED_FOLDERS_PATH"], c.File("trustedFolders.json"))); err != nil {
		return false, err
	}
	longest := ""
	for entry, level := range levels {
		covered := filepath.Clean(entry)
		if level == "TRUST_PARENT" {
			covered = filepath.Dir(covered)
		}
		if resolved, err := filepath.EvalSymlinks(covered); err == nil && workspace.Contains(resolved, dir) && len(entry) > len(longest) {
			longest = entry
		}
	}
	return strings.HasPrefix(levels[longest], "TRUST_"), nil
}
