package proc

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Env is a process environment. On Windows its names are upper case.
type Env map[string]string

// Environ returns this process's environment.
func Environ() Env {
	env := Env{}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); name != "" {
			if runtime.GOOS == "windows" {
				name = strings.ToUpper(name)
			}
			env[name] = value
		}
	}
	return env
}

// List returns the environment as sorted NAME=value entries. It is never nil,
// which os/exec would take to mean "inherit".
func (e Env) List() []string {
	list := make([]string, 0, len(e)+1)
	for _, name := range slices.Sorted(maps.Keys(e)) {
		list = append(list, name+"="+e[name])
	}
	return list
}

// With returns a copy of e in which the variables of overrides are set.
func (e Env) With(overrides Env) Env {
	merged := make(Env, len(e)+len(overrides))
	maps.Copy(merged, e)
	maps.Copy(merged, overrides)
	return merged
}

// Path returns the absolute folders on PATH. Relative ones would resolve inside
// a project, whose programs nobody has chosen to trust.
func (e Env) Path() []string {
	return slices.DeleteFunc(filepath.SplitList(e["PATH"]), func(dir string) bool { return !filepath.IsAbs(dir) })
}

// WithPath returns a copy of e whose PATH is dirs, without repeats.
func (e Env) WithPath(dirs []string) Env {
	var unique []string
	for _, dir := range dirs {
		if !slices.Contains(unique, dir) {
			unique = append(unique, dir)
		}
	}
	return e.With(Env{"PATH": strings.Join(unique, string(os.PathListSeparator))})
}

// WithoutCredentials drops the MCP client's variables, the bridge's own, and
// every variable named like a credential, except Google's.
func (e Env) WithoutCredentials() Env {
	return e.filter(func(name string) bool {
		switch {
		case hasAnyPrefix(name, "CLAUDE", "ANTHROPIC_", "CODEX_", "OPENAI_", "CURSOR_", "VSCODE_", "MCP_", "GEMINI_BRIDGE_"):
			return false
		case hasAnyPrefix(name, "GEMINI_", "GOOGLE_", "GIT_CONFIG_"):
			return true
		}
		return !namesCredential(name)
	})
}

// WithoutAnyCredentials also drops Google's, except the path of Google Cloud credentials.
func (e Env) WithoutAnyCredentials() Env {
	return e.WithoutCredentials().filter(func(name string) bool {
		return name == "GOOGLE_APPLICATION_CREDENTIALS" || strings.HasPrefix(name, "GIT_CONFIG_") || !namesCredential(name) && name != "GEMINI_CLI_CUSTOM_HEADERS"
	})
}

func namesCredential(name string) bool {
	return slices.ContainsFunc(credentialWords, func(word string) bool { return strings.Contains(name+"_", word) })
}

var credentialWords = []string{"TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIAL", "KEY_", "_PAT_", "_PASS_"}

// Minimal keeps only what a program needs to find its files, speak the user's
// language and reach the network.
func (e Env) Minimal() Env {
	return e.filter(func(name string) bool {
		return slices.Contains(minimalVariables, name) || hasAnyPrefix(name, "LC_", "XDG_")
	})
}

var minimalVariables = []string{
	"PATH", "HOME", "USER", "LOGNAME", "LANG", "TZ", "TMPDIR",
	"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
	"DBUS_SESSION_BUS_ADDRESS", // the Linux keyring, where gh and git keep sign-ins
	"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "TEMP", "TMP",
	"USERPROFILE", "USERNAME", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES",
}

// filter returns the variables whose upper-cased name satisfies keep.
func (e Env) filter(keep func(name string) bool) Env {
	kept := e.With(nil)
	maps.DeleteFunc(kept, func(name, _ string) bool { return !keep(strings.ToUpper(name)) })
	return kept
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
