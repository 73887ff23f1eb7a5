package changeset

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// watch starts a task with a watcher that has taken its first look.
func (p *project) watch() (task, *Watcher) {
	time.Sleep(40 * time.Millisecond) // A file that is older than a clock tick is left to git.
	job := p.begin(Options{})
	w := job.Watch(p.Context(), p.paths("."))
	p.Cleanup(w.Close)
	<-w.ready
	return job, w
}

func (p *project) command(w *Watcher, command string) {
	p.Helper()
	p.ok(w.Before(p.Context()))
	p.run(command)
	p.ok(w.After(p.Context()))
}

const commitAll = "git init -q; git add -A; git commit -qm first;"

func TestCommandsAreRecordedAndUndone(t *testing.T) {
	for name, c := range map[string]struct{ setUp, command, changed string }{
		"without git":        {"", "echo x >> a; rm -r d; mkdir -p n/empty; echo y > n/new; chmod +x b; ln -sf b l", "a b d/c l n/new"},
		"with git":           {commitAll, "echo x >> a; rm -r d; echo y > new; chmod +x b; ln -sf b l", "a b d/c l new"},
		"dirty files":        {commitAll + "echo 1 >> a; echo 2 >> b; git add b; echo 3 > u", "rm a b u", "a b u"},
		"commit":             {commitAll, "echo x > a; git commit -qam next", "a"},
		"stash":              {commitAll + "echo dirty > a; echo u > u", "git stash -qu", "a u"},
		"stash and pop":      {commitAll + "echo dirty > a", "git stash -q; git stash pop -q; touch d/c; echo x > b", "b"},
		"checkout":           {commitAll + "git checkout -qb other; echo x > a; git rm -q b; git commit -qam next", "git checkout -q -", "a b"},
		"autocrlf":           {commitAll + "git config core.autocrlf true; rm a; git checkout -q a; grep -q $(printf '\\r') a", "rm a b", "a b"},
		"a filter":           {"git init -q; git config filter.f.clean 'tr 1 9'; echo 'a filter=f' > .gitattributes;" + commitAll, "rm a", "a"},
		"assume-unchanged":   {commitAll + "git update-index --assume-unchanged a; git update-index --skip-worktree b; echo 7 > a; echo 8 > b", "rm a b", "a b"},
		"nested repository":  {"(cd d;" + commitAll + "); git init -q", "echo x > d/c", "d/c"},
		"submodule":          {"(cd d;" + commitAll + "); git init -q; git submodule -q add ./d d; git submodule -q absorbgitdirs;" + commitAll, "echo x > d/c", "d/c"},
		"file and folder":    {commitAll, "rm -r a d; mkdir a; echo x > a/x; echo y > d", "a a/x d d/c"},
		"same size and time": {commitAll + "touch -r a ../time", "echo 9 > a; touch -r ../time a", "a"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{"a": "1\n", "b": "2\n", "d/c": "3\n", "l": "-> a"})
			p.run(c.setUp)
			before := p.content()
			job, w := p.watch()
			p.command(w, c.command)
			after, summary := p.content(), job.Summary()
			equal(t, "Changed", summary.Changed, strings.Fields(c.changed))
			equal(t, "Unrecorded", summary.Unrecorded, nil)
			equal(t, "ByCommand", summary.Stat[0].ByCommand, true)
			job.undo()
			p.holds(before)
			job.apply()
			delete(after, "n/empty/")
			p.holds(after)
		})
	}
}

func TestWatcherLeavesGitAlone(t *testing.T) {
	p := newProject(t, files{"a": "1\n", "b": "2\n"})
	p.run(commitAll + "touch b; echo u > u")
	const state = "find .git -type f -exec cksum {} + | sort"
	before := p.run(state)
	job, w := p.watch()
	p.command(w, "rm a b u")
	job.undo()
	equal(t, "the repository", p.run(state), before)
}

func TestOnlyTheCommandsChangesAreRecorded(t *testing.T) {
	p := newProject(t, files{"a": lines("1 2 3"), "old": "o\n"})
	job, w := p.watch()
	p.save(files{"a": lines("user 2 3"), "mine": "m\n"})
	job.write("tool", "t\n")
	p.command(w, "echo command >> a; mv old new")
	p.run("echo later >> new")
	equal(t, "the stat", job.Summary().Stat, []Stat{
		{Path: "a", Status: "modified", Added: 1, ByCommand: true},
		{Path: "new", Status: "renamed", From: "old", ByCommand: true},
		{Path: "tool", Status: "added", Added: 1},
	})
	job.undo()
	p.holds(files{"a": lines("user 2 3"), "mine": "m\n", "old": "o\nlater\n"})
}

