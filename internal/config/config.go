// Package config merges flags, variables and the TOML file into one checked value.
package config

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"gemini-bridge/internal/workspace"
)

// Config holds every setting. See [Config.Declare] for meanings and defaults.
type Config struct {
	File     string
	StateDir string

	Roots     []string
	MaxAccess string
	Toolsets  []string
	MaxOut    int

	Wait            time.Duration
	DefaultTimeoutS int

	Engine string
	Model  string
	Debug  bool

	Gemini      string
	Prewarm     bool
	MaxWorkers  int
	IdleTimeout time.Duration

	Allow []string
	// Shell is whether MCP_BASH_ALLOW is 1. It has no flag and no key.
	Shell bool

	ImageModel  string
	ImageEngine string

	HTTP    string
	TLSCert string
	TLSKey  string

	ExtraPaths          []string
	AllowedPathPrefixes []string

	text    string            // the file's content
	origins map[string]string // by flag name, where each setting that is not a default was made
}

// Declare defines every setting as a flag. That is its only declaration:
// [Config.Load] derives the variable and the TOML key from the flag's name.
func (c *Config) Declare(flags *pflag.FlagSet) {
	flags.StringVar(&c.File, "config", "", "settings `file` (default: gemini-bridge/config.toml in the user's config folder)")
	flags.StringVar(&c.StateDir, "state-dir", "", "`folder` for jobs, conversations, changesets and the audit log (default: gemini-bridge in the user's state folder)")

	flags.StringArrayVar(&c.Roots, "root", nil, "a `folder` that tools may touch; repeat for more (default: the launch folder and the client's roots)")
	flags.StringVar(&c.MaxAccess, "max-access", "edit", "the most that any call may do: a `level` of read, edit or full")
	flags.StringSliceVar(&c.Toolsets, "toolsets", []string{"core"}, "`list` of core, cli, wrappers, admin, files, web")
	flags.IntVar(&c.MaxOut, "max-out", 200_000, "most `characters` in a result that does not page")

	flags.DurationVar(&c.Wait, "wait", 45*time.Second, "how long a call waits before it returns a job id")
	flags.IntVar(&c.DefaultTimeoutS, "default-timeout-s", 1800, "time limit in `seconds` for a run that gives none; if set, also for a host command")

	flags.StringVar(&c.Engine, "engine", "auto", "`engine` for conversations: auto, api (needs only a key) or cli (Gemini CLI)")
	flags.StringVar(&c.Model, "model", "", "`model` for a call that names none (default: GEMINI_MODEL, your Gemini settings, or flash)")
	flags.BoolVar(&c.Debug, "debug", false, "log the traffic to Google and Gemini CLI on stderr, without keys or content")

	flags.StringVar(&c.Gemini, "gemini", "", "`path` of Gemini CLI (default: found)")
	flags.BoolVar(&c.Prewarm, "prewarm", false, "start Gemini CLI at launch if calls will use it, not on the first call")
	flags.IntVar(&c.MaxWorkers, "max-workers", 4, "most Gemini CLIs that are warm at one time; each project at full access has its own")
	flags.DurationVar(&c.IdleTimeout, "idle-timeout", 15*time.Minute, "how long an unused Gemini CLI stays warm")

	flags.StringArrayVar(&c.Allow, "allow", nil, "a host `command` for shell_exec, such as \"git status\" or \"git log [--oneline]\"; repeat for more")

	flags.StringVar(&c.ImageModel, "image-model", "gemini-nano-banana-2.1", "default `model` for images")
	flags.StringVar(&c.ImageEngine, "image-engine", "auto", "`engine` for images: auto, api or extension")

	flags.StringVar(&c.HTTP, "http", "", "serve Streamable HTTP at this `address`, such as 127.0.0.1:8765, instead of stdio")
	flags.StringVar(&c.TLSCert, "tls-cert", "", "certificate `file` for --http, needed beyond loopback")
	flags.StringVar(&c.TLSKey, "tls-key", "", "private key `file` for --tls-cert")

	flags.StringArrayVar(&c.ExtraPaths, "extra-paths", nil, "a `folder` to append to children's PATH, if under an allowed prefix")
	flags.StringArrayVar(&c.AllowedPathPrefixes, "allowed-path-prefixes", nil, "a `folder` that extra paths may be under, besides the system's")

	for _, name := range []string{"config", "state-dir", "root", "gemini", "tls-cert", "tls-key", "extra-paths", "allowed-path-prefixes"} {
		flags.Lookup(name).Annotations = map[string][]string{holdsPaths: nil}
	}
}

// holdsPaths annotates a flag whose values are paths. If it repeats, its
// variable is a list in the form of PATH.
const holdsPaths = "holds-paths"

