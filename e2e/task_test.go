package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"gemini-bridge/internal/changeset"
	"gemini-bridge/internal/fakeapi"
)

// gitApply applies a patch with git, from the folder dir.
func (b *bed) gitApply(dir, patch string, flags ...string) {
	b.t.Helper()
	b.write(b.Dir+"/job.patch", patch)
	b.git(append(append([]string{"-C", dir, "apply"}, flags...), b.Dir+"/job.patch")...)
}

func (b *bed) mode(name string) fs.FileMode {
	b.t.Helper()
	info, err := os.Stat(b.path(name))
	must(b.t, err)
	return info.Mode().Perm()
}

func TestTaskReportsWhatHappened(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("app/main.go", "package main\n\nfunc one() {\n\tif ok {\n\t\treturn\n\t}\n}\n\nfunc two() {}\n")
		b.write("app/crlf.txt", "\uFEFFfirst\r\nsecond\r\n")
		b.write("app/wide.txt", "\xff\xfeo\x00l\x00d\x00")
		b.write("app/no newline ü.txt", "end")
		b.write("app/same.txt", "same\n")
		b.write("app/run.sh", "echo old\n")
		b.write("app/old/deep/name.txt", "moves\n")
		b.write("app/gone.txt", "goes\n")
		b.write("lib/util.go", "package util\n")
		must(t, os.Chmod(b.path("app/run.sh"), 0o755))
		b.commit()
		b.API.Script(
			together(edit("main.go", "one", "uno"), edit("main.go", "two", "dos"), edit("main.go", "not in the file", "x"),
				edit("main.go", "if ok {\n    return\n}", "if ok {\n    log()\n    return\n}")),
			together(read("crlf.txt"), read("no newline ü.txt"), read("same.txt"), read("run.sh")),
			together(write("crlf.txt", "first\n2nd\n"), write("no newline ü.txt", "new end"), write("same.txt", "same\n"), write("run.sh", "echo new\n"), edit("wide.txt", "old", "new")),
			together(write("new/dir/q1%20notes.md", "hello\n"), write("empty.txt", ""), edit(b.path("lib/util.go"), "util", "shared"), move("old", "renamed"), remove("gone.txt")),
			fakeapi.Say("All done."),
		)
		r := b.start().ok("gemini_task", args{"prompt": "edit", "cwd": "app", "include_dirs": "../lib"})
		equal(t, r.Changed, []string{
			"../lib/util.go", "crlf.txt", "empty.txt", "gone.txt", "main.go", "new/dir/q1%20notes.md", "no newline ü.txt", "old/deep/name.txt", "renamed/deep/name.txt", "run.sh", "wide.txt",
		})
		equal(t, r.Denied, nil)
		equal(t, b.read("app/main.go"), "package main\n\nfunc uno() {\n\tif ok {\n\t\tlog()\n\t\treturn\n\t}\n}\n\nfunc dos() {}\n")
		equal(t, b.read("app/crlf.txt"), "\uFEFFfirst\r\n2nd\r\n")
		equal(t, b.read("app/wide.txt"), "\xff\xfen\x00e\x00w\x00")
		equal(t, b.mode("app/run.sh"), 0o755)
		equal(t, []bool{b.exists("app/old"), b.exists("app/gone.txt")}, []bool{false, false})
		equal(t, r.Stat[4], changeset.Stat{Path: "main.go", Status: "modified", Added: 3, Removed: 2})
		contains(t, r.Text, "+func uno() {", "- main.go (modified, +3 -2)", "renamed/deep/name.txt (renamed from old/deep/name.txt", "gone.txt (deleted")

		b.gitApply(".", r.Diff, "-R")
		equal(t, b.git("status", "--porcelain"), "")
	})
}

func TestTaskDiffOutsideARepository(t *testing.T) {
	b := newBed(t)
	b.write("sub/a.txt", "old\n")
	r, _ := b.tries(b.start(), "gemini_task", args{"cwd": "sub"}, edit("a.txt", "old", "new"))
	equal(t, b.read("sub/a.txt"), "new\n")
	b.gitApply("sub", r.Diff, "-R")
	equal(t, b.read("sub/a.txt"), "old\n")
}

func TestTaskDiffAcrossRepositories(t *testing.T) {
	b := newBed(t)
	b.git("init", "-q", "app")
	b.write("lib/b.txt", "old\n")
	r, _ := b.plays(b.start(), "gemini_task", args{"cwd": "app", "include_dirs": "../lib"}, write("a.txt", "new\n"), edit("../lib/b.txt", "old", "new"))
	contains(t, r.Note, "start at "+b.Project+".")
	b.gitApply(".", r.Diff, "-R")
	equal(t, b.read("lib/b.txt"), "old\n")
	equal(t, b.exists("app/a.txt"), false)
}

