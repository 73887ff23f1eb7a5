package geminiconfig

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
)

// files are the content of a home folder, by name.
type files map[string]string

const settingsFile, dotEnv = ".gemini/settings.json", ".gemini/.env"

// load saves the files in a scratch home, whose etc folder holds the machine's settings.
func load(t *testing.T, saved files, env proc.Env) (*Config, error) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	equal(t, err, nil)
	for name, text := range saved {
		equal(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700), nil)
		equal(t, os.WriteFile(filepath.Join(home, name), []byte(strings.ReplaceAll(text, "<home>", filepath.ToSlash(home))), 0o600), nil)
	}
	return Load(home, env.With(proc.Env{"GEMINI_CLI_SYSTEM_SETTINGS_PATH": filepath.Join(home, "etc", "settings.json")}))
}

func mustLoad(t *testing.T, saved files, env proc.Env) *Config {
	t.Helper()
	c, err := load(t, saved, env)
	equal(t, err, nil)
	return c
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"plain":        func(text string) string { return text },
		"BOM and CRLF": func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
		"UTF-16":       func(text string) string { return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00" },
	} {
		t.Run(name, func(t *testing.T) {
			c := mustLoad(t, files{
				dotEnv:       save("A=first\n\n# comment\nexport B = \"two words\" # comment\nC='a#b$c'\nD=x=y"),
				settingsFile: save("// comment\n{\"model\": {\"name\": \"a//b\"}, /* comment */\n\"unknown\": [1],\n} // comment"),
			}, nil)
			equal(t, []string{c.Env["A"], c.Env["B"], c.Env["C"], c.Env["D"], c.Model()}, []string{"first", "two words", "a#b$c", "x=y", "a//b"})
		})
	}
}

func TestBrokenSettingsAreNamedButNotQuoted(t *testing.T) {
	_, err := load(t, files{settingsFile: "{\n\"key\": PRIVATE}"}, nil)
	if !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "settings.json: line 2") || strings.Contains(err.Error(), "PRIVATE") {
		t.Errorf("got %v", err)
	}
}

func TestPrecedenceOfVariables(t *testing.T) {
	c := mustLoad(t, files{
		dotEnv: "GEMINI_API_KEY=own\nGOOGLE_CLOUD_PROJECT=own\nSAVED_TOKEN=own",
		".env": "GEMINI_API_KEY=shared\nGOOGLE_API_KEY=shared\nOTHER=shared",
	}, proc.Env{"GEMINI_API_KEY": "", "GOOGLE_CLOUD_PROJECT": "given", "CLIENT_TOKEN": "given"})
	equal(t, []string{c.Env["GEMINI_API_KEY"], c.Env["GOOGLE_API_KEY"], c.Env["GOOGLE_CLOUD_PROJECT"], c.Env["OTHER"]}, []string{"own", "shared", "given", ""})
	equal(t, []string{c.ChildEnv["SAVED_TOKEN"], c.ChildEnv["CLIENT_TOKEN"]}, []string{"own", ""})
}

func TestSettingsFilesAreLaidOverEachOther(t *testing.T) {
	c := mustLoad(t, files{
		"etc/system-defaults.json": `{"model": {"name": "default"}, "tools": {"exclude": ["a"]}, "context": {"fileName": "OURS.md"}}`,
		settingsFile:               `{"model": "old-form", "tools": {"exclude": ["b"]}, "security": {"auth": {"selectedType": "oauth-personal"}}}`,
		"etc/settings.json":        `{"security": {"auth": {"selectedType": "vertex-ai"}}}`,
	}, proc.Env{"GOOGLE_GENAI_USE_GCA": "true"})
	equal(t, []any{c.Model(), c.SignIn(), c.settings.Tools.Exclude, c.InstructionNames(), c.IsManaged()},
		[]any{"old-form", WithVertex, union{"a", "b"}, []string{"OURS.md", "GEMINI.md"}, true})
}

func TestFormsOfSettings(t *testing.T) {
	const day, forever = 24 * time.Hour, time.Duration(math.MaxInt64)
	with := func(setting string) *Config { return mustLoad(t, files{settingsFile: "{" + setting + "}"}, nil) }
	for retention, want := range map[string]time.Duration{
		``: 30 * day, `"maxAge": "2w"`: 14 * day, `"maxAge": "48h"`: 2 * day, `"maxAge": "1h"`: forever, `"maxAge": "1y"`: forever, `"enabled": false`: forever,
	} {
		equal(t, with(`"general": {"sessionRetention": {`+retention+`}}`).Retention(), want)
	}
	for sandbox, want := range map[string]bool{`true`: true, `"docker"`: true, `{"enabled": true}`: true, `false`: false, `"false"`: false, `null`: false, `{}`: false} {
		equal(t, with(`"tools": {"sandbox": `+sandbox+`}`).WantsSandbox(), want)
	}
	equal(t, with(`"hooks": {"AfterTool": [{}], "BeforeTool": [], "enabled": true, "disabled": ["name"]}`).HookEvents(), []string{"AfterTool"})
	equal(t, with(`"hooks": {"AfterTool": [{}]}, "hooksConfig": {"enabled": false}`).HookEvents(), nil)
}

func TestOnlyATrustedFoldersSettingsApply(t *testing.T) {
	wants := map[string]bool{"src/a": true, "src/vendor/b": false, "src-other": false, "work/sibling": true}
	saved := files{".gemini/trustedFolders.json": `{"<home>/src": "TRUST_FOLDER", "<home>/src/vendor": "DO_NOT_TRUST", "<home>/work/c": "TRUST_PARENT"}`}
	for dir := range wants {
		saved[dir+"/"+settingsFile] = `{"model": "the project's"}`
	}
	c := mustLoad(t, saved, nil)
	for dir, want := range wants {
		there, trusted, err := c.InFolder(filepath.Join(c.Home, dir))
		equal(t, []any{dir, trusted, there.Model() != "", c.Model(), err}, []any{dir, want, want, "", nil})
	}
}
