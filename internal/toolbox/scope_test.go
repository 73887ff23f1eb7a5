//go:build unix

package toolbox

import (
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestNoCallReachesWhatIsOutOfBounds(t *testing.T) {
	const hidden = "HIDDEN"
	closed := files{
		"../beside/a": hidden, "../work2/a": hidden, "../../home/a": hidden,
		".env": hidden, "ignored/a": hidden, "d/a.log": hidden, ".geminiignore": "ignored/\n*.log\n",
	}
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		p := newProject(t, closed, seed%2 == 1)
		p.save(files{
			"a": "open", "d/a": "open", "e/a": "open", "e/up": "-> ..", "e/near": "-> ../a", "out": "-> ../beside", "far": "-> " + p.top + "/home/a",
			"dangling": "-> ../beside/new", "in": "-> ignored", "env": "-> .env",
		})
		name := func() string {
			name := pick(random, "", "", "", "", "", "../", "~/", "e/up/", "e/up/../", "new/../", "../work2/", "../beside/", p.dir+"/", p.top+"/home/")
			name += pick(random, "a", "a", "new", "d", "e", "e/near", "out", "far", "dangling", "in", "env", ".env", "ignored", "d/a.log", ".geminiignore", ".", "..")
			return name + pick(random, "", "", "", "", "/", "/a", "/new", "/..")
		}
		for range 300 {
			call := pick(random, read(name()), write(name(), "x"), edit(name(), hidden[:1], "x"), remove(name()), move(name(), name()),
				callOf("search", args{"pattern": ".", "dir_path": name()}), callOf("search", args{"pattern": ".", "include_pattern": name()}),
				callOf("list", args{"dir_path": name()}), callOf("find", args{"pattern": name()}))
			if result := p.reply(call); strings.Contains(result.Text, hidden) || strings.Contains(result.Text, "hit a bug") {
				t.Fatalf("seed %d: %s %s gave %q", seed, call.Name, call.Arguments, result.Text)
			}
		}
		got := p.content()
		maps.DeleteFunc(got, func(name, _ string) bool { return closed[name] == "" && !strings.HasPrefix(name, "../") })
		equal(t, got, closed)
		if !p.HasChanged() {
			t.Errorf("seed %d: every change was refused, so this shows nothing", seed)
		}
	}
}

func TestDeleteAndMoveTakeAllOrNothing(t *testing.T) {
	content := files{".geminiignore": "*.log\n", "logs/a": "a", "logs/b.log": "b", "keys/a": "a", "keys/.env": "b", "d/a": "a", "b": "b", "link": "-> d"}
	p := newProject(t, content, false)
	for _, c := range []struct {
		call   Call
		phrase string
	}{
		{remove("logs"), "ignored"}, {move("logs", "new"), "ignored"}, {remove("keys"), "secret"}, {move("keys", "new"), "secret"},
		{move("b", "b.log"), "ignored"}, {move("b", ".env"), "secret"}, {move("b", "d/a"), "exists"}, {move("b", "d"), "whole new name"},
		{move("d", "d/inner"), "whole new name"}, {move("d", "b"), "is a file"}, {remove("."), "you work in"}, {remove("gone"), "does not exist"},
	} {
		p.refuses(c.call, c.phrase)
	}
	p.ok(remove("link"))
	delete(content, "link")
	equal(t, p.content(), content)
}

func TestRuleAboutAFileHoldsUnderItsOtherNames(t *testing.T) {
	const rule = "[[rule]]\ntoolName = ['read_file', 'replace']\nargsPattern = '\"file_path\":\"notes/diary\"'\ndecision = 'deny'\n"
	p := newProject(t, files{"../../home/.gemini/policies/a.toml": rule, "notes/diary": "private", "link": "-> notes/diary"}, false)
	for _, call := range []Call{read("./notes//diary"), read(p.dir + "/notes/diary"), read("link"), edit("link", "p", "q"), remove("notes"), move("notes", "new")} {
		p.refuses(call, "policy")
	}
	equal(t, p.ok(callOf("search", args{"pattern": "private"})), "No line matches.\n")
}
