package changeset

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// Each change is made as a task and as a proposal, and taken both ways by Apply and by git.
func TestEveryKindOfChange(t *testing.T) {
	long := lines("1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20")
	odd := []string{"a b", "tab\there", `q"uo\te`, "new\nline", "é日本", " edge ", "-dash", "a c/c d", "x b/y"}
	oddFiles := func(prefix, content string) files {
		all := files{}
		for _, name := range odd {
			all[prefix+name] = content
		}
		return all
	}
	rewrite := func(before, after string) (files, func(task), files) {
		return files{"f": before}, func(t task) { t.write("f", after) }, files{"f": after}
	}
	type scenario struct {
		before files
		edit   func(task)
		after  files
	}
	of := func(before files, edit func(task), after files) scenario { return scenario{before, edit, after} }
	for name, c := range map[string]scenario{
		"far and near edits":  of(rewrite(long, strings.NewReplacer("\n2\n", "\nb\n", "\n9\n", "\n", "\n19\n", "\n19\nx\n").Replace(long))),
		"first line":          of(rewrite("a\n", "x\na\n")),
		"no final line break": of(rewrite("a\nb", "a\nc")),
		"gains a line break":  of(rewrite("a", "a\n")),
		"emptied":             of(rewrite("a\n", "")),
		"filled":              of(rewrite("", "a\n")),
		"CRLF and BOM":        of(rewrite("\ufeffa\r\nb\r\n", "\ufeffx\r\nb\r\n")),
		"lines like a patch":  of(rewrite("-- a\n++ b\n", "\\ x\n@@ y\n")),
		"Latin-1":             of(rewrite("caf\xe9\n", "th\xe9\n")),
		"UTF-16":              of(rewrite("\xff\xfea\x00\n\x00", "\xff\xfeb\x00\n\x00")),
		"mode and content":    of(rewrite("a\n", "#!a\n")),
		"link retargeted":     of(rewrite("-> a", "-> b")),
		"file to link":        of(rewrite("a\n", "-> b")),
		"link to file":        of(rewrite("-> b", "a\n")),
		"new": of(nil, func(t task) {
			t.write("d/e/f", "a\n")
			t.write("g", "")
			t.write("h", "#!")
			t.write("i", "\x00\x01")
			t.write("j", "-> g")
		}, files{"d/e/f": "a\n", "g": "", "h": "#!", "i": "\x00\x01", "j": "-> g"}),
		"deleted":                 of(files{"d/e/f": "a\n", "g": "", "h": "#!", "i": "\x00\x01", "j": "-> g"}, func(t task) { t.delete("d/e/f", "g", "h", "i", "j") }, nil),
		"moved":                   of(files{"d/a": "#!", "l": "-> x"}, func(t task) { t.move("d/a", "e/b"); t.move("l", "m") }, files{"e/b": "#!", "m": "-> x"}),
		"edited and moved twice":  of(files{"a": long}, func(t task) { t.replace("a", "7", "x"); t.move("a", "b"); t.move("b", "c"); t.replace("c", "x", "y") }, files{"c": strings.ReplaceAll(long, "7", "y")}),
		"binary moved and edited": of(files{"a": "\x00a"}, func(t task) { t.move("a", "b"); t.write("b", "\x00b") }, files{"b": "\x00b"}),
		"moved and made again":    of(files{"a": "1\n"}, func(t task) { t.move("a", "b"); t.write("a", "2\n") }, files{"a": "2\n", "b": "1\n"}),
		"moved over a file":       of(files{"a": "1\n", "b": "2\n"}, func(t task) { t.move("a", "b") }, files{"b": "1\n"}),
		"swapped":                 of(files{"a": "1\n", "b": "2\n"}, func(t task) { t.move("a", "t"); t.move("b", "a"); t.move("t", "b") }, files{"a": "2\n", "b": "1\n"}),
		"file to folder":          of(files{"a": "1\n"}, func(t task) { t.move("a", "t"); t.move("t", "a/b") }, files{"a/b": "1\n"}),
		"odd names edited": of(oddFiles("", "1\n"), func(t task) {
			for _, name := range odd {
				t.write(name, "2\n")
			}
		}, oddFiles("", "2\n")),
		"odd names moved": of(oddFiles("", "1\n"), func(t task) {
			for _, name := range odd {
				t.move(name, "to "+name)
			}
		}, oddFiles("to ", "1\n")),
		"odd names deleted": of(oddFiles("", ""), func(t task) { t.delete(odd...) }, nil),
	} {
		for _, propose := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " propose=", propose), func(t *testing.T) {
				p := newProject(t, c.before)
				job := p.begin(Options{Propose: propose})
				c.edit(job)
				summary := job.Summary()
				equal(t, "Changed", job.Changed(), summary.Changed)
				stored, err := p.store.Summary(job.id)
				p.ok(err)
				equal(t, "the stored summary", stored, summary)
				patch := summary.Diff + summary.Proposed
				if !utf8.ValidString(patch) {
					t.Errorf("the patch is not UTF-8: %q", patch)
				}
				if propose {
					p.holds(c.before)
					equal(t, "the patch of the apply", job.apply().Diff, patch)
				}
				p.holds(c.after)
				p.gitApply("-R", patch)
				p.holds(c.before)
				p.gitApply("", patch)
				p.holds(c.after)
				for range 2 {
					undone := job.undo()
					p.holds(c.before)
					equal(t, "the files of the undo", len(undone.Changed) > 0 && !undone.Already && job.undo().Already, true)
					job.apply()
					p.holds(c.after)
					equal(t, "a second apply is Already", job.apply().Already, true)
				}
			})
		}
	}
}

