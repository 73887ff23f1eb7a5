package changeset

import (
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

func TestUndoKeepsLaterEdits(t *testing.T) {
	p := newProject(t, files{"a": lines("1 2 3 4"), "old": lines("x y")})
	job := p.begin(Options{})
	job.replace("a", "2", "two")
	job.move("old", "new")
	p.save(files{"a": lines("1 two next far"), "new": lines("x y user")})
	after := p.content()

	job.undo()
	p.holds(files{"a": lines("1 2 next far"), "old": lines("x y user")})
	job.apply()
	p.holds(after)

	job.undo()
	p.save(files{"a": lines("1 two next far")})
	equal(t, "a second undo is Already", job.undo().Already, true)
	equal(t, "the user's file", p.content()["a"], lines("1 two next far"))
}

func TestApplyBringsBackExactlyWhatUndoReplaced(t *testing.T) {
	p := newProject(t, files{"a": lines("1 2 3")})
	job := p.begin(Options{})
	job.write("a", lines("x 1 2 3 y"))
	p.save(files{"a": lines("x user 1 2 3")})
	job.undo()
	p.holds(files{"a": lines("user 1 2 3")})
	job.apply()
	p.holds(files{"a": lines("x user 1 2 3")})
}

func TestTaskUndoneWithGitCanBeAppliedAgain(t *testing.T) {
	p := newProject(t, files{"a": "1\n"})
	job := p.begin(Options{})
	job.write("a", "2\n")
	job.move("a", "b")
	p.gitApply("-R", job.Summary().Diff)
	equal(t, "Already", job.undo().Already, true)
	job.apply()
	p.holds(files{"b": "2\n"})
}

func TestConflictChangesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		edit    func(task)
		command string
		want    string
	}{
		"the same line":          {func(t task) { t.replace("d/a", "2", "x") }, `printf '1\ny\n3\n' > d/a`, "d/a"},
		"an edited new file":     {func(t task) { t.write("n", "1\n") }, "echo 2 >> n", "n"},
		"a deleted edited file":  {func(t task) { t.replace("d/a", "2", "x") }, "rm d/a", "d/a"},
		"a name that is taken":   {func(t task) { t.move("d/a", "b") }, "mkdir d; echo new > d/a", "d/a"},
		"a folder in the way":    {func(t task) { t.delete("d/a") }, "mkdir -p d/a; touch d/a/x", "d/a"},
		"a file in the way":      {func(t task) { t.delete("d/a") }, "touch d", "d/a"},
		"a link on the way":      {func(t task) { t.replace("d/a", "2", "x") }, "mv d e; ln -s e d", "d/a"},
		"a link out of the root": {func(t task) { t.delete("d/a") }, "ln -s .. d", "d/a"},
		"a link in its place":    {func(t task) { t.replace("d/a", "2", "x") }, "mv d/a e; ln -s ../e d/a", "d/a"},
		"UTF-16":                 {func(t task) { t.replace("wide", "a", "x") }, `printf 'c\0\n\0' >> wide`, "wide"},
		"a new secret":           {func(t task) { t.replace(".env", "1", "x") }, "echo KEY=secret >> .env", ".env"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{"d/a": lines("1 2 3"), "other": "1", "wide": "\xff\xfea\x00\n\x00b\x00\n\x00", ".env": lines("1 2")})
			job := p.begin(Options{})
			job.write("other", "2")
			c.edit(job)
			p.run(c.command)
			before := p.content()
			equal(t, "the outcome", job.toggle(true), Applied{Summary: Summary{Dir: p.root, Base: p.root}, Conflicts: []string{c.want}})
			p.holds(before)
		})
	}
}

func TestConflictingSaveDuringAnUndoChangesNothing(t *testing.T) {
	p := newProject(t, files{"a": "1", "b": "1"})
	job := p.begin(Options{})
	job.write("a", "2")
	job.write("b", "2")
	p.store.checkpoint = sync.OnceFunc(func() { p.save(files{"b": "user"}) })
	equal(t, "the conflicts", job.toggle(true).Conflicts, []string{"b"})
	p.holds(files{"a": "2", "b": "user"})
}

func TestFoldersAndModes(t *testing.T) {
	before := files{"empty/": "", "also/": "", "full/sub/a": "1", "mine/x": "2"}
	p := newProject(t, before)
	p.ok(os.Chmod(p.abs("full/sub/a"), 0o460))
	job := p.begin(Options{})
	job.write("empty/new/deep/b", "3")
	job.write("also/temporary", "4")
	job.delete("also/temporary", "full/sub/a")
	job.write("full", "a file now")
	job.write("mine/y", "5")
	job.write("shared/z", "6")
	p.holds(files{"empty/new/deep/b": "3", "also/": "", "full": "a file now", "mine/x": "2", "mine/y": "5", "shared/z": "6"})
	p.run("rm mine/x; touch shared/user")

	job.undo()
	p.holds(files{"empty/": "", "also/": "", "full/sub/a": "1", "mine/": "", "shared/user": ""})
	info, err := os.Stat(p.abs("full/sub/a"))
	p.ok(err)
	equal(t, "the mode", info.Mode(), 0o460)
	job.apply()
	equal(t, "the file in the folder's place", p.content()["full"], "a file now")
}

