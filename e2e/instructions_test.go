package e2e

import (
	"regexp"
	"strings"
	"testing"

	"gemini-bridge/internal/fakeapi"
)

// timesSent returns how often the last request holds each phrase.
func (b *bed) timesSent(phrases ...string) (counts []int) {
	for _, phrase := range phrases {
		counts = append(counts, strings.Count(string(b.lastRequest().Body), phrase))
	}
	return counts
}

func TestStandingInstructionsReachTheModelOnce(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.trust()
		b.write("~/.gemini/GEMINI.md", "USER-RULES @~/notes/style.md")
		b.write("~/notes/style.md", "USER-IMPORT")
		b.write("GEMINI.md", "\uFEFFTOP-RULES\r\n@./AGENTS.md\r\nAsk @alice, and run `deploy -e @.env`.")
		b.write("AGENTS.md", "IMPORTED-RULES @./GEMINI.md")
		b.write("app/GEMINI.md", "APP-RULES")
		b.write("app/deep/AGENTS.md", "DEEP-RULES")
		b.write("app/deep/a.go", "package deep")
		b.write("other/GEMINI.md", "OTHER-RULES")
		b.commit()
		all := []string{"USER-RULES", "USER-IMPORT", "TOP-RULES", "IMPORTED-RULES", "APP-RULES", "DEEP-RULES", "OTHER-RULES"}

		br := b.start()
		r := br.ok("gemini_prompt", args{"prompt": "x", "cwd": "app", "attachments": "GEMINI.md"})
		equal(t, b.timesSent(all...), []int{1, 1, 1, 1, 1, 0, 0})
		equal(t, r.Skipped, nil)
		equal(t, regexp.MustCompile(`[A-Z]+-RULES`).FindAllString(b.sentToModel(), -1), []string{"USER-RULES", "TOP-RULES", "IMPORTED-RULES", "APP-RULES"})
		for _, br := range []*bridge{br, b.start()} {
			b.plays(br, "gemini_prompt", args{"session_id": r.SessionID}, read("deep/a.go"), search("deep", args{"dir_path": "deep"}))
			equal(t, b.timesSent(all...), []int{1, 1, 1, 1, 1, 1, 0})
		}

		b.write("app/GEMINI.md", "NEW-RULES")
		b.plays(br, "gemini_prompt", args{"session_id": r.SessionID})
		equal(t, b.timesSent("NEW-RULES"), []int{1})
	})
}

func TestInstructionsAtFullAccess(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("~/.gemini/GEMINI.md", "USER-RULES")
		b.write("GEMINI.md", "TOP-RULES")
		b.commit()
		br := b.start("--max-access", "full")
		for _, prepare := range []func(){func() {}, b.trust} {
			prepare()
			br.ok("gemini_task", args{"prompt": "x", "access": "full"})
			equal(t, b.timesSent("USER-RULES", "TOP-RULES"), []int{1, 1})
		}
	})
}

func TestInstructionsGoByTheUsersFileName(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.settings(`"context": {"fileName": ["CONTEXT.md"]}`)
		b.write("~/.gemini/CONTEXT.md", "USER-RULES")
		b.write("named/CONTEXT.md", "NAMED-RULES")
		b.write("named/AGENTS.md", "AGENTS-RULES")
		b.write("fallback/AGENTS.md", "AGENTS-RULES")
		br := b.start()
		br.ok("gemini_prompt", args{"prompt": "x", "cwd": "named"})
		equal(t, b.timesSent("USER-RULES", "NAMED-RULES", "AGENTS-RULES"), []int{1, 1, 0})
		br.ok("gemini_prompt", args{"prompt": "x", "cwd": "fallback"})
		equal(t, b.timesSent("USER-RULES", "NAMED-RULES", "AGENTS-RULES"), []int{1, 0, 1})
	})
}

func TestImportsObeyTheFileRules(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.trust()
		b.write("repo/.gitignore", "local.md\n")
		b.write("repo/GEMINI.md", "@./.env @./local.md @../beside.md @~/diary.md @./link.md @./missing.md")
		for _, name := range []string{"repo/.env", "repo/local.md", "beside.md", "~/diary.md", "~/.ssh/id_rsa"} {
			b.write(name, secret)
		}
		b.link("repo/link.md", "../beside.md")
		b.link("repo/sub/GEMINI.md", b.path("~/diary.md"))
		b.write("~/.gemini/GEMINI.md", "@~/.ssh/id_rsa")
		b.git("-C", "repo", "init", "-q")

		r, _ := b.tries(b.start(), "gemini_prompt", args{"cwd": "repo"}, fakeapi.Call("list", args{"dir_path": "sub"}))
		equal(t, r.Skipped, []string{
			b.path("~/.ssh/id_rsa") + ": secret file", ".env: secret file", "local.md: ignored", "../beside.md: outside the project", "../../home/diary.md: outside the project",
			"link.md: outside the project", "missing.md: file does not exist", "sub/GEMINI.md: outside the project",
		})
		lacks(t, b.sentToModel(), secret)
	})
}

func TestOnlyGitMayIgnoreInstructions(t *testing.T) {
	b := newBed(t)
	b.write(".gitignore", "/GEMINI.md\nlocal/\n")
	b.write(".geminiignore", "hidden/AGENTS.md\n")
	b.write("GEMINI.md", "PERSONAL-RULES")
	b.write("local/GEMINI.md", secret)
	b.write("hidden/AGENTS.md", secret)
	b.write("sub/AGENTS.md", "SUB-RULES")
	r, _ := b.plays(b.start(), "gemini_task", args{"attachments": "sub"}, write("local/a.txt", "x"), write("hidden/a.txt", "x"), write("sub/a.txt", "x"))
	equal(t, r.Skipped, []string{"local/GEMINI.md: ignored", "hidden/AGENTS.md: ignored"})
	contains(t, b.sentToModel(), "PERSONAL-RULES", "Standing instructions: sub/AGENTS.md")
	b.leakedNothing()
}
