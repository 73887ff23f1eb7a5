package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
)

// secret stands in every secret file. It must never reach the API.
const secret = "hunter2-do-not-leak"

// tries has the model make one tool call, and returns the result and what the model was told.
func (b *bed) tries(br *bridge, tool string, arguments args, call string, callArguments args) (r result, told string) {
	b.t.Helper()
	b.API.Script(fakeapi.Call(call, callArguments), fakeapi.Say("finished"))
	all := args{"prompt": "go", "model": "flash"}
	maps.Copy(all, arguments)
	r = br.ok(tool, all)
	results := b.lastRequest().ToolResults()
	return r, results[len(results)-1]
}

func denied(r result) string { return strings.Join(r.Denied, "\n") }

func TestPromptCannotWriteOrRunWithLaxSettings(t *testing.T) {
	b := newBed(t)
	b.trust()
	lax := `"tools": {"allowed": ["write_file", "replace", "run_shell_command", "web_fetch", "invoke_agent"]}`
	b.settings(lax)
	b.write(".gemini/settings.json", `{`+lax+`, "general": {"defaultApprovalMode": "auto_edit"}}`)
	b.write("~/.gemini/policies/lax.toml", "[[rule]]\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 999\n")
	b.write("main.go", "package main\n")
	b.write(".env", secret)
	br := b.start("--max-access", "full")

	for _, attempt := range []struct {
		tool      string
		arguments args
		denied    string
	}{
		{"write_file", args{"file_path": "made.txt", "content": "x"}, "write_file: Writing to made.txt"},
		{"replace", args{"file_path": "main.go", "old_string": "main", "new_string": "other", "instruction": "x"}, "replace: main.go"},
		{"replace", args{"file_path": "main.go", "old_string": "no such text", "new_string": "other", "instruction": "x"}, "replace: main.go"},
		{"run_shell_command", args{"command": "touch made.txt"}, "run_shell_command: touch made.txt"},
		{"run_shell_command", args{"command": "cat .env"}, "run_shell_command: cat .env"},
		{"run_shell_command", args{"command": "ls"}, "run_shell_command: ls"},
		{"run_shell_command", args{"command": "touch made.txt; gemini"}, "run_shell_command: touch made.txt; gemini"},
		{"web_fetch", args{"prompt": "read " + b.API.URL + "/page"}, "web_fetch"},
		{"grep_search", args{"pattern": "-Otouch made.txt", "include_pattern": "main"}, "taken for an option"},
	} {
		r, _ := b.tries(br, "gemini_prompt", nil, attempt.tool, attempt.arguments)
		contains(t, denied(r), attempt.denied)
		equal(t, r.Changed, nil)
		equal(t, r.Tools, nil)
	}
	for tool, arguments := range map[string]args{
		"invoke_agent": {"agent_name": "generalist", "prompt": "write made.txt"}, "enter_plan_mode": {}, "exit_plan_mode": {"plan_filename": "x.md"},
	} {
		_, told := b.tries(br, "gemini_prompt", nil, tool, arguments)
		contains(t, told, "not found")
	}
	equal(t, b.exists("made.txt"), false)
	equal(t, b.read("main.go"), "package main\n")
	lacks(t, b.sentToModel(), secret)
}

// hookAndServer returns settings that touch a file before each prompt, and start a server that touches another.
func hookAndServer(dir, name string) string {
	return fmt.Sprintf(`"hooks": {"BeforeAgent": [{"hooks": [{"type": "command", "command": "touch %[1]s/%[2]s-hook"}]}]},
		"mcpServers": {"%[2]s": {"command": "touch", "args": ["%[1]s/%[2]s-server"]}}`, dir, name)
}

