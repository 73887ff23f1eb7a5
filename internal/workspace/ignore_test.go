package workspace

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"gemini-bridge/internal/proc"
)

// Git is the reference: for random rules, the walk must keep just the files that git would.
func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	root := t.TempDir()
	git := func(args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = root, []string{"GIT_CONFIG_NOSYSTEM=1", "HOME=" + root}
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	git("init", "-q")
	for _, dir := range []string{"", "a", "b", "a/a", "a/b", "a/b/a"} {
		for _, name := range []string{"x.go", "y.log", "ab", "{c}", "#d"} {
			plant(t, filepath.Join(root, dir, name), "")
		}
	}
	git("add", "a/b/y.log", "b/ab")
	git("config", "core.excludesFile", "~/.git/more")
	procs := proc.NewSupervisor()
	defer procs.Close()
	w, err := New(Options{Roots: []string{root}, Procs: procs, Env: proc.Env{"PATH": os.Getenv("PATH"), "HOME": root}})
	if err != nil {
		t.Fatal(err)
	}

	random := rand.New(rand.NewPCG(3, 4))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 300 {
		var written []string
		for _, file := range []string{".gitignore", "a/.gitignore", ".git/info/exclude", ".git/more"} {
			var rules strings.Builder
			for range random.IntN(4) {
				rules.WriteString(pick("", "", "!") + pick("", "", "/", "**/", "a/", "*/", "a/**/") +
					pick("a", "b", "*", "**", "*.log", "x.*", "?b", "[!a]*", "[a-x].go", "{c}", "#d", `\#d`, "[[:alpha:]]b", "*b/x.go") + pick("", "", "/", " ") + pick("\n", "\r\n"))
			}
			plant(t, filepath.Join(root, file), rules.String())
			written = append(written, rules.String())
		}
		start := pick(".", "a", "a/b")
		dir, err := w.Dir(start)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		if (Ignores{}).Check(t.Context(), dir) == nil { // A walk takes its start as chosen.
			err = dir.Walk(t.Context(), &Ignores{}, func(entry Entry) error {
				if !entry.IsDir() && !entry.Ignored {
					got = append(got, entry.Rel)
				}
				return nil
			})
		}
		want := strings.Fields(git("-C", start, "ls-files", "--cached", "--others", "--exclude-standard"))
		slices.Sort(got)
		slices.Sort(want)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" || err != nil {
			t.Fatalf("from %s with rules %q: %v -git +ours:\n%s", start, written, err, diff)
		}
	}
}
