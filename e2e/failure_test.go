package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/engine/geminicli"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/testbed"
)

// failsSafely checks that a prompt fails as it should, and that the message holds nothing that it should not.
func (b *bed) failsSafely(br *bridge, kind fault.Kind, phrases ...string) {
	b.t.Helper()
	r := br.fails("gemini_prompt", args{"prompt": "hi", "model": "flash"}, kind, phrases...)
	lacks(b.t, r.Text, testbed.Key, b.Env["PATH"], "    at ", "file://")
}

func TestAPIFailures(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		br := b.start()
		stack := map[engine.Name]string{engine.CLI: "\n    at handler (file:///x.js:1:1)"}[b.engine]
		b.API.Script(fakeapi.Fail(400, "INVALID_ARGUMENT", "API key not valid: "+testbed.Key+stack))
		b.failsSafely(br, fault.Auth, "rejected the API key", "~/.gemini/.env")
		b.API.Script(fakeapi.DailyQuota())
		b.failsSafely(br, fault.Quota, "quota", "another model")
		if b.engine == engine.API { // The CLI does not pass on which quota it was.
			b.failsSafely(br, fault.Quota, "resets at midnight")
			b.API.Script(fakeapi.NoQuota())
			b.failsSafely(br, fault.Quota, "no quota at all", "billing")
		}
		b.API.Script(fakeapi.Fail(404, "NOT_FOUND", "models/gemini-0 is not found for API version v1beta"))
		b.failsSafely(br, fault.Model, "gemini_status")

		b.API.Handle(fakeapi.Echo)
		br.ok("gemini_prompt", args{"prompt": "still works"})
		must(t, br.Close())
		left, err := os.ReadDir(b.Temp)
		must(t, err)
		equal(t, len(left), 0) // The CLI writes a failed prompt to its TMPDIR.
	})
}

func TestNoKey(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		delete(b.Env, "GEMINI_API_KEY")
		b.write(".env", "GEMINI_API_KEY=the-repositorys-key")
		br := b.start()
		b.failsSafely(br, fault.Auth, "no API key", "~/.gemini/.env")
		contains(t, br.ok("gemini_status", nil).Text, "no API key")

		// The advice works, with no restart.
		b.write("~/.gemini/.env", "\uFEFF# my key\r\nexport GEMINI_API_KEY=\"the-users-key\"\r\n")
		br.ok("gemini_prompt", args{"prompt": "hi"})
		equal(t, b.lastRequest().Key, "the-users-key")
	})
}

func TestGoogleLoginChosenButAbsent(t *testing.T) {
	b := newBed(t)
	must(t, b.ChooseSignIn("oauth-personal"))
	b.failsSafely(b.start(), fault.Auth, "not signed in", "GEMINI_API_KEY is set, but", "security.auth.selectedType")
	eventually(t, "the waiting CLI to go", func() bool { return len(b.Workers()) == 0 })
}

func TestRetiredLogin(t *testing.T) {
	b := newBed(t)
	google := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path == "/token" {
			_, _ = io.WriteString(w, `{"access_token": "stand-in", "expires_in": 3600}`)
			return
		}
		_, _ = io.WriteString(w, `{"ineligibleTiers": [{"reasonCode": "UNSUPPORTED_CLIENT", "tierId": "free-tier",
			"reasonMessage": "This client is no longer supported for Gemini Code Assist for individuals."}]}`)
	}))
	defer google.Close()
	must(t, b.ChooseSignIn("oauth-personal"))
	b.write("~/.gemini/oauth_creds.json", testbed.Credentials(google.URL))
	b.Env["CODE_ASSIST_ENDPOINT"] = google.URL

	b.failsSafely(b.start(), fault.Auth, "no longer serves", "the saved sign-in method hides it", "--engine api", `"gemini-api-key"`)
	delete(b.Env, "GEMINI_API_KEY")
	b.failsSafely(b.start(), fault.Auth, "no longer serves", "Put GEMINI_API_KEY=", `"gemini-api-key"`)
}

func TestCLIMissingOrTooOld(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	b.failsSafely(b.start("--gemini", b.path("nowhere")), fault.NotInstalled, "--gemini")

	b.write("~/old/package.json", `{"name": "@google/gemini-cli", "version": "0.9.0", "bin": {"gemini": "dist/index.js"}}`)
	b.write("~/old/dist/index.js", "")
	b.failsSafely(b.start("--gemini", b.path("~/old/dist/index.js")), fault.NotInstalled, "0.9.0 is too old", geminicli.OldestVersion, "npm install")
}

func TestBrokenSettingsAreNamed(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		br := b.start()
		b.write("~/.gemini/.env", "this is not a variable "+testbed.Key+"!\n")
		b.failsSafely(br, fault.Invalid, ".gemini/.env")
		b.write("~/.gemini/.env", "")
		b.write("~/.gemini/settings.json", "{\n  \"a\": "+testbed.Key+"\n}")
		b.failsSafely(br, fault.Invalid, "settings.json", "line 2")
		b.write("~/.gemini/settings.json", "\uFEFF"+testbed.Settings) // which only the CLI rejects
		contains(t, br.call("gemini_prompt", args{"prompt": "hi"}).Text, map[engine.Name]string{engine.API: "echo: hi", engine.CLI: "settings.json"}[b.engine])
	})
}
