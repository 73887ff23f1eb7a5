package e2e

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
)

func undoOf(r result) args  { return args{"job_id": r.JobID, "undo": true} }
func applyOf(r result) args { return args{"job_id": r.JobID} }

func TestProposalLeavesTheProjectUntouched(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("a.txt", "committed\n")
		b.write("gone.txt", "needle\n")
		b.write("old.txt", "moves\n")
		b.commit()
		b.write("a.txt", "committed\nuncommitted\n")
		before := b.git("status", "--porcelain", "--ignored") + b.git("diff")
		br := b.start()

		first, told := b.plays(br, "gemini_task", args{"apply": false},
			edit("a.txt", "uncommitted", "needle"), write("new/b.txt", "needle\n"), remove("gone.txt"), move("old.txt", "moved.txt"),
			read("a.txt"), search("needle"), fakeapi.Call("list", nil), read("gone.txt"))
		contains(t, told[4], "2\tneedle")
		contains(t, told[5], "a.txt:2:", "new/b.txt:1:")
		contains(t, told[6], "a.txt\nmoved.txt\nnew/")
		lacks(t, told[5]+told[6], "gone.txt", "old.txt")
		contains(t, told[7], "does not exist")
		equal(t, first.Changed, nil)
		equal(t, first.Diff, "")
		contains(t, first.Text, "not written:", "new/b.txt (added", "gemini_apply")

		second, _ := b.tries(br, "gemini_task", args{"session_id": first.SessionID}, edit("new/b.txt", "needle", "pin"))
		contains(t, second.Proposed, "+pin", "-uncommitted")
		_, seen := b.tries(br, "gemini_prompt", args{"session_id": first.SessionID}, read("new/b.txt"))
		contains(t, seen, "pin")
		br.fails("gemini_task", args{"prompt": "x", "session_id": first.SessionID, "apply": true}, fault.Invalid, second.JobID)
		equal(t, b.git("status", "--porcelain", "--ignored")+b.git("diff"), before)
		b.gitApply(".", second.Proposed, "--check")

		must(t, br.Close())
		br = b.start()
		equal(t, br.ok("gemini_apply", applyOf(second)).Changed, []string{"a.txt", "gone.txt", "moved.txt", "new/b.txt", "old.txt"})
		equal(t, b.read("a.txt")+b.read("new/b.txt")+b.read("moved.txt"), "committed\nneedle\npin\nmoves\n")
		third, _ := b.tries(br, "gemini_task", args{"session_id": first.SessionID}, edit("new/b.txt", "pin", "nail"))
		equal(t, third.Changed, []string{"new/b.txt"})

		br.ok("gemini_apply", undoOf(third))
		br.ok("gemini_apply", undoOf(second))
		equal(t, b.git("status", "--porcelain", "--ignored")+b.git("diff"), before)
	})
}

func TestProposalDoesNotCombineWithCommands(t *testing.T) {
	b := newBed(t)
	br := b.start("--max-access", "full", "--allow", "true")
	br.fails("gemini_task", args{"prompt": "x", "apply": false, "verify": "true"}, fault.Invalid, "does not combine with verify")
	br.fails("gemini_task", args{"prompt": "x", "apply": false, "access": "full"}, fault.Invalid, "does not combine with full")
	equal(t, len(b.API.Requests()), 0)
}

func TestUndoMergesWithLaterEdits(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("a.txt", "1\n2\n3\n4\n")
		b.write("b.txt", "old\n")
		br := b.start()
		r, _ := b.plays(br, "gemini_task", nil, edit("a.txt", "1", "one"), edit("b.txt", "old", "new"), write("c.txt", "made\n"))
		files := func() string { return b.read("a.txt") + b.read("b.txt") + fmt.Sprint(b.exists("c.txt")) }

		b.write("a.txt", "one\n2\nthe user's\n4\n")
		equal(t, br.ok("gemini_apply", undoOf(r)).Changed, []string{"a.txt", "b.txt", "c.txt"})
		contains(t, br.ok("gemini_apply", undoOf(r)).Response, "nothing was changed")
		equal(t, files(), "1\n2\nthe user's\n4\nold\nfalse")
		br.ok("gemini_apply", applyOf(r))
		equal(t, br.ok("gemini_apply", applyOf(r)).Changed, nil)
		equal(t, files(), "one\n2\nthe user's\n4\nnew\ntrue")

		b.write("b.txt", "the user's\n")
		equal(t, br.fails("gemini_apply", undoOf(r), fault.Invalid, "Nothing was changed", "conflicts: b.txt").Conflicts, []string{"b.txt"})
		equal(t, files(), "one\n2\nthe user's\n4\nthe user's\ntrue")
	})
}

func TestUndoAfterAKill(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("untracked.txt", "the only copy\n")
		b.API.Script(read("untracked.txt"), write("untracked.txt", "replaced\n"), b.hangs(""))
		br := b.start()
		r := br.ok("gemini_task", args{"prompt": "go", "background": true})
		eventually(t, "the write", func() bool { return b.read("untracked.txt") == "replaced\n" })
		br.fails("gemini_apply", undoOf(r), fault.Invalid, "still running")
		must(t, br.Cmd.Process.Kill())

		br = b.start()
		contains(t, br.awaitEnd(r.JobID).Diff, "-the only copy")
		br.ok("gemini_apply", undoOf(r))
		equal(t, b.read("untracked.txt"), "the only copy\n")
	})
}

func TestUndoOutlivesTheJobsRecord(t *testing.T) {
	b := newBed(t)
	br := b.start()
	r, _ := b.tries(br, "gemini_task", nil, write("a.txt", "x"))
	question, _ := b.plays(br, "gemini_prompt", nil)
	must(t, os.Remove(b.path(stateDir+"/jobs/"+r.JobID+".json")))
	br.ok("gemini_apply", undoOf(r))
	equal(t, b.exists("a.txt"), false)

	for _, id := range []string{question.JobID, "../jobs/" + question.JobID, "unknown"} {
		br.fails("gemini_apply", args{"job_id": id}, fault.Invalid, "no such changes")
	}
	equal(t, slices.Contains(b.start("--max-access", "read").toolNames(), "gemini_apply"), false)
}
