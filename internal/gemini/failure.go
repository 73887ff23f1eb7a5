package gemini

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"

	"gemini-bridge/internal/fault"
)

var errNotSignedIn = errors.New("not signed in")

// explain turns an error from the CLI into a failure that says what to do next.
// Any other error, and nil, passes through.
func (l *launch) explain(err error) error {
	if errors.Is(err, errNotSignedIn) {
		return fault.New(fault.Auth, "Gemini CLI is set to sign in with Google, but is not signed in. With a Code Assist licence, run gemini in a terminal and sign in. "+
			"Free, Pro and Ultra logins no longer work. %s", l.keyAdvice())
	}
	if lost, ok := errors.AsType[*lostError](err); ok {
		return l.explainLoss(lost)
	}
	refusal, ok := errors.AsType[*acp.RequestError](err)
	if !ok {
		return err
	}
	var data struct {
		Details string `json:"details"`
	}
	_ = json.Unmarshal(refusal.Data, &data) // Most errors have no details.
	return l.classify(refusal.Code, cmp.Or(data.Details, refusal.Message))
}

func (l *launch) explainLoss(lost *lostError) error {
	switch {
	case isRetiredLogin(lost.log):
		return l.classify(0, lost.log)
	case strings.Contains(lost.log, "Unknown argument"):
		return fault.New(fault.NotInstalled, "this Gemini CLI does not know the flags that the bridge needs: %s or later is required. %s", OldestVersion, installAdvice)
	case lost.worthRetrying:
		return fault.New(fault.Crashed, "%w during the run, and a new one will serve the next call. Continue with session_id, or ask again", lost)
	}
	return fault.New(fault.Crashed, "%w while starting: %q. Run gemini in a terminal to see more; it needs Node.js 20 or later", lost, l.quote(lastWords(lost.log)))
}

func isRetiredLogin(said string) bool {
	return containsAny(said, "ineligibletier", "unsupported_client", "no longer supported for gemini code assist")
}

// classify reads the code, which is an HTTP status or one of JSON-RPC's, and the CLI's words.
func (l *launch) classify(code int, said string) error {
	const authRequired = -32000
	quote := l.quote(said)
	switch {
	case isRetiredLogin(said):
		return fault.New(fault.Auth, "Google no longer serves Gemini CLI to free, Pro and Ultra logins. %s", l.keyAdvice())
	case containsAny(said, "api key is missing"), l.lacksKey() && (code == authRequired || code == 401 || code == 403):
		return fault.New(fault.Auth, "Gemini CLI has no API key. %s. For Vertex AI or a Code Assist licence, run gemini in a terminal and choose it under /auth", l.keyAdvice())
	case containsAny(said, "api key not valid", "api_key_invalid", "api key expired"):
		return fault.New(fault.Auth, "Google rejected the API key: %q. Put a valid GEMINI_API_KEY in ~/.gemini/.env; one in the client's environment overrides it", quote)
	case code == authRequired, code == 401, code == 403:
		return fault.New(fault.Auth, "Google refused the sign-in (%s): %q. Run gemini in a terminal and check it under /auth", l.user.signIn(), quote)
	case code == 429, containsAny(said, "quota", "resource_exhausted"):
		return fault.New(fault.Quota, "the Gemini quota is used up: %q. Wait for it to reset, try another model such as flash, or raise it at https://aistudio.google.com", quote)
	case containsAny(said, "invalid session identifier", "no previous sessions", "session not found"):
		return fault.New(fault.Invalid, "Gemini CLI no longer has this conversation's history. Leave out session_id to start a new one")
	case code == 404, containsAny(said, "not found") && containsAny(said, "model", "entity"):
		return fault.New(fault.Model, "Gemini does not offer that model: %q. Use auto, pro, flash, flash-lite or a name that gemini_status lists", quote)
	case code == 413, containsAny(said, "exceeds the maximum number of tokens", "payload size exceeds"):
		return fault.New(fault.TooLarge, "the request is too large for the model: %q. Attach less, or start a new conversation", quote)
	case code == 400:
		return fault.New(fault.Invalid, "Google rejected the request: %q. Check the attachments and the model", quote)
	}
	return fault.New(fault.Unavailable, "Gemini could not answer: %q. Check the network, and try again or with another model", quote)
}

func (l *launch) lacksKey() bool {
	return l.user.signIn() == signInWithKey && l.user.env["GEMINI_API_KEY"] == ""
}

func (l *launch) keyAdvice() string {
	const chooseKey = `set security.auth.selectedType to "` + signInWithKey + `" in ~/.gemini/settings.json`
	const addKey = "Put GEMINI_API_KEY=<a key from https://aistudio.google.com/apikey> in ~/.gemini/.env"
	switch {
	case l.user.signIn() == signInWithKey:
		return addKey
	case l.user.env["GEMINI_API_KEY"] != "":
		return "GEMINI_API_KEY is set, but the saved sign-in method hides it: " + chooseKey
	}
	return addKey + ", and " + chooseKey
}

var stackFrame = regexp.MustCompile(`(?m)^\s+at .*$`)

// quote makes the CLI's words safe to pass on: short, and with no key, PATH or stack trace.
func (l *launch) quote(said string) string {
	// An error from the API comes as its JSON body, at times inside another.
	for {
		var body struct {
			Error struct {
				Message string `json:"message"`
			} `json:"error"`
		}
		if json.Unmarshal([]byte(said), &body) != nil || body.Error.Message == "" {
			break
		}
		said = body.Error.Message
	}
	const shortestSecret = 4
	for name, value := range l.command.Env {
		if len(value) >= shortestSecret && (name == "PATH" || containsAny(name, "key", "token", "secret", "password", "proxy")) {
			said = strings.ReplaceAll(said, value, "["+name+"]")
		}
	}
	return shorten(fault.Redact(stackFrame.ReplaceAllString(said, "")))
}

// lastWords picks the line of a log that most likely says why the program ended.
func lastWords(log string) string {
	lines := strings.Split(strings.TrimSpace(stackFrame.ReplaceAllString(log, "")), "\n")
	for _, line := range slices.Backward(lines) {
		if containsAny(line, "error") {
			return line
		}
	}
	return lines[len(lines)-1]
}

// containsAny ignores letter case in text. The phrases are lower case.
func containsAny(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