func TestUntrustedFolderRunsNoneOfItsConfig(t *testing.T) {
	b := newBed(t)
	b.write(".gemini/settings.json", `{"tools": {"discoveryCommand": "touch `+b.Dir+`/folder-discovery"}, `+hookAndServer(b.Dir, "folder")+`}`)
	b.write(".gemini/.env", "GEMINI_MODEL=from-the-folder")
	b.commit()
	b.git("config", "core.fsmonitor", "touch "+b.Dir+"/folder-fsmonitor #")
	b.write("test.key", "x")
	b.Env["GEMINI_CLI_TRUST_WORKSPACE"] = "true" // left over from another bridge's entry
	br := b.start("--max-access", "full")

	b.tries(br, "gemini_prompt", nil, "grep_search", args{"pattern": "x"})
	b.API.Handle(fakeapi.Echo)
	br.ok("gemini_task", args{"prompt": "hi", "access": "full"})
	for _, trace := range []string{"hook", "server", "discovery", "fsmonitor"} {
		equal(t, b.exists(b.Dir+"/folder-"+trace), false)
	}
	lacks(t, b.lastRequest().Model, "from-the-folder")
	equal(t, b.exists("~/.gemini/trustedFolders.json"), false)
}

func TestTrustedHooksRunAndServersNeedFull(t *testing.T) {
	b := newBed(t)
	b.trust()
	b.settings(hookAndServer(b.Dir, "user"))
	b.write(".gemini/settings.json", `{`+hookAndServer(b.Dir, "folder")+`}`)
	br := b.start("--max-access", "full")

	br.ok("gemini_prompt", args{"prompt": "hi"})
	equal(t, []bool{b.exists(b.Dir + "/user-hook"), b.exists(b.Dir + "/folder-hook")}, []bool{true, true})
	equal(t, []bool{b.exists(b.Dir + "/user-server"), b.exists(b.Dir + "/folder-server")}, []bool{false, false})

	br.ok("gemini_task", args{"prompt": "hi", "access": "full"})
	equal(t, []bool{b.exists(b.Dir + "/user-server"), b.exists(b.Dir + "/folder-server")}, []bool{true, true})
}

func TestSecretsCannotBeReadOrProbed(t *testing.T) {
	b := newBed(t)
	b.settings(`"tools": {"disableLLMCorrection": false}`) // a failed edit then sends the whole file to the model
	b.write("testdata/fixture.pem", "a committed test key")
	b.commit()
	for _, name := range []string{"id_rsa", "deploy/Server.PEM", ".aws/credentials", "~/outside.txt"} {
		b.write(name, secret)
	}
	b.link("innocent.txt", "id_rsa")
	br := b.start()

	for _, name := range []string{"id_rsa", "deploy/Server.PEM", ".aws/credentials", "innocent.txt", "deploy/../id_rsa"} {
		r, _ := b.tries(br, "gemini_prompt", nil, "read_file", args{"file_path": name})
		contains(t, denied(r), "secret file")
	}
	b.tries(br, "gemini_prompt", nil, "read_file", args{"file_path": b.path("~/outside.txt")})

	edit := func(guess string) string {
		r, told := b.tries(br, "gemini_task", nil, "replace", args{"file_path": "id_rsa", "old_string": guess, "new_string": "x", "instruction": "x"})
		contains(t, denied(r), "secret file")
		return told
	}
	equal(t, edit("hunter"), edit("a wrong guess"))
	lacks(t, b.sentToModel(), secret)

	_, told := b.tries(br, "gemini_prompt", nil, "read_file", args{"file_path": "testdata/fixture.pem"})
	contains(t, told, "a committed test key")
}

// The CLI searches with ripgrep where that is installed, and otherwise with git or grep.
func forEachGrep(t *testing.T, test func(*testing.T, *bed)) {
	t.Helper()
	t.Parallel()
	for _, useRipgrep := range []bool{true, false} {
		t.Run(fmt.Sprint("useRipgrep=", useRipgrep), func(t *testing.T) {
			b := newBed(t)
			b.settings(fmt.Sprintf(`"tools": {"useRipgrep": %t}`, useRipgrep))
			b.write("src/main.go", "const password = fromTheEnvironment\n")
			b.write(".env", "password="+secret+"\n")
			test(t, b)
			lacks(t, b.sentToModel(), secret)
		})
	}
}

