package testbed

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/proc"
)

// ChooseSignIn saves a sign-in method in the user's Gemini settings, and drops any other setting.
func (b *Bed) ChooseSignIn(method geminiconfig.SignIn) error {
	return WriteFile(filepath.Join(b.Home, ".gemini", "settings.json"), strings.Replace(Settings, string(geminiconfig.WithKey), string(method), 1))
}

// Credentials returns Google credentials of a kind that names its own token
// endpoint, so that nothing leaves loopback.
func Credentials(serverURL string) string {
	return fmt.Sprintf(`{"type": "external_account_authorized_user", "token_url": "%s/token", "client_id": "x", "client_secret": "x", "refresh_token": "x"}`, serverURL)
}

// SignInToCodeAssist gives the user a Google login with a Code Assist licence, in place of the key.
func (b *Bed) SignInToCodeAssist() error {
	delete(b.Env, "GEMINI_API_KEY")
	delete(b.Env, "GOOGLE_GEMINI_BASE_URL")
	b.Env["CODE_ASSIST_ENDPOINT"] = b.API.URL
	return errors.Join(b.ChooseSignIn("oauth-personal"), WriteFile(filepath.Join(b.Home, ".gemini", "oauth_creds.json"), Credentials(b.API.URL)))
}

// SignInToVertex gives the user Application Default Credentials for Vertex AI, in place of the key.
func (b *Bed) SignInToVertex() error {
	delete(b.Env, "GEMINI_API_KEY")
	delete(b.Env, "GOOGLE_GEMINI_BASE_URL")
	file := filepath.Join(b.Home, "cloud.json")
	b.Env = b.Env.With(proc.Env{
		"GOOGLE_VERTEX_BASE_URL": b.API.URL, "GOOGLE_APPLICATION_CREDENTIALS": file, "GOOGLE_CLOUD_PROJECT": "stand-in", "GOOGLE_CLOUD_LOCATION": "global",
	})
	return errors.Join(b.ChooseSignIn(geminiconfig.WithVertex), WriteFile(file, Credentials(b.API.URL)))
}