func TestProtectedFilesComeBackAsAPatch(t *testing.T) {
	p := newProject(t, files{"a": "1\n", "ci.yml": "2\n", ".gitignore": "x\n", "x": "ignored"})
	job := p.begin(Options{Propose: true})
	job.write("a", "applied\n")
	p.ok(job.set("held", fileOf("3\n"), true))
	job.move("ci.yml", ".github/workflows/ci.yml")
	job.write(".gitignore", "y\n")
	equal(t, "an undo before any apply is Already", job.undo().Already, true)

	applied := job.apply()
	equal(t, "Changed", applied.Changed, []string{"a"})
	equal(t, "Protected", applied.Protected, []string{".github/workflows/ci.yml", ".gitignore", "ci.yml", "held"})
	again := job.apply()
	equal(t, "a second apply", !again.Already && again.Proposed == applied.Proposed && job.pending() == NothingPending, true)
	p.gitApply("", applied.Proposed)
	p.holds(files{"a": "applied\n", ".github/workflows/ci.yml": "2\n", ".gitignore": "y\n", "x": "ignored", "held": "3\n"})
	equal(t, "an apply with nothing left is Already", job.apply().Already, true)
}

func TestUndoJudgesOnlyNames(t *testing.T) {
	p := newProject(t, files{".gitignore": "", "x": "", "RULES.md": "1\n"})
	job := p.begin(Options{})
	job.write(".gitignore", "x\n")
	job.write("RULES.md", "2\n")
	job.Close()
	undone, err := p.store.Apply(t.Context(), job.id, true, workspace.Guard{InstructionNames: []string{"RULES.md"}})
	p.ok(err)
	p.holds(files{".gitignore": "", "x": "", "RULES.md": "2\n"})
	equal(t, "Protected", undone.Protected, []string{"RULES.md"})
	equal(t, "what an undo without that guard writes", job.undo().Changed, []string{"RULES.md"})
	equal(t, "what the apply writes", job.apply().Changed, []string{".gitignore", "RULES.md"})
}

func TestFollowUps(t *testing.T) {
	// Each follow-up builds on the line of the one before, which a plain merge would repeat or refuse.
	states := []files{{"a": lines("1 2 3")}, {"a": lines("1 x 2 3"), "n": "x\n"}, {"a": lines("1 2 3 x"), "n": "y\n"}, {"a": lines("1 2 3 x z"), "m": "y\n"}}
	for _, order := range [][]int{{1, 2, 3}, {3, 2, 1}, {2, 1, 3}, {1, 3, 2}} {
		p := newProject(t, states[0])
		jobs := []task{{}}
		for i := 1; i <= 3; i++ {
			job := p.begin(Options{Propose: true, BuildsOn: jobs[i-1].id})
			if job.write("a", states[i]["a"]); i < 3 {
				job.write("n", states[i]["n"])
			} else {
				job.move("n", "m")
			}
			job.Close()
			jobs = append(jobs, job)
		}
		reached := 0
		for _, i := range order {
			equal(t, "an apply is pending", jobs[i].pending() == ApplyPending, i > reached)
			equal(t, "Already", jobs[i].apply().Already, i < reached)
			reached = max(reached, i)
			p.holds(states[reached])
		}
		for i := 3; i > 0; i-- {
			jobs[i].undo()
		}
		p.holds(states[0])
		jobs[3].apply()
		p.holds(states[3])
	}
}

func TestWhatCarriesOver(t *testing.T) {
	p := newProject(t, files{"merges": lines("1 2 3"), "conflicts": "1\n", "done": "1\n"})
	first := p.begin(Options{Propose: true})
	for _, name := range []string{"merges", "conflicts", "done"} {
		first.replace(name, "1", "x")
	}
	first.Close()
	p.save(files{"merges": lines("1 2 user"), "conflicts": "user\n", "done": "x\n"})

	second := p.begin(Options{BuildsOn: first.id})
	equal(t, "the held files", len(second.Held()), 1)
	f, _ := second.Load(p.paths("merges")[0])
	equal(t, "the rebased file", string(f.Data), lines("x 2 user"))
	stored, err := p.store.Summary(second.id)
	p.ok(err)
	equal(t, "the dropped files", [][]string{second.Dropped(), second.Summary().Dropped, stored.Dropped}, [][]string{{"conflicts"}, {"conflicts"}, {"conflicts"}})
	equal(t, "the job that has them", stored.DroppedFrom, first.id)
	second.apply()
	p.save(files{"merges": lines("1 2 user")})
	equal(t, "what an applied job passes on", len(p.begin(Options{BuildsOn: second.id}).Held()), 0)
}

func TestOwnChangesLeaveOutWhatCarriesOver(t *testing.T) {
	p := newProject(t, nil)
	first := p.begin(Options{Propose: true})
	first.write("a", "1")
	second := p.begin(Options{Propose: true, BuildsOn: first.id})
	equal(t, "at the start", second.HasOwnChanges(), false)
	second.delete("a")
	equal(t, "after it takes the proposal back", second.HasOwnChanges(), true)
}