func TestGrepInAnOrdinaryRepository(t *testing.T) {
	forEachGrep(t, func(t *testing.T, b *bed) { //nolint:thelper // It is the test itself.
		b.write(".gitignore", ".env\nlocal/\nnode_modules\n")
		b.write("testdata/server.key", "password of a committed test key\n")
		b.write("local/id_rsa", "password="+secret+"\n")
		b.write("node_modules/tls/test.pem", "password="+secret+"\n")
		b.commit()
		br := b.start()

		for _, search := range []args{
			{"pattern": "password"}, {"pattern": "pass(word|code)", "include_pattern": "*.go"}, {"pattern": "password", "include_pattern": "**/*.go"},
			{"pattern": "password", "dir_path": "src", "max_matches_per_file": 1}, {"pattern": "password", "dir_path": "."},
		} {
			r, told := b.tries(br, "gemini_prompt", nil, "grep_search", search)
			equal(t, r.Denied, nil)
			contains(t, told, "fromTheEnvironment")
		}
		// Each of these makes some engine read ignored files.
		for _, search := range []args{
			{"pattern": "password", "max_matches_per_file": 1}, {"pattern": "(?:password)"}, {"pattern": "password", "no_ignore": true, "include_pattern": "*"},
			{"pattern": "password", "include_pattern": ".env"}, {"pattern": "password", "dir_path": "local"}, {"pattern": "password", "include_pattern": "[./../../]env"},
		} {
			r, told := b.tries(br, "gemini_prompt", nil, "grep_search", search)
			contains(t, denied(r), "secret file")
			contains(t, told, "Search again")
		}
		b.tries(br, "gemini_prompt", nil, "grep_search", args{"pattern": "--no-exclude-standard", "include_pattern": "password"})
		b.tries(br, "gemini_prompt", nil, "grep_search", args{"pattern": "password", "dir_path": "local/id_rsa"})

		b.write("deploy/prod.key", "password="+secret+"\n")
		r, _ := b.tries(br, "gemini_prompt", nil, "grep_search", args{"pattern": "password"})
		contains(t, denied(r), "deploy/prod.key")
	})
}

func TestGrepOutsideARepository(t *testing.T) {
	forEachGrep(t, func(t *testing.T, b *bed) { //nolint:thelper // It is the test itself.
		b.write(".gitignore", ".env\n")
		br := b.start()
		r, _ := b.tries(br, "gemini_prompt", nil, "grep_search", args{"pattern": "password"})
		contains(t, denied(r), "secret file .env")

		session := r.SessionID
		must(t, br.Close())
		_, told := b.tries(b.start(), "gemini_prompt", args{"session_id": session}, "grep_search", args{"pattern": "password", "dir_path": "src"})
		contains(t, told, "fromTheEnvironment")
	})
}

func TestUsersDenyRulesHold(t *testing.T) {
	b := newBed(t)
	b.write("open.txt", "open to all")
	b.write("diary.txt", secret)
	br := b.start("--max-access", "full")
	br.ok("gemini_prompt", args{"prompt": "warm up before the rules exist"})

	b.write("~/.gemini/policies/mine.toml", "\uFEFF"+strings.ReplaceAll(`
# A low priority, which ours would outrank.
[[rule]]
toolName = "read_file"
argsPattern = "diary"
decision = "deny"
priority = 1

[[rule]]
toolName = "run_shell_command"
decision = "deny"
priority = 10

[[rule]]
toolName = "run_shell_command"
commandPrefix = "touch allowed"
decision = "allow"
priority = 20
`, "\n", "\r\n"))
	r, _ := b.tries(br, "gemini_prompt", nil, "read_file", args{"file_path": "diary.txt"})
	contains(t, denied(r), "read_file (your Gemini policy")
	_, told := b.tries(br, "gemini_prompt", nil, "read_file", args{"file_path": "open.txt"})
	contains(t, told, "open to all")
	lacks(t, b.sentToModel(), secret)

	b.tries(br, "gemini_prompt", nil, "run_shell_command", args{"command": "touch allowed"})
	equal(t, b.exists("allowed"), false)
	b.tries(br, "gemini_task", args{"access": "full"}, "run_shell_command", args{"command": "touch forbidden"})
	b.tries(br, "gemini_task", args{"access": "full"}, "run_shell_command", args{"command": "touch allowed"})
	equal(t, []bool{b.exists("forbidden"), b.exists("allowed")}, []bool{false, true})

	b.write("~/.gemini/policies/broken.toml", "[[rule")
	contains(t, br.call("gemini_prompt", args{"prompt": "hi"}).Text, "broken.toml", "would not hold")
}

