package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/testbed"
)

func TestWorksWithOnlyAKey(t *testing.T) {
	b := newBed(t)
	b.Env["PATH"] = b.Temp // no Node, no CLI and no git
	must(t, os.RemoveAll(b.path("~/.gemini")))
	b.write("a.txt", "old")
	br := b.start()
	r, _ := b.plays(br, "gemini_task", nil, search("old"), edit("a.txt", "old", "new"))
	equal(t, []string{string(r.Engine), b.read("a.txt")}, []string{"api", "new"})
	br.ok("gemini_apply", args{"job_id": r.JobID, "undo": true})
	equal(t, b.read("a.txt"), "old")
	b.API.Handle(groundedModel)
	equal(t, br.ok("gemini_search", args{"query": "Go"}).Sources, groundedSources)
	contains(t, b.doctor(true), "ok Engine: api", "ok Sign-in: gemini-api-key, from GEMINI_API_KEY")
	equal(t, len(b.Processes()), 1)
}

func TestEngineIsChosenByTheUsersSetUp(t *testing.T) {
	t.Parallel()
	withoutCLI := func(b *bed) { b.Env["PATH"] = "/usr/bin:/bin" }
	withHook := func(b *bed) {
		b.settings(`"hooks": {"BeforeAgent": [{"hooks": [{"type": "command", "command": "true"}]}]}`)
	}
	for name, c := range map[string]struct {
		prepare      func(*bed)
		want, reason string
	}{
		"a key":             {func(*bed) {}, "api", "found the account"},
		"Vertex AI":         {func(b *bed) { must(b.t, b.SignInToVertex()) }, "api", "found the account"},
		"a login and a key": {func(b *bed) { must(b.t, b.SignInToCodeAssist()); b.Env["GEMINI_API_KEY"] = testbed.Key }, "cli", "Google login"},
		"hooks":             {withHook, "cli", "hooks"},
		"hooks and no CLI":  {func(b *bed) { withHook(b); withoutCLI(b) }, "api", "not installed"},
		"system settings": {func(b *bed) {
			b.write("~/system.json", "{}")
			b.Env["GEMINI_CLI_SYSTEM_SETTINGS_PATH"] = b.path("~/system.json")
		}, "cli", "system-wide"},
		"a key for images": {func(b *bed) { b.Env["NANOBANANA_API_KEY"] = testbed.Key; delete(b.Env, "GEMINI_API_KEY") }, "cli", "own store"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t)
			c.prepare(b)
			contains(t, b.start().ok("gemini_status", nil).Text, `"engine":"`+c.want, c.reason)
		})
	}
}

func TestCallsAboutTheCLIUseIt(t *testing.T) {
	b := newBed(t)
	br := b.start("--max-access", "full")
	first := br.ok("gemini_prompt", args{"prompt": "x"})
	equal(t, first.Engine, engine.API)
	equal(t, br.ok("gemini_task", args{"prompt": "x", "access": "full", "session_id": first.SessionID}).Engine, engine.API)
	equal(t, br.ok("gemini_task", args{"prompt": "x", "access": "full"}).Engine, engine.CLI)
	contains(t, b.start("--toolsets", "wrappers").wrappedOK("gemini_prompt", args{"prompt": "x", "extra_args": "--debug"}).Stderr, "engine: cli")
}

func TestEngineNeverChangesWhoIsBilled(t *testing.T) {
	b := newBed(t)
	b.Env["PATH"] = "/usr/bin:/bin"
	must(t, b.ChooseSignIn("oauth-personal"))
	b.failsSafely(b.start(), fault.NotInstalled, "Google login", "--engine api")
	equal(t, len(b.API.Requests()), 0)
	b.start("--engine", "api").ok("gemini_prompt", args{"prompt": "hi"})

	b.Env["NANOBANANA_API_KEY"] = testbed.Key
	delete(b.Env, "GEMINI_API_KEY")
	b.failsSafely(b.start("--engine", "api"), fault.Auth, "no API key")
}

// playsATaskAndAFollowUp returns the task's result.
func (b *bed) playsATaskAndAFollowUp() result {
	b.t.Helper()
	b.write("a.txt", "old")
	r, _ := b.plays(b.start(), "gemini_task", nil, read("a.txt"), edit("a.txt", "old", "new"))
	equal(b.t, b.read("a.txt"), "new")
	equal(b.t, r.Usage.Input, usageOf(b.API.Requests()).Input)
	b.API.Script(fakeapi.Say("cut").Ending("MAX_TOKENS"))
	b.start().fails("gemini_prompt", args{"prompt": "and?", "session_id": r.SessionID}, fault.TooLarge)
	contains(b.t, string(b.lastRequest().Body), "Edited a.txt")
	equal(b.t, b.lastRequest().Header.Get("Authorization"), "Bearer "+fakeapi.AccessToken)
	return r
}

