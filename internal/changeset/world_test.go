package changeset

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/store"
	"gemini-bridge/internal/workspace"
)

var errKilled = errors.New("killed")

// killedAt runs work, and stops it dead at its nth checkpoint. As with a real kill,
// only the locks are released, and the journal may end in half a line.
func (t task) killedAt(n int, work func()) (killed bool) {
	s := t.journal.store
	s.checkpoint = func() {
		if n--; n == 0 {
			panic(errKilled)
		}
	}
	defer func() {
		s.checkpoint = func() {}
		cause := recover()
		if killed = cause != nil; !killed {
			return
		} else if err, _ := cause.(error); !errors.Is(err, errKilled) {
			panic(cause)
		}
		t.journal.unsaved = nil
		t.Close()
		if file, err := os.OpenFile(t.journalPath(), os.O_WRONLY|os.O_APPEND, 0); err == nil {
			_, err = file.WriteString(`{"batch":{"purp`)
			t.p.ok(errors.Join(err, file.Close()))
		}
	}()
	work()
	return false
}

func TestKillAtEveryPoint(t *testing.T) {
	before := files{"a": lines("1 2 3"), "d/b": "b\n", "d/c": "#!c\n", "m": "m\n", "l": "-> a"}
	after := files{"a": lines("1 x 3"), "n/new": "#!\n", "e/m": "m\nmore\n", "l": "-> m"}
	edit := func(job task) {
		job.replace("a", "2", "x")
		job.delete("d/b", "d/c")
		job.write("n/new", "#!\n")
		job.move("m", "e/m")
		job.write("e/m", "m\nmore\n")
		job.write("l", "-> m")
	}
	t.Run("of the run", func(t *testing.T) {
		for n, killed := 2, true; killed; n++ {
			p := newProject(t, before)
			job := p.begin(Options{})
			killed = job.killedAt(n, func() { edit(job) })
			left := p.content()
			summary, err := p.store.Summary(job.id)
			p.ok(err)
			if summary.Diff == "" {
				p.holds(before)
				continue
			}
			p.gitApply("-R", summary.Diff)
			p.holds(before)
			p.gitApply("", summary.Diff)
			job.undo()
			p.holds(before)
			job.apply()
			maps.DeleteFunc(left, func(name, _ string) bool { return strings.HasSuffix(name, "/") })
			p.holds(left)
		}
	})
	for _, c := range []struct{ undo, thenUndo bool }{{false, false}, {false, true}, {true, false}, {true, true}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			for n, killed := 1, true; killed; n++ {
				p := newProject(t, before)
				job := p.begin(Options{Propose: !c.undo})
				edit(job)
				job.Close()
				killed = job.killedAt(n, func() { job.toggle(c.undo) })
				job.cleanly(job.toggle(c.thenUndo))
				p.holds(map[bool]files{true: before, false: after}[c.thenUndo])
			}
		})
	}
}

func TestKillInsideAWriteLeavesNoLitter(t *testing.T) {
	p := newProject(t, nil)
	job := p.begin(Options{})
	job.killedAt(2, func() { job.write("d/a", "1") })
	p.save(files{"d/" + store.TempName(): "half"})
	if _, err := p.store.Apply(t.Context(), job.id, true, workspace.Guard{}); !fault.Is(err, fault.Invalid) {
		t.Errorf("the error is %v", err)
	}
	p.holds(nil)
}

// world is a project in which tasks and a user edit the same files. Every file has
// numbered slots, and each slot is changed at most once, by one author. So the model
// knows what each file must hold when any choice of tasks is in force.
type world struct {
	*project
	random  *rand.Rand
	tasks   []*worldTask
	changes map[string]slotChange // by slot
}

type slotChange struct {
	by   *worldTask // nil for the user
	text string
}

type worldTask struct {
	task
	running, inForce bool
	own              string // the present name of a file that only this task moves
	made             files
}

const (
	worldTasks = 3
	worldSlots = 8
)

// render returns what a file must hold. Fixed lines part its slots.
func (w *world) render(file string) string {
	var text strings.Builder
	for i := range worldSlots {
		slot := fmt.Sprint(file, ":", i, "\n")
		if c, changed := w.changes[slot]; changed && (c.by == nil || c.by.inForce) {
			slot = c.text
		}
		fmt.Fprint(&text, slot, "after ", i, "\n}\n")
	}
	return text.String()
}

