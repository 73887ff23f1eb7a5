package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/spf13/pflag"
)

// scratchHome gives the test a home folder with no settings, and returns it.
func scratchHome(t *testing.T) string {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GEMINI_BRIDGE_") || strings.HasPrefix(name, "XDG_") || name == "MCP_BASH_ALLOW" {
			t.Setenv(name, "")
		}
	}
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"} {
		t.Setenv(name, home)
	}
	return home
}

// load writes the default settings file, and loads with these arguments.
func load(t *testing.T, file string, args ...string) (*Config, error) {
	t.Helper()
	path, _ := DefaultFile()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	c, flags := &Config{}, pflag.NewFlagSet("test", pflag.ContinueOnError)
	c.Declare(flags)
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	return c, c.Load(flags)
}

func mustLoad(t *testing.T, file string, args ...string) *Config {
	t.Helper()
	c, err := load(t, file, args...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Config{}), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("want an error with %q, got: %v", phrase, err)
	}
}

func TestTodaysFormat(t *testing.T) {
	home := scratchHome(t)
	in := func(name string) string { return filepath.Join(home, name) }
	fixture, err := os.ReadFile("testdata/every-setting.toml")
	if err != nil {
		t.Fatal(err)
	}
	clean := string(fixture)
	for name, text := range map[string]string{
		"clean":       clean,
		"Notepad":     "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":      "\xFF\xFE" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"other names": strings.NewReplacer("max-access", "MAX_ACCESS", `"read"`, `"Read"`, `["core", "files"]`, `"core, Files"`).Replace(clean),
	} {
		t.Run(name, func(t *testing.T) {
			c := mustLoad(t, text)
			equal(t, *c, Config{
				File: c.File, StateDir: in("state"), Roots: []string{"~/code", "~/My Notes, Old"}, MaxAccess: "read",
				Toolsets: []string{"core", "files"}, MaxOut: 50_000, Wait: 20 * time.Second, DefaultTimeoutS: 600,
				Gemini: in("bin/gemini"), Prewarm: true, MaxWorkers: 2, IdleTimeout: time.Hour,
				Allow: []string{"git status", "git log [--oneline] [--since=]"}, ImageModel: "some-model", ImageEngine: "api", Engine: "auto",
				HTTP: "127.0.0.1:8765", TLSCert: in("tls/cert.pem"), TLSKey: in("tls/key.pem"),
				ExtraPaths: []string{"~/bin", "~/binaries"}, AllowedPathPrefixes: []string{"~/bin"},
			})
			equal(t, c.TrustedExtraPaths(), []string{in("bin")})
		})
	}
}

func TestPrecedence(t *testing.T) {
	scratchHome(t)
	t.Setenv("GEMINI_BRIDGE_MAX_OUT", "2")
	t.Setenv("GEMINI_BRIDGE_MAX_WORKERS", "2")
	t.Setenv("GEMINI_BRIDGE_ALLOW", "git status, ls")
	c := mustLoad(t, "max-out = 3\nmax-workers = 3\ndefault-timeout-s = 3\nallow = ['cat']\nroot = ['~/a']", "--max-out=1", "--root=b")
	equal(t, []int{c.MaxOut, c.MaxWorkers, c.DefaultTimeoutS}, []int{1, 2, 3})
	equal(t, c.Wait, 45*time.Second)
	// A list comes whole from one place.
	equal(t, c.Allow, []string{"git status", "ls"})
	equal(t, c.Roots, []string{"b"})
	equal(t, []string{c.Origin("max-out"), c.Origin("max-workers"), c.Origin("default-timeout-s"), c.Origin("wait")},
		[]string{"--max-out", "GEMINI_BRIDGE_MAX_WORKERS", c.File + ":3", ""})
}

func TestVariables(t *testing.T) {
	scratchHome(t)
	t.Setenv("GEMINI_BRIDGE_ROOT", "a,b"+string(os.PathListSeparator)+"c")
	t.Setenv("GEMINI_BRIDGE_MAX_ACCESS", "${user_config.max_access}")
	t.Setenv("MCP_BASH_ALLOW", "true")
	c := mustLoad(t, "toolsets = []")
	equal(t, c.Roots, []string{"a,b", "c"})
	equal(t, c.MaxAccess, "edit")
	equal(t, c.Toolsets, nil)
	equal(t, c.Shell, false)

	t.Setenv("GEMINI_BRIDGE_WAIT", "soon")
	_, err := load(t, "")
	wantError(t, err, `GEMINI_BRIDGE_WAIT: wait cannot be "soon"`)
}