func TestWriteNeverErasesWhatTheModelHasNotSeen(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("a.txt", "one\n")
		b.write("unread.txt", "the only copy\n")
		b.write("locked.txt", "locked\n")
		must(t, os.Chmod(b.path("locked.txt"), 0o444))
		b.steps(does(read("a.txt")), func(*fakeapi.Request) fakeapi.Reply {
			b.write("a.txt", "one\nthe user's line\n")
			return together(write("a.txt", "ONE\n"), write("unread.txt", "x"), edit("a.txt", "one", "1"), edit("locked.txt", "locked", "x"))
		}, does(fakeapi.Say("done")))
		r := b.start().ok("gemini_task", args{"prompt": "go"})
		told := b.lastRequest().ToolResults()
		contains(t, told[1], "Read it, then write again")
		contains(t, told[2], "Read it, then write again")
		equal(t, []string{b.read("a.txt"), b.read("unread.txt")}, []string{"1\nthe user's line\n", "the only copy\n"})
		equal(t, r.Changed, []string{"a.txt"})
		contains(t, denied(r), "locked.txt (permission denied)")
		lacks(t, r.Diff, "+the user's line")
	})
}

func TestTasksThatShareAFileKeepTheirOwnEdits(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		const edits = 8
		var lines []string
		for i := range edits {
			lines = append(lines, fmt.Sprintf("a%d.\n-\nb%d.\n-\n", i, i))
		}
		b.write("shared.txt", strings.Join(lines, ""))
		b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
			if line := fmt.Sprint(r.Prompt(), r.Step(), "."); r.Step() < edits {
				return edit("shared.txt", line, strings.ToUpper(line))
			}
			return fakeapi.Say("done")
		})
		one, two := b.start(), b.start()
		a, bee := one.ok("gemini_task", args{"prompt": "a", "background": true}), two.ok("gemini_task", args{"prompt": "b", "background": true})
		a, bee = one.awaitEnd(a.JobID), two.awaitEnd(bee.JobID)
		equal(t, b.read("shared.txt"), strings.ToUpper(strings.Join(lines, "")))
		lacks(t, a.Diff, "+B")
		lacks(t, bee.Diff, "+A")

		two.ok("gemini_apply", args{"job_id": a.JobID, "undo": true})
		equal(t, b.read("shared.txt"), strings.ReplaceAll(strings.Join(lines, ""), "b", "B"))
	})
}

func TestLongDiffStaysBehindTheNextOffset(t *testing.T) {
	b := newBed(t)
	br := b.start()
	for _, apply := range []bool{true, false} {
		name := fmt.Sprint(apply)
		r, _ := b.plays(br, "gemini_task", args{"apply": apply}, write(name+"1", numbered(4000)), write(name+"2", numbered(4000)), write(name+"3", numbered(4000)))
		equal(t, len(r.Stat), 3)
		contains(t, r.Note, "optional")
		patch := r.Diff + r.Proposed
		if len(patch) > 8192 || len(patch) < 7000 || len(r.Text) > 10_000 {
			t.Errorf("the first page has %d bytes of patch in %d of text", len(patch), len(r.Text))
		}
		for r.NextOffset != 0 {
			r = br.ok("gemini_job", args{"job_id": r.JobID, "offset": r.NextOffset})
			patch += r.Diff + r.Proposed
		}
		if apply {
			b.gitApply(".", patch, "-R")
		} else {
			b.gitApply(".", patch)
		}
		equal(t, b.exists(name+"3"), !apply)
	}
}

func TestBusyFolderHoldsUpNoOther(t *testing.T) {
	b := newBed(t)
	b.write("busy/x", "")
	b.write("free/x", "")
	lock := flock.New(b.path("busy"), flock.SetFlag(os.O_RDONLY))
	must(t, lock.Lock())
	defer lock.Close()
	b.API.Script(write("a.txt", "x"), fakeapi.Say("done"))
	br := b.start()
	waiting := br.ok("gemini_task", args{"prompt": "go", "cwd": "busy", "background": true}).JobID
	eventually(t, "the first request", func() bool { return len(b.API.Requests()) == 1 })
	equal(t, br.ok("gemini_task", args{"prompt": "go", "cwd": "free"}).Changed, []string{"a.txt"})
	equal(t, b.exists("busy/a.txt"), false)
	must(t, lock.Unlock())
	equal(t, br.awaitEnd(waiting).Changed, []string{"a.txt"})
}

func TestWriteNeedsAllOfTheFileInAnEarlierReply(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("a.txt", numbered(10))
		lines := func(first, last int) fakeapi.Reply {
			return fakeapi.Call("read", args{"file_path": "a.txt", "start_line": first, "end_line": last})
		}
		b.API.Script(lines(6, 10), write("a.txt", "partly read"), together(lines(1, 5), write("a.txt", "not yet seen")), write("a.txt", "seen"), fakeapi.Say("done"))
		b.start().ok("gemini_task", args{"prompt": "go"})
		told := b.lastRequest().ToolResults()
		contains(t, told[1], "have not seen all of it")
		contains(t, told[3], "have not seen all of it")
		equal(t, b.read("a.txt"), "seen")
	})
}

func TestAttachmentsShowWhatTheModelsToolsWould(t *testing.T) {
	b := newBed(t)
	b.write("a.txt", "first\n")
	br := b.start()
	r, _ := b.plays(br, "gemini_task", args{"attachments": "a.txt"}, edit("a.txt", "first", "second"))
	again := args{"attachments": "a.txt", "session_id": r.SessionID}
	br.ok("gemini_apply", undoOf(r))
	b.plays(br, "gemini_task", joinArgs(again, args{"apply": false}), edit("a.txt", "first", "third"))
	b.plays(br, "gemini_prompt", again)
	equal(t, b.timesSent(`a.txt ---\nfirst`, `a.txt ---\nthird`), []int{2, 1})
}
