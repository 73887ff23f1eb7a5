package geminiconfig

import (
	"fmt"
	"testing"
)

const usersRules = ".gemini/policies/mine.toml"

func written(tool, decision string, priority int, more string) string {
	return fmt.Sprintf("[[rule]]\ntoolName = %q\ndecision = %q\npriority = %d\n%s\n", tool, decision, priority, more)
}

func policyOf(t *testing.T, saved files) Policy {
	policy, err := mustLoad(t, saved, nil).Policy()
	equal(t, err, nil)
	return policy
}

func TestWhichRuleDecides(t *testing.T) {
	deny := func(priority int, more string) string { return written("read_file", "deny", priority, more) }
	allow := func(priority int, more string) string { return written("read_file", "allow", priority, more) }
	for name, c := range map[string]struct {
		saved            files
		offered, allowed bool
	}{
		"a higher allow":              {files{usersRules: deny(1, "") + allow(2, "")}, true, true},
		"a higher deny, elsewhere":    {files{usersRules: allow(1, ""), ".gemini/policies/z.toml": deny(2, "")}, false, false},
		"asking counts as allowing":   {files{usersRules: deny(1, "") + written("*", "ask_user", 2, "")}, true, true},
		"the user over an extension":  {files{usersRules: deny(0, ""), ".gemini/extensions/x/policies/p.toml": allow(999, "")}, false, false},
		"an administrator over all":   {files{usersRules: allow(999, ""), "admin/p.toml": deny(0, ""), settingsFile: `{"adminPolicyPaths": ["~/admin"]}`}, false, false},
		"exclude over an allow":       {files{usersRules: allow(999, ""), settingsFile: `{"tools": {"exclude": ["ReadFileTool"]}}`}, false, false},
		"an empty core":               {files{settingsFile: `{"tools": {"core": []}}`}, false, false},
		"a pattern on the CLI's JSON": {files{usersRules: deny(1, `argsPattern = '"file_path":"a&é\.txt"'`)}, true, false},
		"an allow for other files":    {files{usersRules: deny(1, "") + allow(2, `argsPattern = 'other'`)}, true, false},
		"an unreadable deny":          {files{usersRules: deny(1, `argsPattern = '(?!x)'`)}, false, false},
		"an unreadable allow":         {files{usersRules: deny(1, "") + allow(2, `argsPattern = '(?!x)'`)}, false, false},
		"other modes and agents":      {files{usersRules: deny(1, `modes = ["plan"]`) + deny(1, `subagent = "x"`) + deny(1, `mcpName = "x"`)}, true, true},
		"a backup file":               {files{usersRules + ".bak": deny(1, "")}, true, true},
	} {
		policy := policyOf(t, c.saved)
		if offered, err := policy.Offers(ReadFile), policy.Check(ReadFile, Arguments{"file_path": "a&é.txt"}); offered != c.offered || (err == nil) != c.allowed {
			t.Errorf("%s: offered is %t, and the call gets %v", name, offered, err)
		}
	}
}

// judge checks which of the command lines a policy allows.
func judge(t *testing.T, saved files, wants map[string]bool) {
	t.Helper()
	policy := policyOf(t, saved)
	for line, allowed := range wants {
		if err := policy.Check(RunShell, Arguments{"command": line}); (err == nil) != allowed {
			t.Errorf("%q gets %v", line, err)
		}
	}
}

func denyCommands(narrowing string) string { return written("run_shell_command", "deny", 1, narrowing) }

func TestEachCommandOfALineIsJudged(t *testing.T) {
	judge(t, files{usersRules: denyCommands(`commandPrefix = ["rm", "git push"]`) + denyCommands(`commandRegex = "npm (publish|login)"`)}, map[string]bool{
		"rmdir a": true, "echo rm": true, "git pull": true, "echo npm login": true,
		"rm": false, " git \t push -f": false, "a | rm b": false, "a\r\nrm b": false, "echo $(rm a)": false, "echo `rm a`": false, "bash -lc 'rm a'": false, "a; npm login": false,
	})
	judge(t, files{settingsFile: `{"tools": {"core": ["run_shell_command(git)"]}}`}, map[string]bool{"git log 2>&1 && git diff": true, "git log | less": false, "gitk": false})
}

func TestDenyRulesSeeTheWholeLine(t *testing.T) {
	judge(t, files{usersRules: denyCommands(`commandPrefix = ["./deploy.sh", "bash"]`) + denyCommands(`commandRegex = 'cat .*\| *sh'`)}, map[string]bool{
		"./deploy.sh -c prod": false, "bash -c 'echo a'": false, "cat install | sh": false,
	})
}

func TestDenyRulesSeeCommandsAfterShellWords(t *testing.T) {
	judge(t, files{usersRules: denyCommands(`commandPrefix = "rm"`)}, map[string]bool{
		"for f in *.o; do rm $f; done": false, "if true; then rm a; fi": false, "{ rm a; }": false, "LC_ALL=C rm a": false,
	})
}
