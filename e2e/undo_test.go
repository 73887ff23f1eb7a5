package e2e

import (
	"archive/zip"
	"io/fs"
	"testing"
	"time"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
)

func TestFollowUpReportsAProposalThatNoLongerMerges(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("a.txt", "one\n")
		b.write("b.txt", "b\n")
		br := b.start()
		first, _ := b.plays(br, "gemini_task", args{"apply": false}, edit("a.txt", "one", "ONE"), write("c.txt", "kept\n"))
		b.write("a.txt", "one, says the user\n")

		second, _ := b.tries(br, "gemini_task", args{"session_id": first.SessionID}, edit("b.txt", "b", "B"))
		equal(t, second.Conflicts, []string{"a.txt"})
		contains(t, second.Note, "a.txt", first.JobID)
		contains(t, second.Proposed, "+B", "+kept")
		contains(t, b.sentToModel(), "read these again: a.txt")
		contains(t, br.ok("gemini_job", applyOf(first)).Proposed, "+ONE")
	})
}

func TestEmptyFollowUpToAProposalFails(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		br := b.start()
		first, _ := b.tries(br, "gemini_task", args{"apply": false}, write("a.txt", "a\n"))
		b.API.Script(fakeapi.Reply{})
		r := br.call("gemini_task", args{"prompt": "now add tests", "session_id": first.SessionID})
		equal(t, r.Raw.IsError, true)
		contains(t, r.Proposed, "+a")
	})
}

func TestUndoOfAProposalThatWasAppliedInAnotherWay(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("a.txt", "a\n")
		br := b.start()
		first, _ := b.tries(br, "gemini_task", args{"apply": false}, edit("a.txt", "a", "A"))
		second, _ := b.tries(br, "gemini_task", args{"session_id": first.SessionID}, write("b.txt", "b\n"))
		br.ok("gemini_apply", applyOf(second))
		br.fails("gemini_apply", undoOf(first), fault.Invalid, second.JobID)
		br.ok("gemini_apply", undoOf(second))

		b.gitApply(".", first.Proposed)
		equal(t, br.ok("gemini_apply", undoOf(first)).Changed, []string{"a.txt"})
		equal(t, b.read("a.txt"), "a\n")
	})
}

func TestConversationGoesOnAfterAProposalOfProtectedFiles(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		br := b.start()
		first, _ := b.tries(br, "gemini_task", args{"apply": false}, write(".github/workflows/ci.yml", "on: push\n"))
		equal(t, br.ok("gemini_apply", applyOf(first)).Response, "Nothing was written.")

		// Only a caller that asks for it gets files written.
		second, _ := b.tries(br, "gemini_task", args{"session_id": first.SessionID}, write("AGENTS.md", "rules\n"))
		contains(t, second.Note, "Nothing was written")
		third, _ := b.tries(br, "gemini_task", args{"session_id": first.SessionID, "apply": true}, write("a.txt", "a\n"))
		equal(t, third.Changed, []string{"a.txt"})
		equal(t, br.ok("gemini_apply", applyOf(third)).Response, "Nothing was written.")
	})
}

func TestOnlyTheProtectedFilesOfAFolderAreHeld(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		for _, name := range []string{"old/a.go", "old/AGENTS.md", "gone/b.go", "gone/AGENTS.md"} {
			b.write(name, name+"\n")
		}
		br := b.start()
		r, told := b.plays(br, "gemini_task", nil, move("old", "fresh"), remove("gone"), edit("fresh/a.go", "old", "fresh"))
		contains(t, told[0], "except for each protected file: old/AGENTS.md")
		contains(t, told[1], "except for each protected file: gone/AGENTS.md")
		equal(t, r.Changed, []string{"fresh/a.go", "gone/b.go", "old/a.go"})
		equal(t, b.read("fresh/a.go")+b.read("old/AGENTS.md")+b.read("gone/AGENTS.md"), "fresh/a.go\nold/AGENTS.md\ngone/AGENTS.md\n")
		b.gitApply(".", r.Proposed, "--check")

		br.ok("gemini_apply", undoOf(r))
		equal(t, b.read("old/a.go")+b.read("gone/b.go"), "old/a.go\ngone/b.go\n")
	})
}

func TestUndoKeepsAHiddenFileThatACommandMoved(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write(".gitignore", "local.ini\n")
		b.write("a.txt", "a\n")
		b.commit()
		b.write("local.ini", "the only copy\n")
		b.write(".env", "A=the only copy\n")
		br := b.start("--max-access", "full")
		r, _ := b.tries(br, "gemini_task", args{"access": "full"}, b.runs("mv local.ini app.ini; mv .env dev.vars.txt; echo more >> a.txt"))
		lacks(t, r.Text, "the only copy")
		contains(t, r.Note, "app.ini, dev.vars.txt")

		equal(t, br.ok("gemini_apply", undoOf(r)).Changed, []string{"a.txt"})
		equal(t, b.read("app.ini")+b.read("dev.vars.txt"), "the only copy\nA=the only copy\n")
	})
}

func TestUndoAfterAKillDuringACommand(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("tracked.txt", "committed\n")
		b.commit()
		b.write("notes.txt", "the only copy\n")
		b.write("shared.txt", "before\n")
		b.API.Script(b.runs("echo replaced | tee tracked.txt shared.txt > notes.txt; sleep 100"), fakeapi.Say("done"))
		br := b.start("--max-access", "full")
		r := br.ok("gemini_task", args{"prompt": "go", "access": "full", "background": true})
		eventually(t, "the writes", func() bool {
			return b.read("tracked.txt")+b.read("shared.txt")+b.read("notes.txt") == "replaced\nreplaced\nreplaced\n"
		})
		time.Sleep(time.Second) // The kill is far enough from both writes for their times to tell them apart.
		must(t, br.Cmd.Process.Kill())
		time.Sleep(time.Second)
		b.write("shared.txt", "the user's\n")

		br = b.start()
		equal(t, br.awaitEnd(r.JobID).Changed, []string{"notes.txt", "tracked.txt"})
		undone := br.ok("gemini_apply", undoOf(r))
		equal(t, b.read("notes.txt")+b.read("tracked.txt")+b.read("shared.txt"), "the only copy\ncommitted\nthe user's\n")

		kept := b.path(stateDir + "/changesets/" + r.JobID + ".zip")
		contains(t, undone.Note, "shared.txt", kept)
		archive, err := zip.OpenReader(kept)
		must(t, err)
		defer func() { _ = archive.Close() }()
		old, err := fs.ReadFile(archive, "shared.txt")
		must(t, err)
		equal(t, string(old), "before\n")
	})
}
