package changeset

import (
	"runtime"
	"strings"
	"testing"
)

func TestUndoKeepsAFileThatCameOutOfHiding(t *testing.T) {
	for name, c := range map[string]struct{ command, changed, unrecorded string }{
		"an ignored file":        {"mv local.ini n", "", "n"},
		"a secret file":          {"mv .env n", "", "n"},
		"a copy of one":          {"cat .env > n; rm .env", "", "n"},
		"one that is replaced":   {"mv local.ini n; touch local.ini", "", "n"},
		"an ignored folder":      {"mv build out; echo y > n", "n", "out/x"},
		"a file from one":        {"mv build/x n", "", "n"},
		"a file from one, grown": {"mv build/x n; echo more >> n", "", "n"},
		"beside a visible move":  {"mv local.ini n; mv a b", "a b", "n"},
		"a visible file, grown":  {"mv a b; echo more >> b", "a b", ""},
		"a clean build":          {"rm -r build; echo y > n", "n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			if strings.HasSuffix(name, "grown") && runtime.GOOS == "windows" {
				t.Skip("a file's identity is not known here")
			}
			p := newProject(t, files{".gitignore": "local.ini\nbuild/\n", "local.ini": "hidden 1\n", ".env": "hidden 2\n", "build/x": "hidden 3\n", "a": "1\n"})
			job, w := p.watch()
			p.command(w, c.command)
			summary := job.Summary()
			equal(t, "Changed", summary.Changed, strings.Fields(c.changed))
			equal(t, "Unrecorded", summary.Unrecorded, strings.Fields(c.unrecorded))
			equal(t, "hidden content is in the diff", strings.Contains(summary.Diff, "hidden"), false)
			if c.changed != "" {
				equal(t, "what the undo wrote", job.undo().Changed, summary.Changed)
			}
		})
	}
}
