package changeset

import (
	"testing"
	"time"
)

func TestStartedTellsTheUsersSavesFromARunningCommands(t *testing.T) {
	const clockTick = 40 * time.Millisecond
	p := newProject(t, files{"saved": "1\n", "changed": "2\n", "deleted": "3\n", "ours": "4\n"})
	running, w := p.watch()
	time.Sleep(clockTick)
	p.save(files{"saved": "user\n", "new": "user\n"})
	running.write("ours", "tool\n")
	time.Sleep(clockTick)
	since := time.Now()
	time.Sleep(clockTick)
	p.run("echo early >> changed; echo early >> ours; rm deleted")
	p.ok(w.Started(t.Context(), since))
	p.run("echo late >> saved")
	p.ok(w.After(t.Context()))

	equal(t, "Changed", running.Summary().Changed, []string{"changed", "deleted", "ours", "saved"})
	running.undo()
	p.holds(files{"saved": "user\n", "new": "user\n", "changed": "2\n", "deleted": "3\n", "ours": "4\n"})
}
