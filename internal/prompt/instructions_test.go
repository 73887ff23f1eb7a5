package prompt

import (
	"context"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/workspace"
)

func (p *project) instructions(dir string) *Instructions {
	return &Instructions{
		Outbox: p.Outbox, Workspace: p.ws, Config: &geminiconfig.Config{Home: p.home}, Dirs: []workspace.Path{p.path(dir)},
		CheckImport: func(context.Context, workspace.Path) error { return nil },
	}
}

// rulesIn returns the words in capitals, which stand for the content of files here.
func rulesIn(text string) string {
	return strings.Join(regexp.MustCompile(`(?m)^[A-Z]+\b`).FindAllString(text, -1), " ")
}

func TestWhatCountsAsAnImport(t *testing.T) {
	p := newProject(t, files{"Makefile": "", "types/node/index": ""})
	for text, want := range map[string]string{
		"See @Makefile, (and @./missing).":       "Makefile missing",
		"@a.md\r\n@règles.md\r\n":                "a.md règles.md",
		"me@a.md, @alice and @types/node":        "",
		"` @a.md ` ```\n`x` @b.md\n``` @c.md":    "c.md",
		"An unclosed ` hides nothing: @after.md": "after.md",
	} {
		var names []string
		for _, path := range importsOf(text, p.root.String(), p.home) {
			names = append(names, filepath.Base(path))
		}
		equal(t, strings.Join(names, " "), want)
	}
}

func TestParallelCallsGetAFoldersInstructionsOnce(t *testing.T) {
	p := newProject(t, files{"AGENTS.md": "TOP", "a/GEMINI.md": "OUTER", "a/AGENTS.md": "UNUSED", "a/b/AGENTS.md": "INNER"})
	in, dir := p.instructions("."), p.path("a/b")
	equal(t, rulesIn(in.Initial(t.Context())), "TOP")
	given := make([]string, 8)
	var calls sync.WaitGroup
	for i := range given {
		calls.Go(func() { given[i] = in.For(t.Context(), dir) })
	}
	calls.Wait()
	equal(t, rulesIn(strings.Join(given, "")), "OUTER INNER")
}

func TestInstructionsThatAreLeftOutAreNamed(t *testing.T) {
	p := newProject(t, files{
		"repo/.git/HEAD": "", "repo/GEMINI.md": "TOP @big.md @binary.md @../other/a.md @small.md\n" + token,
		"repo/big.md": strings.Repeat("x", maxInstructionBytes), "repo/binary.md": "\x00", "repo/small.md": "SMALL", "other/a.md": "OTHER",
	})
	text := p.instructions(".").For(t.Context(), p.path("repo"))
	equal(t, []any{rulesIn(text), strings.Contains(text, token), p.Masked()}, []any{"TOP SMALL", false, []string{"repo/GEMINI.md:2"}})
	equal(t, p.Skipped(), []string{"repo/big.md: " + errTooManyInstructions.Error(), "repo/binary.md: binary file", "other/a.md: outside the project"})
}