func TestErrorsNameTheLine(t *testing.T) {
	scratchHome(t)
	// Lines that only look like the faulty key come first.
	const before = "# wait = 1\nimage-model = '''\nwait = 1\n'''\n"
	for text, want := range map[string]string{
		"wait = 45":                    `:5: wait cannot be "45": give a number with a unit`,
		"wait = 45s":                   ":5: ",
		"wait = '0s'":                  ":5: wait must be more than 0",
		"wait = ['1s']":                ":5: wait takes one value",
		"\nmax-access = 'root'":        `:6: max-access cannot be "root": choose from read, edit, full`,
		"toolsets = ['core', 'file']":  `:5: toolsets cannot be "file"`,
		"max-out = 1.5":                ":5: max-out takes text, a whole number or a boolean",
		"max-out = 9999999999":         ":5: max-out must be at most",
		"max-out = 1\nmax_out = 2":     ":6: max-out and max_out are one setting",
		"max-out = 1\nmax-out = 2":     ":6: ",
		"roots = ['~/a']":              `:5: unknown setting "roots"`,
		"shell = true":                 `:5: unknown setting "shell"`,
		"config = '~/other.toml'":      `:5: unknown setting "config"`,
		"\n[server]\nwait = '1s'":      `:6: unknown setting "server"`,
		"root = ['.']":                 `:5: root cannot be the relative path "."`,
		"gemini = 'node_modules/.bin'": ":5: gemini cannot be the relative path",
	} {
		_, err := load(t, before+text)
		wantError(t, err, "config.toml"+want)
	}
	_, err := load(t, "# caf\xE9")
	wantError(t, err, "not UTF-8")
	_, err = load(t, "", "--config", "missing.toml")
	wantError(t, err, "missing.toml")
	_, err = load(t, "", "--max-access", "all")
	wantError(t, err, `--max-access: max-access cannot be "all"`)
}

func TestNoRootByAccident(t *testing.T) {
	home := scratchHome(t)
	for _, launchDir := range []string{home, string(filepath.Separator)} {
		t.Chdir(launchDir)
		_, err := load(t, "", "--root=")
		wantError(t, err, "--root: root cannot be empty")
		_, err = load(t, "", "--root=.")
		wantError(t, err, "give its whole path")
		mustLoad(t, "", "--root=~", "--root="+home)
	}
	t.Chdir(t.TempDir())
	mustLoad(t, "", "--root=.")
}

func TestToolTables(t *testing.T) {
	scratchHome(t)
	type tool struct {
		Program string                           `toml:"program"`
		Params  map[string]struct{ Type string } `toml:"params"`
	}
	c := mustLoad(t, "wait = '1s'\n[tools.a]\nprogram = 'x'\n\n[tools.b]\nprogram = 'y'\nparams.p = { type = 'path' }")
	tools, err := Tools[tool](c)
	equal(t, err, nil)
	equal(t, []string{tools["a"].Program, tools["b"].Program, tools["b"].Params["p"].Type}, []string{"x", "y", "path"})
	equal(t, c.ToolPlace("b", "program"), c.File+":6")
	equal(t, c.ToolPlace("b", "params", "p", "type"), c.File+":7")
	equal(t, c.ToolPlace("b", "missing"), c.File+":5")

	for text, want := range map[string]string{
		"[tools.a]\nprogram = 'x'\nprogam = 'x'":  `:3: a tool has no key "progam"`,
		"[tools.a]\nmax-access = 'read'":          `:2: a tool has no key "max-access"`,
		"[tools.a]\nparams.p = { kind = 'path' }": `:2: a tool has no key "kind"`,
		"[tools.a]\n\nprogram = ['x']":            ":3: this value has the wrong type",
		"\ntools = 'a'":                           ":2: this value has the wrong type",
		"\n[[tools]]\nprogram = 'x'":              ":2: ",
	} {
		_, err := Tools[tool](mustLoad(t, text))
		wantError(t, err, "config.toml"+want)
	}
}

func TestEverySettingIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	new(Config).Declare(flags)
	flags.VisitAll(func(flag *pflag.Flag) {
		if row := "| `--" + flag.Name + "` | `" + Variable(flag.Name) + "` |"; !strings.Contains(string(page), row) {
			t.Errorf("docs/configuration.md has no row %s", row)
		}
	})
}