func TestSummary(t *testing.T) {
	p := newProject(t, files{"sub/a": lines("1 2 3"), "sub/old": "x\n", "gone": "y\n", "sub/same": "s\n"})
	p.run("git init -q --object-format=sha256")
	set, err := p.store.Begin(t.Context(), Options{ID: "j", Dir: p.paths("sub")[0]})
	p.ok(err)
	job := task{set, p, "j"}
	defer job.Close()
	job.replace("sub/a", "2", "x\ny")
	job.move("sub/old", "sub/new")
	job.delete("gone")
	job.write("sub/bin", "\x00")
	job.write("sub/same", "t\n")
	job.write("sub/same", "s\n")
	p.ok(job.set("sub/GEMINI.md", fileOf("g\n"), true))

	got := job.Summary()
	p.gitApply("-R", got.Diff)
	p.gitApply("", got.Proposed)
	got.Diff, got.Proposed = "", ""
	equal(t, "the summary", got, Summary{
		Changed: []string{"../gone", "a", "bin", "new", "old"}, Protected: []string{"GEMINI.md"}, Dir: p.abs("sub"), Base: p.root,
		Stat: []Stat{
			{Path: "../gone", Status: "deleted", Removed: 1},
			{Path: "GEMINI.md", Status: "added", Added: 1, Proposed: true},
			{Path: "a", Status: "modified", Added: 2, Removed: 1},
			{Path: "bin", Status: "added"},
			{Path: "new", Status: "renamed", From: "old"},
		},
	})
}

func TestRunWithoutChangesWritesNothing(t *testing.T) {
	p := newProject(t, files{"a": "1"})
	job := p.begin(Options{BuildsOn: "expired"})
	job.write("a", "1")
	job.delete("missing")
	job.Watch(t.Context(), p.paths(".")).Close()
	job.Close()
	for _, id := range []string{job.id, "../a", ""} {
		if _, err := p.store.Apply(t.Context(), id, true, workspace.Guard{}); !fault.Is(err, fault.Invalid) {
			t.Errorf("Apply(%q) = %v", id, err)
		}
	}
	if _, err := os.Stat(p.home); err == nil {
		t.Error("the store's folder was made")
	}
}

