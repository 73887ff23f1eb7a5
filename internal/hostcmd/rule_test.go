package hostcmd

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gemini-bridge/internal/fault"
)

func rules(tb testing.TB, texts ...string) (all []Rule) {
	tb.Helper()
	for _, text := range texts {
		rule, err := ParseRule(text)
		if err != nil {
			tb.Fatal(err)
		}
		all = append(all, rule)
	}
	return all
}

func TestParseRule(t *testing.T) {
	r := rules(t, ` "~/My Tools/x" log --format='%h %s' "" '*' [-n] [--since=] `)[0]
	if r.program != "~/My Tools/x" || !slices.Equal(r.fixed, []string{"log", "--format=%h %s", "", "*"}) || !slices.Equal(r.options, []string{"-n", "--since="}) {
		t.Errorf("got %#v", r)
	}
	for text, want := range map[string]string{
		"": "name must come first", "--version": "name must come first", "./gradlew test": "relative path", "bin/x": "relative path",
		`git "log`: "not closed", "git log [-n -p]": "brackets of its own", "git log [main]": "brackets of its own", "git log []": "brackets of its own",
		"git [-n] log": "go before", "git status *": "no shell", "git log | head": "no shell",
	} {
		if _, err := ParseRule(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: want an error with %q, got: %v", text, want, err)
		}
	}
}

func TestMatch(t *testing.T) {
	allow := rules(t, "git status", "git log [--oneline] [--since=]", "git log -p [-n]", "wc [-l]", "ls", "ls -l")
	for line, allowed := range map[string]bool{
		"git status": true, "git status src -- a": true, "git log --oneline --since=1.week main": true, "git log --since 1.week": true,
		"git log -p -n 3": true, "wc -l a -": true, "ls -laR /": true, "ls -l -a": true,
		"git": false, "git push": false, "git statuses": false, "git -c a=b status": false, "git status -c a=b": false, "git status --output=x": false,
		"git status -- -s": false, "git status --oneline": false, "git log --oneline=x": false, "git log --one": false, "git log --since-as-filter=x": false,
		"git log -p -n3": false, "git log -p --oneline": false, "wc -lc": false, "Git status": false, "/bin/ls": false, "rm a": false,
	} {
		words := strings.Fields(line)
		_, err := match(allow, words[0], words[1:])
		refused := fault.Is(err, fault.Denied) && strings.Contains(err.Error(), "--allow")
		if allowed != (err == nil) || allowed == refused {
			t.Errorf("%s: want allowed to be %t, got: %v", line, allowed, err)
		}
	}
}

// checkAllowlist holds match to a plain statement of what two rules permit.
func checkAllowlist(t *testing.T, allow []Rule, args []string) {
	t.Helper()
	want := len(args) > 0 && (args[0] == "status" || args[0] == "log")
	for _, arg := range args {
		listed := args[0] == "log" && (arg == "-n" || arg == "--since" || strings.HasPrefix(arg, "--since="))
		want = want && (!isOption(arg) || arg == "-" || arg == "--" || listed)
	}
	if _, err := match(allow, "git", args); want != (err == nil) {
		t.Errorf("git %q: want allowed to be %t, got: %v", args, want, err)
	}
}

// jumble joins a few parts that are chosen to be awkward.
func jumble(random *rand.Rand, parts ...string) (text string) {
	for range random.IntN(4) {
		text += parts[random.IntN(len(parts))]
	}
	return text
}

func TestOnlyListedOptionsPass(t *testing.T) {
	allow, random := rules(t, "git status", "git log [-n] [--since=]"), rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		args := []string{[]string{"log", "status", "-c"}[random.IntN(3)]}
		for range random.IntN(3) {
			args = append(args, jumble(random, "-", "--", "n", "since", "=", " ", "c", "log", "\n"))
		}
		checkAllowlist(t, allow, args)
	}
}

func FuzzAllowlist(f *testing.F) {
	allow := rules(f, "git status", "git log [-n] [--since=]")
	f.Add("log\x00-n\x00--since=a")
	f.Add("status\x00--\x00--output=a")
	f.Fuzz(func(t *testing.T, args string) { checkAllowlist(t, allow, strings.Split(args, "\x00")) })
}

func FuzzParseRule(f *testing.F) {
	f.Add(`git log "a b" [-n] [--since=]`)
	f.Add(`a [ ' "`)
	f.Fuzz(func(t *testing.T, text string) {
		rule, err := ParseRule(text)
		if err != nil {
			return
		}
		if _, err := match([]Rule{rule}, rule.program, slices.Concat(rule.fixed, rule.options)); err != nil {
			t.Errorf("%q refuses its own words: %v", text, err)
		}
	})
}

func TestWindowsScriptsAreRefused(t *testing.T) {
	for name, runs := range map[string]bool{"git.exe": true, "GIT.EXE": true, "npm.cmd": false, "x.BAT": false, "x.cmd.": false, "x.ps1": false} {
		if err := checkNative(name, "windows"); runs != (err == nil) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestRisk(t *testing.T) {
	for text, risky := range map[string]bool{
		"node": true, "python3.12": true, "sh -c": true, "git": true, "env": true, "find": true, "gemini": true, "make": true, "make test": true,
		"npm test": true, "go test [-run]": true, "git commit [-m]": true,
		"node build.js": true, "python3 manage.py check": true, "python -m pytest": true, "npx jest": true, "node /opt/tool.js": false, "wc build.js": false,
		"ls": false, "git status": false, "git log [--oneline]": false, "node --version": false, "go version": false, "gh pr view": false,
	} {
		if r := rules(t, text)[0]; risky != (risk(r.program, r.fixed, true) != "") {
			t.Errorf("%s: want risky to be %t", text, risky)
		}
	}
}