// IsPath reports whether a setting's values name files or folders.
func IsPath(flag *pflag.Flag) bool {
	_, annotated := flag.Annotations[holdsPaths]
	return annotated
}

// Choices returns the values that a setting may take, or nil if they are not a fixed few.
func Choices(flag string) []string {
	return map[string][]string{
		"toolsets":     {"core", "cli", "wrappers", "admin", "files", "web"},
		"max-access":   {"read", "edit", "full"},
		"engine":       {"auto", "api", "cli"},
		"image-engine": {"auto", "api", "extension"},
	}[flag]
}

// Origin returns where a setting was made: its flag, its variable, or the file
// and line. It is "" for a setting that has its default.
func (c *Config) Origin(flag string) string { return c.origins[flag] }

func (c *Config) check() error {
	var problems []error
	require := func(flag string, ok bool, format string, args ...any) {
		if !ok {
			problems = append(problems, fmt.Errorf("%s: %s %s", c.Origin(flag), flag, fmt.Sprintf(format, args...)))
		}
	}
	oneOf := func(flag, value string) {
		choices := Choices(flag)
		require(flag, slices.Contains(choices, value), "cannot be %q: choose from %s", value, strings.Join(choices, ", "))
	}
	between := func(flag string, value, most int) {
		require(flag, value > 0, "must be more than 0")
		require(flag, value <= most, "must be at most %d", most)
	}
	for _, toolset := range c.Toolsets {
		oneOf("toolsets", toolset)
	}
	for _, root := range c.Roots {
		require("root", strings.TrimSpace(root) != "", "cannot be empty: name a folder, or leave it out")
		dir, isAccident := accidentalRoot(root)
		require("root", !isAccident, "%q stands for %s here, which is no project folder. To share that, give its whole path", root, dir)
	}
	oneOf("max-access", c.MaxAccess)
	oneOf("engine", c.Engine)
	oneOf("image-engine", c.ImageEngine)
	between("max-out", c.MaxOut, 100_000_000)
	between("default-timeout-s", c.DefaultTimeoutS, 24*60*60)
	between("max-workers", c.MaxWorkers, 1000)
	require("wait", c.Wait > 0, "must be more than 0")
	require("idle-timeout", c.IdleTimeout > 0, "must be more than 0")
	return errors.Join(problems...)
}

// accidentalRoot reports whether a relative root leads to a folder that is shared
// only by name. In an app that starts the bridge in /, "." is the whole disk.
func accidentalRoot(root string) (dir string, isAccident bool) {
	if root == "" || filepath.IsAbs(expandHome(root)) {
		return "", false
	}
	dir, _ = filepath.Abs(root)
	info, err := os.Stat(dir)
	return dir, err == nil && info.IsDir() && !workspace.IsProjectDir(dir, expandHome("~"))
}

// normalize makes a choice the same however it was typed.
func (c *Config) normalize() {
	c.MaxAccess, c.Engine, c.ImageEngine = strings.ToLower(c.MaxAccess), strings.ToLower(c.Engine), strings.ToLower(c.ImageEngine)
	for i, toolset := range c.Toolsets {
		c.Toolsets[i] = strings.ToLower(strings.TrimSpace(toolset))
	}
}

// DefaultFile returns the settings file that is read when none is named.
func DefaultFile() (string, error) {
	dir, err := os.UserConfigDir()
	if err == nil && !filepath.IsAbs(dir) {
		// It would start at the launch folder, and no project may supply settings.
		err = errors.New("the home folder is not an absolute path")
	}
	return filepath.Join(dir, "gemini-bridge", "config.toml"), err
}

func defaultStateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "gemini-bridge"), nil
	}
	switch runtime.GOOS {
	case "windows":
		dir, err := os.UserCacheDir()
		return filepath.Join(dir, "gemini-bridge"), err
	case "darwin":
		dir, err := os.UserConfigDir()
		return filepath.Join(dir, "gemini-bridge", "state"), err
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state", "gemini-bridge"), err
}

// TrustedExtraPaths returns the extra paths that lie under an allowed prefix.
func (c *Config) TrustedExtraPaths() (trusted []string) {
	prefixes := append([]string{"/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin", "/sbin"}, c.AllowedPathPrefixes...)
	clean := func(path string) string { return filepath.Clean(expandHome(path)) }
	for _, dir := range c.ExtraPaths {
		dir = clean(dir)
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return workspace.Contains(clean(prefix), dir) }) {
			trusted = append(trusted, dir)
		} else {
			slog.Warn("an extra path is not used, because it is under no allowed prefix", "path", dir, "setting", "allowed-path-prefixes")
		}
	}
	return trusted
}