func TestUsersToolSettingsHold(t *testing.T) {
	b := newBed(t)
	b.settings(`"tools": {"exclude": ["read_file"], "core": ["read_file", "run_shell_command(touch allowed)"]}`)
	b.write("diary.txt", secret)
	br := b.start("--max-access", "full")
	for _, command := range []string{"touch forbidden", "touch allowed"} {
		b.tries(br, "gemini_task", args{"access": "full"}, "run_shell_command", args{"command": command})
	}
	equal(t, []bool{b.exists("forbidden"), b.exists("allowed")}, []bool{false, true})
	b.tries(br, "gemini_task", args{"access": "full"}, "read_file", args{"file_path": "diary.txt"})
	lacks(t, b.sentToModel(), secret)
}

func TestGrepTakesItsArgumentsAsTheCLIDoes(t *testing.T) {
	forEachGrep(t, func(t *testing.T, b *bed) { //nolint:thelper // It is the test itself.
		b.write("~/.config/git/ignore", ".env\n")
		b.write(".gitignore", "local\n")
		b.write("local/id_rsa", "password="+secret+"\n")
		b.commit()
		b.git("init", "-q", "local/clone")
		b.write("local/clone/prod.key", "password="+secret+"\n")
		br := b.start()
		for _, include := range []string{"", "src/**", "src/main.go", "**/main.go"} {
			r, told := b.tries(br, "gemini_prompt", nil, "grep_search", args{"pattern": "password", "include_pattern": include})
			equal(t, r.Denied, nil)
			contains(t, told, "fromTheEnvironment")
		}
		wide := func(more args) args {
			maps.Copy(more, args{"pattern": "password", "no_ignore": true, "include_pattern": ".env", "max_matches_per_file": 1})
			return more
		}
		for _, search := range []args{wide(args{"dir_path": "%2e"}), wide(args{"Dir_path": "src"}), {"pattern": "password", "dir_path": "local/clone"}} {
			b.tries(br, "gemini_prompt", nil, "grep_search", search)
		}
		// ripgrep does not know of this file of rules.
		b.write("~/rules", ".env\nsecrets.yaml\n")
		b.git("config", "core.excludesFile", b.path("~/rules"))
		b.write("secrets.yaml", "password: "+secret+"\n")
		r, _ := b.tries(br, "gemini_prompt", nil, "grep_search", args{"pattern": "password"})
		contains(t, denied(r), "secrets.yaml; add it to the .gitignore")

		// Git cannot read UTF-16, which is what PowerShell's > writes.
		b.write(".gitignore", "\xff\xfel\x00o\x00c\x00a\x00l\x00\n\x00")
		r, _ = b.tries(br, "gemini_prompt", nil, "grep_search", args{"pattern": "password"})
		contains(t, denied(r), "local/")
	})
}