func TestUndoNamesTheFollowUpThatAppliedAProposal(t *testing.T) {
	p := newProject(t, files{"a": "1\n"})
	first := p.begin(Options{Propose: true})
	first.write("a", "2\n")
	idle := p.begin(Options{Propose: true, BuildsOn: first.id})
	last := p.begin(Options{Propose: true, BuildsOn: idle.id})
	last.write("b", "3\n")
	last.apply()
	for _, job := range []task{first, idle} {
		job.Close()
		if _, err := p.store.Apply(t.Context(), job.id, true, workspace.Guard{}); !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), last.id) {
			t.Errorf("the error is %v", err)
		}
	}
	p.holds(files{"a": "2\n", "b": "3\n"})
	last.undo()
	equal(t, "Already", first.undo().Already, true)
	p.holds(files{"a": "1\n"})
}

func TestUndoOfAProposalAppliedByHand(t *testing.T) {
	before := files{"a": lines("1 2 3 4"), "gone": "g\n", "old": "o\n"}
	after := files{"a": lines("1 x y 2 3 4"), "new": "n\n", "moved": "o\n"}
	for name, c := range map[string]struct {
		flags     string
		thenApply bool
	}{"wholly": {"", false}, "wholly, and again by the job": {"", true}, "one file, and the rest by the job": {"--include=a", true}} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, before)
			job := p.begin(Options{Propose: true})
			job.replace("a", "2", "x\n2")
			job.replace("a", "2", "y\n2")
			job.write("new", "n\n")
			job.delete("gone")
			job.move("old", "moved")
			if p.gitApply(c.flags, job.Summary().Proposed); c.thenApply {
				job.apply()
			}
			p.run("echo user >> a")
			job.undo()
			p.holds(files{"a": before["a"] + "user\n", "gone": "g\n", "old": "o\n"})
			equal(t, "a second undo is Already", job.undo().Already, true)
			job.apply()
			p.holds(files{"a": after["a"] + "user\n", "new": "n\n", "moved": "o\n"})
		})
	}
}

func TestUndoOfAProposalUnderLaterEditsConflicts(t *testing.T) {
	p := newProject(t, nil)
	job := p.begin(Options{Propose: true})
	job.write("a", "1\n")
	p.save(files{"a": "1\nuser\n"})
	equal(t, "the conflicts", job.toggle(true).Conflicts, []string{"a"})
}

func TestProposalOfProtectedFilesAwaitsNoApply(t *testing.T) {
	p := newProject(t, nil)
	job := p.begin(Options{Propose: true})
	p.ok(job.set("held", fileOf("1\n"), true))
	job.write("AGENTS.md", "Only the guard knows of this one.\n")
	equal(t, "before an apply", job.pending(), ProtectedPending)
	equal(t, "Already", job.apply().Already, false)
	equal(t, "after it", job.pending(), ProtectedPending)
	p.gitApply("", job.Summary().Proposed)
	equal(t, "after the caller has made the changes", job.pending(), NothingPending)
	undone := job.undo()
	equal(t, "what an undo leaves to the caller", undone.Protected, []string{"AGENTS.md", "held"})
	equal(t, "Already", undone.Already, false)
}

func TestRunningJobIsRefused(t *testing.T) {
	p := newProject(t, nil)
	job := p.begin(Options{})
	job.write("a", "1")
	for range 2 {
		if _, err := p.store.Apply(t.Context(), job.id, true, workspace.Guard{}); !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "still running") {
			t.Errorf("the error is %v", err)
		}
		p.restart()
	}
}

func TestServersTakeTurns(t *testing.T) {
	p := newProject(t, files{"a": lines("1 2")})
	job := p.begin(Options{Propose: true})
	job.write("a", lines("1 x 2"))
	job.Close()
	var servers sync.WaitGroup
	var wrote atomic.Int32
	for range 4 {
		servers.Go(func() {
			applied, err := NewStore(p.store.dir.Path, p.ws).Apply(t.Context(), job.id, false, workspace.Guard{})
			if err != nil {
				t.Error(err)
			} else if !applied.Already {
				wrote.Add(1)
			}
		})
	}
	servers.Wait()
	equal(t, "the calls that wrote", wrote.Load(), 1)
	p.holds(files{"a": lines("1 x 2")})
}

func TestAnotherProjectsJobIsUnknown(t *testing.T) {
	p, other := newProject(t, nil), newProject(t, nil)
	job := p.begin(Options{Propose: true})
	job.write("a", "1")
	other.store, other.jobs = NewStore(p.store.dir.Path, other.ws), 1
	_, applyErr := other.store.Apply(t.Context(), job.id, false, workspace.Guard{})
	_, summaryErr := other.store.Summary(job.id)
	for _, err := range []error{applyErr, summaryErr} {
		if err == nil || err.Error() != noChanges(job.id).Error() {
			t.Errorf("the error is %v", err)
		}
	}
	equal(t, "what carries over", len(other.begin(Options{BuildsOn: job.id}).Held()), 0)
}
