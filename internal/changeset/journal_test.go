package changeset

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"gemini-bridge/internal/changeset/delta"
	"gemini-bridge/internal/store"
	"gemini-bridge/internal/workspace"
)

func (t task) journalPath() string { return t.p.store.dir.File(journalFile(t.id)) }

func TestJournalIsPrivateAndGrowsWithTheEdits(t *testing.T) {
	text := numbered(20_000, "line %d. It is of about the usual size\n")
	p := newProject(t, files{"a": "v0;\n" + text + "v0;\n"})
	job := p.begin(Options{})
	for i := range 10 {
		job.replace("a", fmt.Sprint("v", i, ";"), fmt.Sprint("v", i+1, ";")) // This changes both ends.
	}
	job.undo()
	job.apply()
	info, err := os.Stat(job.journalPath())
	p.ok(err)
	if info.Size() > int64(len(text))*3/2 || info.Mode() != 0o600 {
		t.Errorf("the journal has mode %v and %d bytes, for a file of %d", info.Mode(), info.Size(), len(text))
	}
	p.holds(files{"a": "v10;\n" + text + "v10;\n"})
}

func TestNameThatIsNotUTF8(t *testing.T) {
	p := newProject(t, nil)
	job := p.begin(Options{})
	if err := job.set("caf\xe9", fileOf("1\n"), false); err != nil {
		t.Skip("this file system refuses the name:", err)
	}
	job.undo()
	p.holds(nil)
}

func TestUnreadableJournals(t *testing.T) {
	p := newProject(t, files{"a": "abc"})
	job := p.begin(Options{})
	job.write("a", "xyz")
	job.Close()
	good, err := os.ReadFile(job.journalPath())
	p.ok(err)
	for _, c := range []struct {
		old, next string
		want      error
	}{
		{`"version":1`, `"version":2`, store.ErrNewer},
		{`"YWJj"`, `"YWJk"`, delta.ErrDamaged},
		{`"made":1`, `"made":2`, errDamaged},
	} {
		p.ok(os.WriteFile(job.journalPath(), bytes.Replace(good, []byte(c.old), []byte(c.next), 1), 0o600))
		if _, err := p.store.Apply(t.Context(), job.id, true, workspace.Guard{}); !errors.Is(err, c.want) {
			t.Errorf("with %s, the error is %v", c.next, err)
		}
	}
	p.holds(files{"a": "xyz"})
}

func TestOldJournalsExpire(t *testing.T) {
	p := newProject(t, nil)
	old := p.begin(Options{})
	old.write("a", "1")
	old.Close()
	then := time.Now().AddDate(0, 0, -keepDays-1)
	p.ok(errors.Join(os.Chtimes(old.journalPath(), then, then), os.Chtimes(p.store.dir.LockFile(old.id), then, then)))
	p.restart()
	job := p.begin(Options{})
	job.write("b", "1")
	job.Close()
	if _, err := p.store.Summary(old.id); err == nil || !strings.Contains(err.Error(), "expired") {
		t.Errorf("the error is %v", err)
	}
}

func FuzzJournal(f *testing.F) {
	p := newProject(f, files{"a": lines("1 2 3"), "b": "\x00"})
	job := p.begin(Options{})
	job.replace("a", "2", "x")
	job.move("a", "d/c")
	job.delete("b")
	p.ok(job.set("held", fileOf("-> a"), true))
	job.undo()
	job.apply()
	seed, err := os.ReadFile(job.journalPath())
	p.ok(err)
	f.Add(bytes.ReplaceAll(seed, []byte(p.root), []byte("/project")))
	f.Fuzz(func(_ *testing.T, content []byte) {
		j := p.store.newJournal("j", header{})
		if j.decode(store.WholeLines(content)) != nil {
			return
		}
		if j.open != nil {
			j.settle()
		}
		steps, _ := j.toApply(nil)
		summarize(j.Dir, j.onDisk(), steps, j.unrecorded)
	})
}
