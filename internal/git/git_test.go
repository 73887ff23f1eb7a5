//go:build unix

package git

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"gemini-bridge/internal/proc"
)

// repository is a scratch repository whose first commit has a, "d/é b" and an empty file.
type repository struct {
	*Client
	t         *testing.T
	top, home string
}

func newRepository(t *testing.T, initFlags string) repository {
	home, err := filepath.EvalSymlinks(t.TempDir())
	equal(t, err, nil)
	env := proc.Env{"PATH": os.Getenv("PATH"), "HOME": home, "GIT_CONFIG_NOSYSTEM": "1"}
	r := repository{&Client{Procs: proc.NewSupervisor(), Env: env, ProgramDirs: env.Path}, t, filepath.Join(home, "top"), home}
	t.Cleanup(r.Procs.Close)
	equal(t, os.Mkdir(r.top, 0o700), nil)
	r.sh("git init -q " + initFlags + `; git config user.name t; git config user.email t@example.com
		mkdir d; echo 1 > a; echo 2 > 'd/é b'; touch empty; git add .; git commit -qm first`)
	return r
}

func (r repository) sh(script string) {
	r.t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir, command.Env = r.top, r.Env.List()
	if out, err := command.CombinedOutput(); err != nil {
		r.t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestBlobsInBothObjectFormats(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		r := newRepository(t, "--object-format="+format)
		committed, err := r.Committed(t.Context(), filepath.Join(r.top, "d"))
		equal(t, err, nil)
		id, empty := BlobIDIn(r.top, []byte("2\n")), BlobIDIn(r.top, nil)
		equal(t, committed, map[string]BlobID{"é b": id})
		equal(t, []bool{id.Names([]byte("2\n")), id.Names([]byte("2\r\n")), id.Names([]byte("2"))}, []bool{true, true, false})

		replaced, missing := BlobIDIn(r.top, []byte("1\n")), BlobIDIn(r.top, []byte("never added"))
		r.sh(fmt.Sprint("git replace ", replaced, " ", id))
		blobs, err := r.Blobs(t.Context(), r.top, []BlobID{missing, id, replaced, empty})
		equal(t, err, nil)
		equal(t, blobs, map[BlobID][]byte{id: []byte("2\n"), empty: {}})
	}
}

func TestIndexFollowsTheRepository(t *testing.T) {
	r := newRepository(t, "")
	holds := func() []string {
		index, err := r.Index(t.Context(), r.top)
		equal(t, err, nil)
		return slices.DeleteFunc([]string{"a", "d", "d/é", "d/é b", "d.txt", "e"}, func(name string) bool { return !index.Holds(name) })
	}
	equal(t, holds(), []string{"a", "d", "d/é b"})
	r.sh("touch d.txt; git add d.txt; git rm -q a") // d.txt sorts between d and the files in d.
	equal(t, holds(), []string{"d", "d/é b", "d.txt"})
}

func TestSettingsOfALinkedWorktreeFollowEveryConfigFile(t *testing.T) {
	r := newRepository(t, "")
	r.sh("git config core.ignorecase false; git worktree add -q ../linked")
	top, _ := Top(filepath.Join(r.home, "linked", "d"))
	equal(t, top, r.home+"/linked")
	want := Settings{ExcludeFiles: []string{r.home + "/.config/git/ignore", r.top + "/.git/info/exclude"}, HooksDir: r.top + "/.git/hooks"}
	after := func(script string) Settings {
		r.sh(script)
		settings, err := r.Settings(t.Context(), top)
		equal(t, err, nil)
		return settings
	}
	equal(t, after("true"), want)
	want.ExcludeFiles[0] = r.home + "/mine"
	equal(t, after(`printf '[core]\r\nexcludesFile = ~/mine\r\n' > ~/more; git config --global include.path more`), want)
	want.HooksDir = top + "/hooks"
	equal(t, after(`echo 'hooksPath = hooks' >> ~/more`), want)
	want.IgnoreCase = true
	equal(t, after("git config core.ignorecase Yes"), want)
}

func TestUnmodifiedLeavesOutWhatGitCannotVouchFor(t *testing.T) {
	r := newRepository(t, "")
	r.sh(`echo 3 > filtered; echo 4 > unwatched; git add .; git update-index --assume-unchanged unwatched; echo changed > a
		echo 'filtered filter=f' > .gitattributes; git config core.fsmonitor 'touch ../ran; false'`)
	blobs, err := r.Unmodified(t.Context(), r.top)
	equal(t, err, nil)
	equal(t, slices.Sorted(maps.Keys(blobs)), []string{"d/é b", "empty"})
	r.sh("test ! -e ../ran")
}

func TestQuestionsHaveEmptyAnswersWhereGitHasNone(t *testing.T) {
	r := newRepository(t, "")
	r.sh("rm -rf .git; echo 'gitdir: gone' > .git")
	for want, client := range map[error]*Client{ErrNotInstalled: {}, ErrFailed: r.Client} {
		_, err := client.Run(t.Context(), r.top, "", "status")
		equal(t, errors.Is(err, want), true)
		committed, err := client.Committed(t.Context(), r.top)
		equal(t, err, nil)
		equal(t, len(committed), 0)
	}
}

// A filter may write to the repository, as that of Git LFS does.
func TestUnmodifiedRunsNoFilter(t *testing.T) {
	r := newRepository(t, "")
	r.sh(`echo 'a filter=f' > .gitattributes; git config filter.f.clean 'touch ../ran; cat'; touch -t 200001010000 a`)
	_, err := r.Unmodified(t.Context(), r.top)
	equal(t, err, nil)
	r.sh("test ! -e ../ran")
}
