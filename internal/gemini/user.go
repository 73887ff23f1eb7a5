package gemini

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
	"strings"

	"github.com/joho/godotenv"
	"github.com/tailscale/hujson"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/workspace"
)

// signInWithKey is the CLI's name for its default sign-in method.
const signInWithKey = "gemini-api-key"

// accountVariables are those that the CLI takes from the .env of any folder,
// trusted or not, unless they are already set.
var accountVariables = []string{"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"}

// user is the user's own Gemini set-up, as it applies to one folder.
type user struct {
	home     string // holds .gemini
	env      proc.Env
	settings settings
	trusts   bool // the CLI will load the folder's own config
}

// settings is the part of the CLI's settings.json that bears on the bridge.
type settings struct {
	Security struct {
		Auth struct {
			SelectedType string `json:"selectedType"`
		} `json:"auth"`
		FolderTrust struct {
			Enabled *bool `json:"enabled"`
		} `json:"folderTrust"`
	} `json:"security"`
	General struct {
		SessionRetention struct {
			Enabled *bool  `json:"enabled"`
			MaxAge  string `json:"maxAge"`
		} `json:"sessionRetention"`
	} `json:"general"`
	Tools struct {
		Sandbox              json.RawMessage `json:"sandbox"`
		Core                 []string        `json:"core"`
		DisableLLMCorrection *bool           `json:"disableLLMCorrection"`
	} `json:"tools"`
	Context struct {
		FileName           json.RawMessage `json:"fileName"`
		IncludeDirectories []string        `json:"includeDirectories"`
		FileFiltering      struct {
			RespectGitIgnore *bool `json:"respectGitIgnore"`
		} `json:"fileFiltering"`
	} `json:"context"`
	PolicyPaths      []string `json:"policyPaths"`
	AdminPolicyPaths []string `json:"adminPolicyPaths"`
}

// UserEnv returns env completed by the user's own ~/.gemini/.env, which the CLI
// does not read in a folder that it does not trust. A project's .env is never read.
func UserEnv(home string, env proc.Env) (proc.Env, error) {
	home = cmp.Or(env["GEMINI_CLI_HOME"], home)
	own, err := readDotEnv(filepath.Join(home, ".gemini", ".env"))
	if err != nil {
		return nil, err
	}
	// ~/.env serves other programs too, so a fault in it is not ours to report.
	shared, _ := readDotEnv(filepath.Join(home, ".env"))
	merged := own.With(env)
	for _, name := range accountVariables {
		merged[name] = cmp.Or(env[name], own[name], shared[name])
	}
	return merged, nil
}

func readDotEnv(path string) (proc.Env, error) {
	text, err := workspace.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fault.New(fault.Invalid, "cannot read your Gemini variables: %w", err)
	}
	env, err := godotenv.Unmarshal(text)
	if err != nil {
		// The parser's message quotes the file, keys included.
		return nil, fault.New(fault.Invalid, "%s has a line that is neither NAME=value nor a # comment. Correct or remove that line", path)
	}
	delete(env, "")
	return env, nil
}

// loadUser reads the settings in the CLI's order of precedence.
func loadUser(home string, env proc.Env, dir string) (*user, error) {
	u := &user{home: cmp.Or(env["GEMINI_CLI_HOME"], home)}
	var err error
	if u.env, err = UserEnv(home, env.WithoutCredentials()); err != nil {
		return nil, err
	}
	system := cmp.Or(env["GEMINI_CLI_SYSTEM_SETTINGS_PATH"], filepath.Join(systemDir(), "settings.json"))
	defaults := cmp.Or(env["GEMINI_CLI_SYSTEM_DEFAULTS_PATH"], filepath.Join(filepath.Dir(system), "system-defaults.json"))
	if err := readJSON(&u.settings, defaults, u.file("settings.json"), system); err != nil {
		return nil, err
	}
	if u.trusts, err = u.trustsFolder(dir); err != nil || !u.trusts {
		return u, err
	}
	return u, readJSON(&u.settings, filepath.Join(dir, ".gemini", "settings.json"), system)
}

// file returns a path inside the user's .gemini folder.
func (u *user) file(elements ...string) string {
	return filepath.Join(u.home, ".gemini", filepath.Join(elements...))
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

// readJSON lays each file that exists over into. Like the CLI, it allows comments.
func readJSON[T any](into *T, paths ...string) error {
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
			return unreadable(path, err)
		}
	}
	return nil
}

// unreadable keeps only the line of a syntax error, whose text quotes the file, keys included.
func unreadable(path string, err error) error {
	var line int
	if _, notSyntax := fmt.Sscanf(err.Error(), "hujson: line %d", &line); notSyntax == nil {
		err = fmt.Errorf("line %d is not valid JSON", line)
	}
	return fault.New(fault.Invalid, "cannot read Gemini's %s: %w. Correct that file", path, err)
}

// trustsFolder follows the CLI's rule: the longest entry that covers dir decides.
func (u *user) trustsFolder(dir string) (bool, error) {
	if u.env["GEMINI_RESTRICTED_MODE"] == "true" || u.env[trustVariable] == "false" {
		return false, nil
	}
	if enabled := u.settings.Security.FolderTrust.Enabled; enabled != nil && !*enabled {
		return true, nil
	}
	var levels map[string]string
	if err := readJSON(&levels, cmp.Or(u.env["GEMINI_CLI_TRUSTED_FOLDERS_PATH"], u.file("trustedFolders.json"))); err != nil {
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

// signIn names the method that the CLI will use. A saved one beats any variable.
func (u *user) signIn() string {
	return cmp.Or(u.settings.Security.Auth.SelectedType, signInWithKey)
}

// SignsInToVertex reports whether the user has chosen Vertex AI under the CLI's /auth.
func (s *Service) SignsInToVertex() bool {
	u, err := loadUser(s.opts.Home, s.opts.Env, s.opts.StateDir)
	return err == nil && u.signIn() == "vertex-ai"
}

func (u *user) wantsSandbox() bool {
	var table struct {
		Enabled *bool `json:"enabled"`
	}
	setting := u.settings.Tools.Sandbox
	if u.env["GEMINI_SANDBOX"] == "" && json.Unmarshal(setting, &table) == nil {
		return table.Enabled != nil && *table.Enabled
	}
	choice := strings.ToLower(cmp.Or(u.env["GEMINI_SANDBOX"], strings.Trim(string(setting), `"`)))
	return !slices.Contains([]string{"", "0", "false"}, choice)
}

// briefingNames are the names of the file that tells the model about a folder.
func (u *user) briefingNames() []string {
	var one string
	var many []string
	if json.Unmarshal(u.settings.Context.FileName, &many) == nil && len(many) > 0 {
		return many
	}
	_ = json.Unmarshal(u.settings.Context.FileName, &one) // Absent is the usual case.
	return []string{cmp.Or(one, "GEMINI.md")}
}

// stamp changes when the user saves settings that a warm CLI would not reread.
func (u *user) stamp() int64 {
	info, err := os.Stat(u.file("settings.json"))
	if err != nil {
		return 0
	}
	return info.ModTime().UnixNano()
}
