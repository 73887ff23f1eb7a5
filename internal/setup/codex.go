package setup

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// Codex ends a call after tool_timeout_sec, and progress does not extend that.
// The bridge must hand back a job id a margin sooner.
const (
	codexWait   = 9 * time.Minute
	codexMargin = time.Minute
)

// codexVariables are what Gemini needs of the user's environment. Codex passes
// a server little more than HOME and PATH, unless env_vars names the rest.
var codexVariables = []string{
	"GEMINI_API_KEY", "GOOGLE_API_KEY", "NANOBANANA_API_KEY", "NANOBANANA_GEMINI_API_KEY", "NANOBANANA_GOOGLE_API_KEY",
	"GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_ENTERPRISE", "GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG",
	"GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT_ID", "GOOGLE_CLOUD_LOCATION",
	"GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "GEMINI_MODEL", "GEMINI_SANDBOX", "GEMINI_CLI_HOME",
	"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE",
	"XDG_CONFIG_HOME", "XDG_STATE_HOME",
}

func adaptToCodex(e *Entry) {
	e.Forwarded = slices.Clone(e.Forwarded)
	for _, name := range codexVariables {
		if !slices.Contains(e.Forwarded, name) {
			e.Forwarded = append(e.Forwarded, name)
		}
	}
	if len(e.Flag("wait")) == 0 {
		e.Args = append(e.Args, "--wait="+codexWait.String())
	}
	e.ToolTimeout = max(e.ToolTimeout, math.Ceil(max(e.wait(), codexWait).Seconds()+codexMargin.Seconds()))
}

// wait returns the entry's --wait, or 0.
func (e Entry) wait() (wait time.Duration) {
	for _, value := range e.Flag("wait") {
		wait, _ = time.ParseDuration(value) // The bridge refuses a wrong one when it starts.
	}
	return wait
}

// outwaitsCodex reports whether Codex would give up on a call before it has a job id.
func (e Entry) outwaitsCodex() bool {
	const defaultTimeout = 300
	return e.wait().Seconds() >= cmp.Or(e.ToolTimeout, defaultTimeout)
}