func TestDiffLeavesOutOtherPeoplesLines(t *testing.T) {
	p := newProject(t, files{"a": lines("1 2 3 4 5")})
	job := p.begin(Options{})
	job.replace("a", "1", "one")
	p.save(files{"a": lines("one 2 user 4 5")})
	job.replace("a", "5", "five")
	equal(t, "the stat", job.Summary().Stat, []Stat{{Path: "a", Status: "modified", Added: 2, Removed: 2}})
	p.gitApply("-R", job.Summary().Diff)
	p.holds(files{"a": lines("1 2 user 4 5")})

	// A change to one of our own lines cannot be on both sides of one patch.
	p.save(files{"a": lines("uno 2 user 4 five")})
	job.replace("a", "4", "four")
	if diff := job.Summary().Diff; strings.Count(diff, "diff --git") != 2 || strings.Contains(diff, "+uno") {
		t.Errorf("the diff is\n%s", diff)
	}
}

func TestOverlay(t *testing.T) {
	p := newProject(t, files{"a": "1", "b": "2"})
	job := p.begin(Options{})
	p.ok(job.set("a", fileOf("held"), true))
	job.replace("a", "held", "still held")
	job.move("a", "c")
	job.write("b", "written")
	p.holds(files{"a": "1", "b": "written"})
	var seen []string
	for _, c := range job.Held() {
		seen = append(seen, fmt.Sprint(c.Path.RelativeTo(p.root), " ", c.To.Exists, " ", string(c.To.Data)))
	}
	equal(t, "the overlay", seen, []string{"a false ", "c true still held"})
	if _, held := job.Load(p.paths("b")[0]); held {
		t.Error("a written file is held")
	}
}

func TestFilesOfOneCallAreHeldOneByOne(t *testing.T) {
	before := files{"d/a": "1\n", "d/held": "2\n", "e/b": "3\n", "e/held": "4\n"}
	p := newProject(t, before)
	job := p.begin(Options{})
	p.ok(job.Move(t.Context(), p.paths("d/a", "d/held"), p.paths("n/a", "n/held"), func(_, _ []workspace.File) ([]bool, error) {
		return []bool{false, true}, nil
	}))
	p.ok(job.Update(t.Context(), p.paths("e/held", "e/b"), func([]workspace.File) ([]workspace.File, []bool, error) {
		return make([]workspace.File, 2), []bool{true, false}, nil
	}))
	p.holds(files{"n/a": "1\n", "d/held": "2\n", "e/held": "4\n"})
	equal(t, "Protected", job.Summary().Protected, []string{"d/held", "e/held", "n/held"})
	job.undo()
	p.holds(before)
}

func TestWriteIsRefusedWithoutAJournal(t *testing.T) {
	p := newProject(t, files{"a": "1"})
	p.ok(os.WriteFile(p.home, nil, 0o600))
	job := p.begin(Options{})
	if err := job.set("a", fileOf("2"), false); !fault.Is(err, fault.Unavailable) || !strings.Contains(err.Error(), "--state-dir") {
		t.Errorf("the error is %v", err)
	}
	p.holds(files{"a": "1"})
	equal(t, "Changed", job.Changed(), nil)

	p.ok(os.Remove(p.home))
	job.write("a", "3")
	job.undo()
	p.holds(files{"a": "1"})
}

func TestFailedWriteTakesBackTheCall(t *testing.T) {
	p := newProject(t, files{"a": "1", "locked": "2"})
	p.ok(os.Chmod(p.abs("locked"), 0o444))
	job := p.begin(Options{})
	err := job.Update(t.Context(), p.paths("a", "d/new", "locked"), func([]workspace.File) ([]workspace.File, []bool, error) {
		return []workspace.File{{}, fileOf("x"), fileOf("y")}, nil, nil
	})
	if !fault.Is(err, fault.Denied) {
		t.Errorf("the error is %v", err)
	}
	p.holds(files{"a": "1", "locked": "2"})
	stored, err := p.store.Summary(job.id)
	p.ok(err)
	equal(t, "Changed", slices.Concat(job.Changed(), stored.Changed), nil)
}