func TestAfterWithoutBeforeInACancelledRun(t *testing.T) {
	before := files{"a": "1\n", "b": "2\n", "c": "3\n"}
	p := newProject(t, before)
	job := p.begin(Options{})
	ctx, cancel := context.WithCancel(t.Context())
	w := job.Watch(ctx, p.paths(".", "."))
	defer w.Close()
	cancel()
	<-w.ready
	job.write("a", "ours\n")
	job.write("b", "ours\n")
	job.delete("c")
	p.run("echo command >> b")
	p.ok(w.After(t.Context()))
	equal(t, "the stat", job.Summary().Stat, []Stat{
		{Path: "a", Status: "modified", Added: 1, Removed: 1},
		{Path: "b", Status: "modified", Added: 2, Removed: 1, ByCommand: true},
		{Path: "c", Status: "deleted", Removed: 1},
	})
	job.undo()
	p.holds(before)
}

func TestWritesInOneClockTick(t *testing.T) {
	p := newProject(t, files{"a": "00"})
	job, w := p.watch()
	for i := range 30 {
		p.ok(os.WriteFile(p.abs("a"), []byte("user"), 0o600))
		p.ok(w.Before(t.Context()))
		p.ok(os.WriteFile(p.abs("a"), fmt.Appendf(nil, "%04d", i), 0o600))
		p.ok(w.After(t.Context()))
	}
	equal(t, "the steps", len(job.journal.steps), 30)
}

func TestIgnoredAndSecretFilesStayOut(t *testing.T) {
	p := newProject(t, files{".gitignore": "was\nbuild/\n", ".geminiignore": "private\n", "was": "1", "build/x": "2", "will/y": "3", "test.pem": "public"})
	p.run(commitAll + "echo SECRET > .env; echo SECRET > staged.key; git add staged.key; echo 4 > later")
	job, w := p.watch()
	p.command(w, `printf 'later\nwill\n' > .gitignore; git rm -rq --cached will; echo 5 > private; echo SECRET > new.key
		git add .env; git commit -qm secrets; rm .env staged.key; echo SECRET > test.pem`)
	equal(t, "Changed", job.Changed(), []string{".gitignore"})
	p.command(w, "echo 6 > was; echo 7 > later")
	summary := job.Summary()
	equal(t, "Changed", summary.Changed, []string{".gitignore", "was"})
	equal(t, "Unrecorded", summary.Unrecorded, nil)
}

func TestUnknownContentIsUnrecorded(t *testing.T) {
	p := newProject(t, files{"mixed": "1\r\n2\n", "large": "", "d/c": "3\n", "a": "4\n"})
	p.run("(cd d;" + commitAll + "); git init -q; git config core.autocrlf true; git add mixed")
	p.ok(os.Truncate(p.abs("large"), 17<<20))
	job, w := p.watch()
	p.command(w, "echo x > mixed; mv large moved; rm -rf d; echo y > a")
	want := []string{"d/c", "large", "mixed", "moved"}
	equal(t, "Unrecorded", job.Summary().Unrecorded, want)
	undone := job.undo()
	equal(t, "what the undo wrote", undone.Changed, []string{"a"})
	equal(t, "what it reports as left", undone.Unrecorded, want)
}

func BenchmarkCommandInLargeRepository(b *testing.B) {
	p := newProject(b, files{".gitignore": numbered(30, "*.ext%d\n") + numbered(20, "build%d/\n")})
	for i := range 50_000 {
		if i%100 == 0 {
			p.ok(os.Mkdir(p.abs(fmt.Sprint(i/100)), 0o755))
		}
		p.ok(os.WriteFile(p.abs(fmt.Sprint(i/100, "/", i, ".go")), fmt.Appendln(nil, i%100), 0o600))
	}
	p.run("git init -q; git config gc.auto 0;" + commitAll)
	_, w := p.watch()
	i := 0
	for b.Loop() {
		p.ok(w.Before(b.Context()))
		p.ok(os.WriteFile(p.abs(fmt.Sprint(i/100, "/", i, ".go")), []byte("changed\n"), 0o600))
		p.ok(w.After(b.Context()))
		i++
	}
}
