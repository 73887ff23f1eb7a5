package changeset

import (
	"archive/zip"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

func (t task) logPath() string { return t.p.store.dir.File(logFile(t.id)) }

// killedDuring runs a command that gets no last look. Whatever follows comes after the command's time.
func (t task) killedDuring(w *Watcher, command string, meanwhile func()) {
	const clockTick = 40 * time.Millisecond
	t.p.Helper()
	t.p.ok(w.Before(t.p.Context()))
	meanwhile()
	t.p.run(command)
	w.Close()
	t.Close()
	time.Sleep(clockTick)
	t.p.ok(os.Chtimes(t.logPath(), time.Time{}, time.Now().Add(-afterlife)))
	time.Sleep(clockTick)
	t.p.restart()
}

func (p *project) unzip(path string) files {
	p.Helper()
	found := files{}
	if path == "" {
		return found
	}
	archive, err := zip.OpenReader(path)
	p.ok(err)
	defer func() { _ = archive.Close() }()
	for _, f := range archive.File {
		content, err := fs.ReadFile(archive, f.Name)
		p.ok(err)
		found[f.Name] = string(content)
	}
	return found
}

func TestUndoAfterAKillDuringACommand(t *testing.T) {
	for name, setUp := range map[string]string{"without git": "", "with git": commitAll} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{"clean": "1\n", "dirty": "2\n", "d/old": "3\n", "first": "4\n", "ours": lines("5 6")})
			p.run(setUp + "echo more >> dirty; echo 7 > untracked; echo SECRET > .env")
			want := p.content()
			job, w := p.watch()
			p.command(w, "rm first")
			p.save(files{"untracked": "saved between the commands\n"})
			want["untracked"] = "saved between the commands\n"
			job.killedDuring(w, "echo x | tee clean dirty >> ours; rm untracked; mv d e; echo y > new", func() { job.write("ours", lines("5 tool 6")) })
			log, err := os.ReadFile(job.logPath())
			p.ok(err)
			equal(t, "a secret is in the log", strings.Contains(string(log), "SECRET"), false)

			summary, err := p.store.Summary(job.id)
			p.ok(err)
			equal(t, "Changed", summary.Changed, strings.Fields("clean d/old dirty e/old first new ours untracked"))
			equal(t, "what is left", append(summary.InDoubt, summary.Unrecorded...), nil)
			equal(t, "the log is kept", p.store.hasLog(job.id), false)
			job.undo()
			p.holds(want)
		})
	}
}

func TestEditsAfterAKillAreNotTheCommands(t *testing.T) {
	for name, c := range map[string]struct {
		command, user, inDoubt string
		old, want              files
	}{
		"a save": {
			"echo x | tee a b", "echo user >> a; echo user >> d/c", "a d/c",
			files{"a": "1\n", "d/c": "3\n"}, files{"a": "x\nuser\n", "b": "2\n", "d/c": "3\nuser\n"},
		},
		"a new file": {"echo x > a", "echo user > n", "n", nil, files{"a": "1\n", "b": "2\n", "d/c": "3\n", "n": "user\n"}},
		"a deletion": {"echo x > a", "rm b", "b", files{"b": "2\n"}, files{"a": "1\n", "d/c": "3\n"}},
		"a renamed folder": {
			"echo x > d/c", "mv d e", "d/c e/c",
			files{"d/c": "3\n"}, files{"a": "1\n", "b": "2\n", "e/c": "x\n"},
		},
		"a link for a folder": {
			"true", "mv d e; ln -s e d", "d d/c e/c",
			files{"d/c": "3\n"}, files{"a": "1\n", "b": "2\n", "d": "-> e", "e/c": "3\n"},
		},
		"one end of a move": {
			"mv d/c m", "touch d/n", "d/c d/n m",
			files{"d/c": "3\n"}, files{"a": "1\n", "b": "2\n", "d/n": "", "m": "3\n"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{"a": "1\n", "b": "2\n", "d/c": "3\n"})
			job, w := p.watch()
			job.killedDuring(w, c.command, func() {})
			p.run(c.user)
			for range 2 {
				undone := job.undo()
				p.holds(c.want)
				equal(t, "InDoubt", undone.InDoubt, strings.Fields(c.inDoubt))
				equal(t, "the old content", p.unzip(undone.OldContent), c.old)
				equal(t, "Already", undone.Already, false)
			}
		})
	}
}

func TestDamagedLogStillAllowsAnUndo(t *testing.T) {
	p := newProject(t, files{"a": "1\n", "b": "2\n"})
	job, w := p.watch()
	job.write("a", "tool\n")
	job.killedDuring(w, "echo x > b", func() {})
	info, err := os.Stat(job.logPath())
	p.ok(err)
	p.ok(os.Truncate(job.logPath(), info.Size()-1))
	equal(t, "Unrecorded", job.undo().Unrecorded, []string{"."})
	p.holds(files{"a": "1\n", "b": "x\n"})
}

func TestLogGrowsWithTheChangesAndGoesWithTheRun(t *testing.T) {
	text := numbered(10_000, "line %d\n")
	p := newProject(t, files{"clean": text})
	p.run(commitAll + "cp clean untracked")
	job, w := p.watch()
	for range 3 {
		p.command(w, "true")
	}
	first, err := os.Stat(job.logPath())
	p.ok(err)
	if first.Size() > int64(len(text))*3/2 || first.Mode() != 0o600 {
		t.Errorf("the log has mode %v and %d bytes, for an uncommitted file of %d", first.Mode(), first.Size(), len(text))
	}
	time.Sleep(3 * heartbeat)
	later, err := os.Stat(job.logPath())
	p.ok(err)
	equal(t, "the heart beats", later.ModTime().After(first.ModTime()), true)

	w.Close()
	job.Close()
	equal(t, "the log is kept", p.store.hasLog(job.id), false)
	if _, err := p.store.Apply(t.Context(), job.id, true, workspace.Guard{}); !fault.Is(err, fault.Invalid) {
		t.Errorf("the error is %v", err)
	}
}

func TestCommandIsRefusedWithoutALog(t *testing.T) {
	p := newProject(t, files{"a": "1\n"})
	job, w := p.watch()
	p.ok(os.MkdirAll(job.logPath(), 0o700))
	if err := w.Before(t.Context()); !fault.Is(err, fault.Unavailable) {
		t.Errorf("the error is %v", err)
	}
}
