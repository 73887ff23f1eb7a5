//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/store"
)

// TestNoLineIsLostWhateverHappens lets tasks on two servers and a user edit the same
// files, and kills servers at random points. Every writer has lines of its own.
func TestNoLineIsLostWhateverHappens(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := &world{bed: newBedOn(t, map[bool]engine.Name{true: engine.CLI, false: engine.API}[seed == 0]), random: rand.New(rand.NewPCG(seed, 0))}
			w.play()
		})
	}
}

const worldFiles, worldTasks, worldSlots = 2, 4, 6

type world struct {
	*bed
	mu        sync.Mutex
	random    *rand.Rand
	servers   [2]*bridge
	userEdits []string // the lines that the user has changed
	confirmed []string // the lines that a task was told it had changed
}

func slot(writer string, n int) (file, line string) {
	return fmt.Sprintf("%d.txt", n%worldFiles), fmt.Sprintf("%s-%d.", writer, n)
}

func (w *world) play() {
	writers := []string{"user", "t0", "t1", "t2", "t3"}
	original := map[string]string{}
	for n := range worldSlots {
		for _, writer := range writers {
			file, line := slot(writer, n)
			original[file] += line + "\nbelow " + strings.TrimSuffix(line, ".") + "\n"
		}
	}
	for file, content := range original {
		w.write(file, content)
	}
	release := make(chan struct{})
	w.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
		<-release
		return w.reply(r)
	})
	var jobs []string
	w.servers = [2]*bridge{w.start(), w.start()}
	for i := range worldTasks {
		jobs = append(jobs, w.servers[i%2].ok("gemini_task", args{"prompt": writers[i+1], "background": true}).JobID)
	}
	close(release)

	survivor := w.start()
	for _, id := range jobs {
		survivor.awaitEnd(id)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	all := w.read("0.txt") + w.read("1.txt")
	contains(w.t, all, slices.Concat(w.userEdits, w.confirmed)...)
	equal(w.t, len(w.confirmed) > 0, true)

	w.random.Shuffle(len(jobs), func(i, j int) { jobs[i], jobs[j] = jobs[j], jobs[i] })
	for _, id := range jobs {
		if r := survivor.call("gemini_apply", args{"job_id": id, "undo": true}); r.Error != nil {
			contains(w.t, r.Text, "no such changes") // It was killed before its first.
		}
	}
	for file, want := range original {
		for _, line := range w.userEdits {
			want = strings.Replace(want, strings.ToLower(line), line, 1)
		}
		equal(w.t, w.read(file), want)
	}
}

// reply plays one step of a task. Meanwhile the user may save, and a server may be killed.
func (w *world) reply(r *fakeapi.Request) fakeapi.Reply {
	w.mu.Lock()
	defer w.mu.Unlock()
	if results := r.ToolResults(); len(results) > 0 && strings.Contains(results[len(results)-1], "Edited") {
		_, line := slot(r.Prompt(), r.Step()-1)
		w.confirmed = append(w.confirmed, strings.ToUpper(line))
	}
	if n := len(w.userEdits); n < worldSlots && w.random.IntN(3) == 0 {
		w.userSaves(slot("user", n))
	}
	if r.Step() > 1 && w.random.IntN(12) == 0 {
		victim := w.servers[w.random.IntN(2)].Cmd.Process
		time.AfterFunc(time.Duration(w.random.IntN(5000))*time.Microsecond, func() { _ = victim.Kill() })
	}
	if r.Step() == worldSlots {
		return fakeapi.Say("done")
	}
	file, line := slot(r.Prompt(), r.Step())
	return edit(file, line, strings.ToUpper(line))
}

// userSaves takes the bridge's lock, because a careless editor would itself erase
// an edit that came between its read and its save.
func (w *world) userSaves(file, line string) {
	folder, err := os.Open(w.Project)
	must(w.t, err)
	defer folder.Close()
	must(w.t, syscall.Flock(int(folder.Fd()), syscall.LOCK_EX))
	must(w.t, store.WriteAtomic(w.path(file), []byte(strings.Replace(w.read(file), line, strings.ToUpper(line), 1)), 0o644))
	w.userEdits = append(w.userEdits, strings.ToUpper(line))
}