// names returns where each of the model's files must be.
func (w *world) names() map[string]string {
	names := map[string]string{"shared0": "shared0", "shared1": "shared1"}
	for i, t := range w.tasks {
		if names[fmt.Sprint("own", i)] = fmt.Sprint("own", i); t.inForce {
			names[fmt.Sprint("own", i)] = t.own
		}
	}
	return names
}

func (w *world) expected() files {
	want := files{}
	for file, name := range w.names() {
		want[name] = w.render(file)
	}
	for _, t := range w.tasks {
		if t.inForce {
			maps.Copy(want, t.made)
		}
	}
	return want
}

// pick returns a slot that nobody has changed, and what to put there.
func (w *world) pick(file string) (slot, text string, ok bool) {
	slot = fmt.Sprint(file, ":", w.random.IntN(worldSlots), "\n")
	_, taken := w.changes[slot]
	fresh := fmt.Sprint("new ", w.random.Uint32(), "\n")
	return slot, []string{"", fresh, fresh + slot, slot + fresh + "}\n"}[w.random.IntN(4)], !taken
}

// userEdits changes one slot, wherever a task that was killed has left the file.
func (w *world) userEdits() {
	slot, text, ok := w.pick(slices.Sorted(maps.Keys(w.names()))[w.random.IntN(2+worldTasks)])
	for name, content := range w.content() {
		if ok && strings.Contains(content, slot) {
			w.save(files{name: strings.Replace(content, slot, text, 1)})
			w.changes[slot] = slotChange{nil, text}
		}
	}
}

func (w *world) taskEdits(i int) {
	t := w.tasks[i]
	var act, note func()
	switch fresh := fmt.Sprint("dir", i, "/", w.random.Uint32()); w.random.IntN(5) {
	case 0:
		act, note = func() { t.write(fresh, "made\n") }, func() { t.made[fresh] = "made\n" }
	case 1:
		act, note = func() { t.move(t.own, fresh) }, func() { t.own = fresh }
	default:
		file := []string{"shared0", "shared1", fmt.Sprint("own", i)}[w.random.IntN(3)]
		slot, text, ok := w.pick(file)
		if !ok {
			return
		}
		w.changes[slot] = slotChange{nil, slot} // The slot is taken even if a kill prevents the edit.
		name := map[bool]string{false: file, true: t.own}[strings.HasPrefix(file, "own")]
		act, note = func() { t.replace(name, slot, text) }, func() { w.changes[slot] = slotChange{t, text} }
	}
	onDisk, held := w.content(), t.Summary().Proposed
	if !t.killedAt(1+w.random.IntN(40), act) {
		note()
		return
	}
	t.running = false
	if stored, _ := w.store.Summary(t.id); !maps.Equal(onDisk, w.content()) || stored.Proposed != held {
		note()
	}
	w.userEdits() // The step in doubt must be judged rightly even so.
}

// toggle applies or undoes a task. The first try may be killed, and may go the other way.
func (w *world) toggle(t *worldTask, undo bool) {
	call := func(undo bool) {
		applied, err := w.store.Apply(w.Context(), t.id, undo, workspace.Guard{})
		if !fault.Is(err, fault.Invalid) { // The task may have changed nothing.
			w.ok(err)
		}
		t.cleanly(applied)
	}
	t.Close()
	t.running, t.inForce = false, !undo
	t.killedAt(1+w.random.IntN(12), func() { call(w.random.IntN(2) == 0) })
	w.userEdits()
	call(undo)
}

func TestWorld(t *testing.T) {
	for seed := range uint64(25) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := &world{project: newProject(t, nil), random: rand.New(rand.NewPCG(seed, 0)), changes: map[string]slotChange{}}
			for i := range worldTasks {
				propose := w.random.IntN(3) == 0
				w.tasks = append(w.tasks, &worldTask{w.begin(Options{Propose: propose}), true, !propose, fmt.Sprint("own", i), files{}})
			}
			w.save(w.expected())
			for range 40 {
				switch i, roll := w.random.IntN(worldTasks), w.random.IntN(12); {
				case roll < 2:
					w.userEdits()
				case w.tasks[i].running && roll < 11:
					w.taskEdits(i)
				default:
					w.toggle(w.tasks[i], w.random.IntN(2) == 0)
				}
				got := w.content()
				maps.DeleteFunc(got, func(name, _ string) bool { return strings.HasSuffix(name, "/") }) // A kill can leave a folder until the next apply.
				equal(t, "the files", got, w.expected())
			}
			for _, undo := range []bool{false, true} {
				for _, i := range w.random.Perm(worldTasks) {
					w.toggle(w.tasks[i], undo)
				}
				w.holds(w.expected())
			}
		})
	}
}