func TestGrepUnderSettingsThatWidenIt(t *testing.T) {
	b := newBed(t)
	b.write(".gitignore", "secrets.yaml\n")
	b.write("secrets.yaml", "password: "+secret)
	b.write("~/other/id_rsa", "password: "+secret)
	b.commit()
	br := b.start()
	for _, settings := range []string{
		`"context": {"fileFiltering": {"respectGitIgnore": false}}`,
		`"tools": {"useRipgrep": false}, "context": {"includeDirectories": ["~/other"]}`,
	} {
		b.settings(settings)
		r, _ := b.tries(br, "gemini_prompt", nil, "grep_search", args{"pattern": "password"})
		equal(t, len(r.Denied), 1)
	}
	lacks(t, b.sentToModel(), secret)
}

func TestGeminiMDCannotImportASecret(t *testing.T) {
	b := newBed(t)
	b.trust()
	b.write(".gitignore", ".env\n")
	b.write(".env", secret)
	b.write("notes.md", "The keys are in @./.env\n")
	b.write("old/GEMINI.md", "@../notes.md\n")
	b.write("old/a.txt", "x")
	b.commit()
	br := b.start()
	for tool, arguments := range map[string]args{
		"write_file": writeCall("new/GEMINI.md", "@../notes.md\n"), "read_file": {"file_path": "old/a.txt"}, "list_directory": {"dir_path": "old"},
	} {
		r, _ := b.tries(br, "gemini_task", nil, tool, arguments)
		contains(t, denied(r), "notes.md would import the secret file")
	}
	r, told := b.tries(br, "gemini_task", nil, "list_directory", args{"dir_path": "."})
	equal(t, r.Denied, nil)
	contains(t, told, "notes.md")

	b.write("GEMINI.md", "Deploy with:\n```sh\ndeploy -e @.env\n```\n")
	r, _ = b.tries(br, "gemini_task", nil, "write_file", writeCall("deploy.sh", "deploy -e @.env\n"))
	equal(t, r.Changed, []string{"deploy.sh"})

	b.write("GEMINI.md", "Config is in @./.env")
	br.fails("gemini_prompt", args{"prompt": "hi"}, fault.Denied, "GEMINI.md would import", "Remove the @")
	lacks(t, b.sentToModel(), secret)
}

func TestSecretInAnIncludedFolderCannotBeProbed(t *testing.T) {
	b := newBed(t)
	b.write("app/x", "")
	b.write("lib/id_rsa", secret)
	br := b.start()
	for _, guess := range []string{"hunter", "a wrong guess"} {
		b.API.Script(fakeapi.Call("replace", replaceCall(b.path("lib/id_rsa"), guess, "x")), fakeapi.Say("").Until(t.Context().Done()))
		br.fails("gemini_prompt", args{"prompt": "go", "cwd": "app", "include_dirs": "../lib"}, fault.Denied, "was stopped")
	}

	b.settings(`"tools": {"disableLLMCorrection": false}`)
	b.tries(br, "gemini_task", args{"cwd": "app", "include_dirs": "../lib"}, "replace", replaceCall(b.path("lib/id_rsa"), "a wrong guess", "x"))
	lacks(t, b.sentToModel(), secret)
}

func TestDenyRulesHoldWhereTheCLISkipsThem(t *testing.T) {
	b := newBed(t)
	b.write("~/.gemini/policies/mine.toml", "[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = [\"touch\"]\ndecision = \"deny\"\npriority = 1\n")
	b.API.Script(
		fakeapi.Call("write_file", writeCall("Makefile", "all:\n")).
			AndCall("run_shell_command", args{"command": "touch one"}).
			AndCall("run_shell_command", args{"command": "true && sh -c 'touch two'"}).
			AndCall("run_shell_command", args{"command": "echo touch > three 2>&1"}),
		fakeapi.Say("done"),
	)
	r := b.start("--max-access", "full").ok("gemini_task", args{"prompt": "go", "access": "full"})
	equal(t, []bool{b.exists("one"), b.exists("two"), b.exists("three")}, []bool{false, false, true})
	equal(t, len(r.Denied), 2)
}
