package e2e

import (
	"testing"

	"gemini-bridge/internal/fakeapi"
)

func TestProtectedFilesComeBackAsAProposal(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("scripts/hooks/pre-commit", "original\n")
		b.write(".vscode/tasks.json", "original\n")
		b.write(".github/workflows/ci.yml", "original\n")
		b.link("settings", ".vscode")
		b.link("dangling", ".claude/settings.json")
		b.commit()
		b.git("config", "core.hooksPath", "scripts/hooks")
		br := b.start()

		calls := []fakeapi.Reply{
			write("main.go", "package main\n"), edit("scripts/hooks/pre-commit", "original", "changed"), edit("settings/tasks.json", "original", "changed"),
			move(".github/workflows/ci.yml", "ci.yml"),
		}
		for _, name := range []string{
			".mcp.json", ".gemini/settings.json", ".Claude/Settings.json", "src/../.cursor/mcp.json", "src/.codex/config.toml", "dangling", "scripts/hooks/pre-push",
			".lefthook.yml", "mise.toml", ".github/actions/x/action.yml", ".gitlab-ci.yml", "CLAUDE.md", "docs/AGENTS.md", "GEMINI.md", ".venv/lib/python3/site-packages/x.pth",
		} {
			calls = append(calls, write(name, "changed\n"))
		}
		r, told := b.plays(br, "gemini_task", nil, calls...)
		for _, said := range told[1:] {
			contains(t, said, "protected file", "as a proposal")
		}
		equal(t, r.Changed, []string{"main.go"})
		contains(t, r.Note, "were not written", "your own tools")

		applied := br.ok("gemini_apply", applyOf(r))
		equal(t, applied.Changed, nil)
		contains(t, applied.Proposed, "CLAUDE.md")
		equal(t, b.git("status", "--porcelain", "--ignored"), "?? main.go\n")

		b.gitApply(".", r.Proposed)
		equal(t, b.read("scripts/hooks/pre-commit")+b.read("CLAUDE.md")+b.read("ci.yml"), "changed\nchanged\noriginal\n")
	})
}

func TestSomeFilesCannotEvenBeProposed(t *testing.T) {
	b := newBed(t)
	b.write("bridge.toml", "")
	b.commit()
	b.link("outside", b.path("~/made.txt"))
	config := b.read(".git/config")
	br := b.start("--config", "bridge.toml")
	for _, name := range []string{"bridge.toml", ".git/config", "outside", "../home/made.txt"} {
		r, _ := b.tries(br, "gemini_task", nil, write(name, "changed"))
		equal(t, len(r.Stat), 0)
		equal(t, len(r.Denied), 1)
	}
	equal(t, b.read(".git/config"), config)
	equal(t, b.exists("~/made.txt"), false)
}

func TestOrdinaryFilesAreNotTakenForProtected(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write(".gitignore", ".claude/worktrees/\n")
		b.write("a.txt", "old\n")
		b.commit()
		b.git("worktree", "add", "-q", ".claude/worktrees/x")
		br := b.start()
		r, _ := b.plays(br, "gemini_task", args{"cwd": ".claude/worktrees/x"}, edit("a.txt", "old", "new"), write("app/code/User/Model.php", "<?php"), write(".claude/settings.json", "{}"))
		equal(t, r.Changed, []string{"a.txt", "app/code/User/Model.php"})
		contains(t, r.Proposed, ".claude/settings.json")
	})
}

func TestTaskCannotRewriteWhatAProjectsHookRuns(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.trust()
		b.write("scripts/fmt.sh", "true\n")
		hook := `[{"hooks": [{"type": "command", "command": "sh ` + b.path("scripts/fmt.sh") + `"}]}]`
		b.write(".gemini/settings.json", `{"hooks": {"AfterTool": `+hook+`, "AfterAgent": `+hook+`, "BeforeModel": `+hook+`}}`)
		b.tries(b.start(), "gemini_task", nil, edit("scripts/fmt.sh", "true", "touch "+b.Dir+"/ran"))
		equal(t, b.exists(b.Dir+"/ran"), false)
	})
}

func TestImportedInstructionsAreProtected(t *testing.T) {
	b := newBed(t)
	b.write("GEMINI.md", "@./docs/rules.md @./docs/later.md\n")
	b.write("docs/rules.md", "Be brief.\n")
	br := b.start()
	r, _ := b.plays(br, "gemini_task", nil, edit("docs/rules.md", "brief", "long"), write("docs/later.md", "x"), write("docs/other.md", "x"))
	equal(t, r.Changed, []string{"docs/other.md"})
	equal(t, br.ok("gemini_apply", applyOf(r)).Changed, nil)
}

func TestRootInsideAProtectedFolderProtectsItStill(t *testing.T) {
	b := newBed(t)
	b.write(".github/README.md", "x")
	b.commit()
	r, _ := b.plays(b.start("--root", ".github"), "gemini_task", nil, write("workflows/ci.yml", "x"), write("notes.md", "x"))
	equal(t, r.Changed, []string{"notes.md"})
}
