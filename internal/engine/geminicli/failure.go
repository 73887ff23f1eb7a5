package geminicli

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/engine/geminicli/acp"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
)

// explain turns an error from the CLI into a failure that says what to do next.
// Any other error, and nil, passes through.
func (l *launch) explain(err error, model string) error {
	if errors.Is(err, acp.ErrNotSignedIn) {
		return fault.New(fault.Auth, "Gemini CLI is set to sign in with Google, but is not signed in. With a Code Assist licence, run gemini in a terminal and sign in. "+
			"Free, Pro and Ultra logins no longer work. %s", l.keyAdvice())
	}
	if lost, ok := errors.AsType[*acp.LostError](err); ok {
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
	return l.classify(refusal.Code, cmp.Or(data.Details, refusal.Message), model)
}

func (l *launch) explainLoss(lost *acp.LostError) error {
	switch {
	case isRetiredLogin(lost.Log):
		return l.classify(0, lost.Log, "")
	case strings.Contains(lost.Log, "Unknown argument"):
		return fault.New(fault.NotInstalled, "this Gemini CLI does not know the flags that the bridge needs: %s or later is required. %s", OldestVersion, installAdvice)
	case lost.WorthRetrying:
		return fault.New(fault.Crashed, "%w during the run, and a new one will serve the next call. Continue with session_id, or ask again", lost)
	}
	return fault.New(fault.Crashed, "%w while starting: %q. Run gemini in a terminal to see more; it needs Node.js 20 or later", lost, fault.Shorten(l.scrub(lastWords(lost.Log))))
}

func isRetiredLogin(said string) bool {
	return fault.Mentions(said, "ineligibletier", "unsupported_client", "no longer supported for gemini code assist")
}

// classify reads the code, which is an HTTP status or one of JSON-RPC's, and the CLI's words.
func (l *launch) classify(code int, said, model string) error {
	const authRequired = -32000
	if code == authRequired {
		code = http.StatusUnauthorized
	}
	failure := account.FailureIn(max(code, 0), said)
	failure.Message = l.scrub(failure.Message)
	payer := account.Account{Source: string(l.config.SignIn()) + ", under /auth in gemini"}
	if l.config.SignIn() == geminiconfig.WithKey {
		payer = account.Account{Source: "GEMINI_API_KEY", Key: l.env["GEMINI_API_KEY"]}
	}
	switch {
	case isRetiredLogin(said):
		return fault.New(fault.Auth, "Google no longer serves Gemini CLI to free, Pro and Ultra logins. %s", l.keyAdvice())
	case fault.Mentions(said, "api key is missing"), l.config.SignIn() == geminiconfig.WithKey && payer.Key == "" && failure.Kind() == fault.Auth:
		return fault.New(fault.Auth, "Gemini CLI has no API key that Google accepts. %s. For Vertex AI or a Code Assist licence, run gemini in a terminal and choose it under /auth", account.KeyAdvice)
	case fault.Mentions(said, "invalid session identifier", "no previous sessions", "session not found"):
		return fault.New(fault.Unavailable, "Gemini CLI could not load this conversation's history: %q. Try again, or leave out session_id to start a new one", fault.Shorten(failure.Message))
	}
	return payer.Explain(failure, model, account.TextAdvice)
}

// keyAdvice is for a user whose saved login does not work.
func (l *launch) keyAdvice() string {
	const chooseKey = `start gemini-bridge with --engine api, or set security.auth.selectedType to "` + string(geminiconfig.WithKey) + `" in ~/.gemini/settings.json`
	if l.env["GEMINI_API_KEY"] != "" {
		return "GEMINI_API_KEY is set, but the saved sign-in method hides it: " + chooseKey
	}
	return account.KeyAdvice + ", and " + chooseKey
}

var stackFrame = regexp.MustCompile(`(?m)^\s+at .*$`)

// scrub makes the CLI's words safe to pass on: with no key, PATH or stack trace.
func (l *launch) scrub(said string) string {
	const shortestSecret = 4
	for name, value := range l.env {
		if len(value) >= shortestSecret && (name == "PATH" || fault.Mentions(name, "key", "token", "secret", "password", "http_proxy", "https_proxy")) {
			said = strings.ReplaceAll(said, value, "["+name+"]")
		}
	}
	return fault.Redact(stackFrame.ReplaceAllString(said, ""))
}

// lastWords picks the line of a log that most likely says why the program ended.
func lastWords(log string) string {
	lines := strings.Split(strings.TrimSpace(stackFrame.ReplaceAllString(log, "")), "\n")
	for _, line := range slices.Backward(lines) {
		if fault.Mentions(line, "error") {
			return line
		}
	}
	return lines[len(lines)-1]
}
