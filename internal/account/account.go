// Package account is the bridge's own way to Google's API, for text and for
// images: who pays, how requests travel, what Google's errors mean, and what
// models there are and what they cost.
package account

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/workspace"
)

// KeyAdvice says where a key goes.
const KeyAdvice = "Put GEMINI_API_KEY=<a key from https://aistudio.google.com/apikey> in ~/.gemini/.env"

// ErrNoKey is in the chain of the error for a user who has neither a key nor Vertex AI.
var ErrNoKey = errors.New("no API key was found")

// The variables that may hold a key, in order of precedence.
var (
	// ImageKeyVariables hold a key that is for images only.
	ImageKeyVariables = []string{"NANOBANANA_API_KEY", "NANOBANANA_GEMINI_API_KEY", "NANOBANANA_GOOGLE_API_KEY"}
	KeyVariables      = []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}
)

// Account is who pays for a request, and how it gets to Google. Two that are
// equal can share a client.
type Account struct {
	// Source says where the user put the key or the credentials. It is safe to show.
	Source string
	// Key is "" for Google Cloud credentials.
	Key string

	vertex            bool
	project, location string
	credentialsFile   string // "" leaves the search to Google's library
	route             route
}

// ForText returns the Vertex AI account if that is the user's sign-in method, and
// otherwise the user's key.
func ForText(config *geminiconfig.Config) (Account, error) {
	if config.SignIn() == geminiconfig.WithVertex {
		return onVertex(config)
	}
	if a, found := WithKey(config.Env, KeyVariables...); found {
		return a, nil
	}
	return Account{}, fault.New(fault.Auth, "%w. %s; no restart is needed", ErrNoKey, KeyAdvice)
}

// ForImages is [ForText], except that a key which is meant for images comes first.
func ForImages(config *geminiconfig.Config) (Account, error) {
	if a, found := WithKey(config.Env, ImageKeyVariables...); found {
		return a, nil
	}
	if choice := cmp.Or(config.Env["GOOGLE_GENAI_USE_ENTERPRISE"], config.Env["GOOGLE_GENAI_USE_VERTEXAI"]); choice == "1" || strings.EqualFold(choice, "true") {
		return onVertex(config)
	}
	return ForText(config)
}

// WithKey returns the account of the first of the variables that holds a key.
func WithKey(env proc.Env, variables ...string) (a Account, found bool) {
	for _, name := range variables {
		// Gemini CLI and desktop bundles leave an unset variable as $NAME or ${name}.
		if key := strings.TrimSpace(env[name]); key != "" && !strings.HasPrefix(key, "$") {
			return Account{Source: name, Key: key, route: routeOf(env, "GOOGLE_GEMINI_BASE_URL")}, true
		}
	}
	return Account{}, false
}

// onVertex signs in with a key (express mode) or, with none, with a project's credentials.
func onVertex(config *geminiconfig.Config) (Account, error) {
	env := config.Env
	a, hasKey := WithKey(env, "GOOGLE_API_KEY")
	a.vertex, a.route = true, routeOf(env, "GOOGLE_VERTEX_BASE_URL")
	if hasKey {
		a.Source = "Vertex AI, with " + a.Source
		return a, nil
	}
	a.project, a.location = cmp.Or(env["GOOGLE_CLOUD_PROJECT"], env["GOOGLE_CLOUD_PROJECT_ID"]), cmp.Or(env["GOOGLE_CLOUD_LOCATION"], "global")
	if a.project == "" {
		return Account{}, fault.New(fault.Auth, "Vertex AI needs a key or a project. Put GOOGLE_API_KEY, or GOOGLE_CLOUD_PROJECT and GOOGLE_CLOUD_LOCATION, in ~/.gemini/.env")
	}
	a.credentialsFile = credentialsFile(env)
	a.Source = "Vertex AI, with " + cmp.Or(a.credentialsFile, "this machine's service account")
	return a, nil
}

// credentialsFile finds Application Default Credentials on disk. The library's own
// search would miss a variable that is set in ~/.gemini/.env.
func credentialsFile(env proc.Env) string {
	home := cmp.Or(env["HOME"], env["USERPROFILE"])
	if file := env["GOOGLE_APPLICATION_CREDENTIALS"]; file != "" {
		return workspace.ExpandHome(file, home)
	}
	config := filepath.Join(home, ".config")
	if runtime.GOOS == "windows" {
		config = env["APPDATA"]
	}
	file := filepath.Join(cmp.Or(env["CLOUDSDK_CONFIG"], filepath.Join(config, "gcloud")), "application_default_credentials.json")
	if _, err := os.Stat(file); err != nil {
		return ""
	}
	return file
}

// Quote makes another program's words safe to pass on: short, and with no key.
func (a Account) Quote(said string) string {
	const longest = 1000
	said = fault.Redact(strings.ReplaceAll(strings.TrimSpace(said), cmp.Or(a.Key, "[key]"), "[key]"))
	if len(said) > longest {
		return strings.ToValidUTF8(said[:longest], "") + "…"
	}
	return said
}
