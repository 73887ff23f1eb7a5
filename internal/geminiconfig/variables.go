package geminiconfig

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/joho/godotenv"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/workspace"
)

// accountVariables are those that the CLI takes from the .env of any folder,
// trusted or not, unless they are already set.
var accountVariables = []string{"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"}

// savedVariables are those in ~/.gemini/.env and in ~/.env. A project's .env is never read.
type savedVariables struct{ own, shared proc.Env }

// Variables returns the Env that [Load] would, without reading any settings.
func Variables(home string, env proc.Env) (proc.Env, error) {
	saved, err := readVariables(cmp.Or(env["GEMINI_CLI_HOME"], home))
	return saved.complete(env), err
}

func readVariables(home string) (saved savedVariables, err error) {
	saved.own, err = readDotEnv(filepath.Join(home, ".gemini", ".env"))
	// ~/.env serves other programs too, so a fault in it is not ours to report.
	saved.shared, _ = readDotEnv(filepath.Join(home, ".env"))
	return saved, err
}

func (s savedVariables) complete(env proc.Env) proc.Env {
	merged := s.own.With(env)
	for _, name := range accountVariables {
		merged[name] = cmp.Or(env[name], s.own[name], s.shared[name])
	}
	return merged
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
