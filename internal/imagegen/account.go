package imagegen

import (
	"cmp"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
)

var errNoKey = fault.New(fault.Auth, "images need an API key, and none was found. Neither a Google sign-in nor a key typed into Gemini CLI's own dialog serves. "+
	"Put GEMINI_API_KEY=<a key from https://aistudio.google.com/apikey> in ~/.gemini/.env; no restart is needed")

// The variables that may hold a key, in the extension's order of precedence.
var (
	imageKeyVariables   = []string{"NANOBANANA_API_KEY", "NANOBANANA_GEMINI_API_KEY", "NANOBANANA_GOOGLE_API_KEY"}
	generalKeyVariables = []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}
)

// account is who pays for a picture.
type account struct {
	source string // where the user put the key or the credentials
	key    string // "" with Google Cloud credentials
}

// findKey returns the first of the variables that holds a key.
func findKey(env proc.Env, variables ...string) (a account, found bool) {
	for _, name := range variables {
		// Gemini CLI and desktop bundles leave an unset variable as $NAME or ${name}.
		if key := strings.TrimSpace(env[name]); key != "" && !strings.HasPrefix(key, "$") {
			return account{source: name, key: key}, true
		}
	}
	return account{}, false
}

// quote makes another program's words safe to pass on: short, and with no key.
func (a account) quote(said string) string {
	const longest = 1000
	said = fault.Redact(strings.ReplaceAll(strings.TrimSpace(said), cmp.Or(a.key, "[key]"), "[key]"))
	if len(said) > longest {
		return strings.ToValidUTF8(said[:longest], "") + "…"
	}
	return said
}