func TestSaveDuringAWriteIsPlannedAgain(t *testing.T) {
	p := newProject(t, files{"a": lines("1 2")})
	job := p.begin(Options{})
	p.store.checkpoint = sync.OnceFunc(func() { p.save(files{"a": lines("1 2 user")}) })
	job.replace("a", "1", "one")
	p.holds(files{"a": lines("one 2 user")})

	saves := 0
	p.store.checkpoint = func() { saves++; p.save(files{"b": fmt.Sprint(saves)}) }
	if err := job.set("b", fileOf("ours"), false); !errors.Is(err, errChanged) {
		t.Errorf("the error is %v", err)
	}
	equal(t, "Changed", job.Changed(), []string{"a"})
}

func TestRefusals(t *testing.T) {
	p := newProject(t, files{"a": "1", "huge": ""})
	p.ok(os.Truncate(p.abs("huge"), maxCallBytes+1))
	job := p.begin(Options{})
	accept := func(_, _ []workspace.File) ([]bool, error) { return nil, nil }
	for what, c := range map[string]struct {
		err  error
		want fault.Kind
	}{
		"a huge file":    {job.tryDelete("huge"), fault.TooLarge},
		"too many files": {job.Update(t.Context(), make([]workspace.Path, maxCallFiles+1), nil), fault.TooLarge},
		"huge content":   {job.set("a", workspace.File{Exists: true, Data: make([]byte, workspace.MaxTextSize+1)}, false), fault.TooLarge},
		"a folder":       {job.tryDelete("."), fault.Invalid},
		"onto itself":    {job.Move(t.Context(), p.paths("a"), p.paths("a"), accept), fault.Invalid},
		"a missing file": {job.Move(t.Context(), p.paths("b"), p.paths("a"), accept), fault.Invalid},
	} {
		if !fault.Is(c.err, c.want) {
			t.Errorf("%s: the error is %v, want %s", what, c.err, c.want)
		}
	}
	job.journal.bytes = maxSetBytes - 2
	job.write("a", "2")
	if err := job.set("a", fileOf("3"), false); !fault.Is(err, fault.TooLarge) {
		t.Errorf("past the set's limit, the error is %v", err)
	}
	job.journal.bytes = 0
	if job.Close(); job.set("a", fileOf("4"), false) == nil {
		t.Error("a closed set took a change")
	}
}

func TestConcurrentTasksKeepTheirOwnLines(t *testing.T) {
	const workers = 8
	var before strings.Builder
	for i := range workers {
		fmt.Fprintf(&before, "line %d\n", i)
	}
	p := newProject(t, files{"a": before.String()})
	jobs := []task{p.begin(Options{}), p.begin(Options{})}
	var all sync.WaitGroup
	for i := range workers {
		all.Go(func() {
			jobs[i%2].replace("a", fmt.Sprint("line ", i), fmt.Sprint("job ", i%2, " edit ", i))
			jobs[i%2].Changed()
			jobs[i%2].Summary()
		})
	}
	all.Wait()
	jobs[0].undo()
	if now := p.content()["a"]; strings.Contains(now, "job 0") || strings.Count(now, "job 1") != workers/2 {
		t.Errorf("after one undo, the file is\n%s", now)
	}
	jobs[1].undo()
	p.holds(files{"a": before.String()})
}

func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func BenchmarkFiftyEdits(b *testing.B) {
	for _, count := range []int{500, 50_000} {
		for _, propose := range []bool{false, true} {
			b.Run(fmt.Sprint("lines=", count, ",propose=", propose), func(b *testing.B) {
				text := numbered(count, "line %d. It is of about the usual size\n")
				p := newProject(b, nil)
				for b.Loop() {
					p.save(files{"a": text})
					job := p.begin(Options{Propose: propose})
					for i := range 50 {
						job.replace("a", fmt.Sprint("line ", i*count/50, "."), "edited")
					}
					job.Summary()
					job.Close()
				}
			})
		}
	}
}

func BenchmarkSummaryOfRewrite(b *testing.B) {
	p := newProject(b, files{"a": numbered(10_000, "old %d\n}\n")})
	job := p.begin(Options{})
	job.write("a", numbered(10_000, "new %d\n}\n"))
	for b.Loop() {
		job.Summary()
	}
}