func TestVertexAI(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		must(t, b.SignInToVertex())
		b.playsATaskAndAFollowUp()
		contains(t, b.lastRequest().Path, "/projects/stand-in/locations/global/publishers/google/models/")
	})
}

func TestVertexAIWithTheMachinesServiceAccount(t *testing.T) {
	b := newBedOn(t, engine.API)
	must(t, b.SignInToVertex())
	metadata := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/service-accounts/default/token") {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, `{"access_token": "`+fakeapi.AccessToken+`", "token_type": "Bearer", "expires_in": 3600}`)
	}))
	defer metadata.Close()
	delete(b.Env, "GOOGLE_APPLICATION_CREDENTIALS")
	b.Env["GCE_METADATA_HOST"] = metadata.Listener.Addr().String()
	b.playsATaskAndAFollowUp()
}

func TestCodeAssist(t *testing.T) {
	b := newBed(t)
	must(t, b.SignInToCodeAssist())
	r := b.playsATaskAndAFollowUp()
	equal(t, r.Engine, engine.CLI)
	equal(t, b.lastRequest().CodeAssist, true)
	equal(t, r.Usage.USD, 0) // The licence pays.

	br := b.start()
	b.API.Handle(groundedModel)
	equal(t, br.ok("gemini_search", args{"query": "Go"}).Sources, groundedSources)
	b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
		if r.IsSearch() {
			return fakeapi.Fail(404, "NOT_FOUND", "Requested entity was not found.")
		}
		return groundedModel(r)
	})
	equal(t, len(b.requestsDuring(func() { br.fails("gemini_search", args{"query": "Go"}, fault.Model) })) <= 15, true)
}

func TestDefaultModel(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		asks := func(arguments args, flags ...string) string {
			br := b.start(flags...)
			defer br.Close()
			requests := b.requestsDuring(func() { br.ok("gemini_prompt", joinArgs(args{"prompt": "x"}, arguments)) })
			equal(t, len(requests), 1)
			return requests[0].Model
		}
		b.settings(`"model": {"name": "from-settings"}`)
		equal(t, asks(nil), "from-settings")
		b.write("~/.gemini/.env", "GEMINI_MODEL=from-variable")
		equal(t, asks(nil), "from-variable")
		equal(t, asks(nil, "--model", "from-flag"), "from-flag")
		equal(t, asks(args{"model": "from-call"}, "--model", "from-flag"), "from-call")
	})
}

func TestModelsTable(t *testing.T) {
	b := newBedOn(t, engine.API)
	b.start().ok("gemini_prompt", args{"prompt": "x", "model": "pro"})
	equal(t, b.lastRequest().Model, "gemini-4-argon")

	b.start("--model", "auto-gemini-3").ok("gemini_prompt", args{"prompt": "x"})
	contains(t, b.lastRequest().Model, "flash")

	const file = "~/.config/gemini-bridge/config.toml"
	b.write(file, "[models.\"gemini-9.5\"]\naliases = ['pro']\ninput = 1_000_000\noutput = 2e6\n")
	r := b.start().ok("gemini_prompt", args{"prompt": "x", "model": "pro"})
	equal(t, b.lastRequest().Model, "gemini-9.5")
	equal(t, r.Usage.USD, float64(r.Usage.Input+2*(r.Usage.Output+r.Usage.Thinking)))

	b.write(file, "\n[models.gemini-9.5]\ninput = 1\n")
	contains(t, b.doctor(false), "config.toml:2", "needs quotes")
}

func TestEffort(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		br := b.start()
		level := func(arguments args) (session, level string) {
			session = br.ok("gemini_prompt", joinArgs(args{"prompt": "x"}, arguments)).SessionID
			var config struct {
				ThinkingConfig struct{ ThinkingLevel string }
			}
			must(t, json.Unmarshal(b.lastRequest().GenerationConfig, &config))
			return session, config.ThinkingConfig.ThinkingLevel
		}
		session, first := level(args{"effort": "low"})
		_, kept := level(args{"session_id": session})
		_, changed := level(args{"session_id": session, "effort": "Medium"})
		equal(t, []string{first, kept, changed}, []string{"LOW", "LOW", "MEDIUM"})
		equal(t, b.timesSent("echo: x"), []int{2})
	})
}

func TestDebugShowsTrafficWithoutKeysOrContent(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("a.txt", "private content")
		b.API.Script(read("a.txt"), fakeapi.Say("private answer"))
		stdout, stderr, _ := b.run("", "call", "gemini_prompt", "prompt=private prompt", "--debug")
		contains(t, stdout, "private answer")
		contains(t, stderr, map[engine.Name]string{engine.API: "streamGenerateContent", engine.CLI: "session/prompt"}[b.engine], "tool=read")
		lacks(t, stderr, "private", testbed.Key)

		_, stderr, _ = b.run("", "call", "gemini_prompt", "prompt=private prompt")
		equal(t, stderr, "")
	})
}
