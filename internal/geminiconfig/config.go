// Package geminiconfig reads the user's own Gemini set-up as Gemini CLI would:
// variables, settings, sign-in method, hooks and policies. Both engines obey it,
// whether the CLI is installed or not. It never reads a login's token.
package geminiconfig

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/tailscale/hujson"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/workspace"
)

// Config is the user's set-up at one moment. Load it for each call, so that a
// change takes effect at once.
type Config struct {
	// Home is the folder that holds .gemini.
	Home string
	// Env is the bridge's environment, completed by the user's ~/.gemini/.env.
	Env proc.Env
	// ChildEnv is Env for a child process: without the client's credentials.
	ChildEnv proc.Env

	settings settings
	// systemFiles are the machine's default settings and its overriding ones.
	systemFiles [2]string
}

// Load reads the set-up of the user whose home folder and environment are given.
// No project has a say in it; see [Config.InFolder].
func Load(home string, env proc.Env) (*Config, error) {
	c := &Config{Home: cmp.Or(env["GEMINI_CLI_HOME"], home)}
	saved, err := readVariables(c.Home)
	if err != nil {
		return nil, err
	}
	c.Env, c.ChildEnv = saved.complete(env), saved.complete(env.WithoutCredentials())
	system := cmp.Or(env["GEMINI_CLI_SYSTEM_SETTINGS_PATH"], filepath.Join(systemDir(), "settings.json"))
	c.systemFiles = [2]string{cmp.Or(env["GEMINI_CLI_SYSTEM_DEFAULTS_PATH"], filepath.Join(filepath.Dir(system), "system-defaults.json")), system}
	return c, ReadJSON(&c.settings, c.SettingsFiles()...)
}

// File returns a path inside the user's .gemini folder.
func (c *Config) File(elements ...string) string {
	return filepath.Join(c.Home, ".gemini", filepath.Join(elements...))
}

// SettingsFiles returns the files that settings come from, in rising order of precedence.
func (c *Config) SettingsFiles() []string {
	return []string{c.systemFiles[0], c.File("settings.json"), c.systemFiles[1]}
}

// IsManaged reports whether the machine has system-wide Gemini settings or
// policies. Only the CLI enforces all that those may hold.
func (c *Config) IsManaged() bool {
	return slices.ContainsFunc(c.systemFiles[:], func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}) || len(c.policyFilesAt(systemPolicies())) > 0
}

func systemDir() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/GeminiCli"
	case "windows":
		return `C:\ProgramData\gemini-cli`
	}
	return "/etc/gemini-cli"
}

func systemPolicies() string { return filepath.Join(systemDir(), "policies") }

// ReadJSON lays each file that exists over into. Like the CLI, it allows comments.
func ReadJSON[T any](into *T, paths ...string) error {
	for _, path := range paths {
		text, err := workspace.ReadText(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var content []byte
		if err == nil {
			content, err = hujson.Standardize([]byte(text + "\n"))
		}
		if err == nil {
			err = json.Unmarshal(content, into)
		}
		if err != nil {
			return Unreadable(path, err)
		}
	}
	return nil
}

// Unreadable words a fault in a settings file. Of a syntax error it keeps only the
// line's number, since the parser quotes the file, keys included.
func Unreadable(path string, err error) error {
	var line int
	if _, notSyntax := fmt.Sscanf(err.Error(), "hujson: line %d", &line); notSyntax == nil {
		err = fmt.Errorf("line %d is not valid JSON", line)
	}
	return fault.New(fault.Invalid, "cannot read Gemini's %s: %w. Correct that file", path, err)
}
