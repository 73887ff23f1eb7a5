//go:build soak

package soak

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/testbed"
)

// fourAtATime runs step n times, and returns how long each took, in rising order.
func fourAtATime(t *testing.T, n int, step func(i int) error) []time.Duration {
	t.Helper()
	took := make([]time.Duration, n)
	calls, ctx := errgroup.WithContext(t.Context())
	calls.SetLimit(4)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		calls.Go(func() error {
			began := time.Now()
			defer func() { took[i] = time.Since(began) }()
			return step(i)
		})
	}
	must(t, calls.Wait())
	slices.Sort(took)
	return took
}

// peaks are the most that a bed's processes came to.
type peaks struct {
	totalMB float64
	workers int
	seen    map[int]bool // every worker
}

// watch samples the bed's processes until the function that it returns is called.
func watch(bed *testbed.Bed) (stop func() peaks) {
	done, result := make(chan struct{}), make(chan peaks)
	go func() {
		p := peaks{seen: map[int]bool{}}
		for {
			workers, total := bed.Workers(), 0.0
			for _, process := range bed.Processes() {
				// A worker's child, before exec, would count the worker's memory twice.
				if !strings.Contains(process.Command, " --acp ") || slices.Contains(workers, process.PID) {
					total += testbed.ResidentMB(process.PID)
				}
			}
			for _, pid := range workers {
				p.seen[pid] = true
			}
			p.totalMB, p.workers = max(p.totalMB, total), max(p.workers, len(workers))
			select {
			case <-done:
				result <- p
				return
			case <-time.After(250 * time.Millisecond):
			}
		}
	}()
	return func() peaks {
		close(done)
		return <-result
	}
}

// leftovers are what a bridge holds once its workers have retired.
type leftovers struct{ goroutines, descriptors, tempFiles int }

// atRest waits for the workers to retire, counts, and ends the bridge: its
// goroutines are counted in the dump that SIGQUIT makes.
func atRest(t *testing.T, bed *testbed.Bed, client *testbed.Client, dump string) leftovers {
	t.Helper()
	if !within(hangLimit, func() bool { return len(bed.Workers()) == 0 }) {
		t.Fatal("the workers did not retire")
	}
	time.Sleep(time.Second)
	descriptors, fdErr := os.ReadDir("/proc/" + strconv.Itoa(client.Cmd.Process.Pid) + "/fd")
	tempFiles, tempErr := os.ReadDir(bed.Temp)
	must(t, errors.Join(fdErr, tempErr, client.Cmd.Process.Signal(syscall.SIGQUIT)))
	// Closing its input any sooner would end a goroutine before the dump.
	within(hangLimit, func() bool { return len(bed.Processes()) == 0 })
	_ = client.Close()
	stacks, err := os.ReadFile(dump)
	must(t, err)
	ours := regexp.MustCompile(`(?m)^created by (gemini-bridge|github\.com|sync|context)`).FindAll(stacks, -1)
	return leftovers{len(ours), len(descriptors), len(tempFiles)}
}

// onEachEngine runs a test on one engine after the other.
func onEachEngine(t *testing.T, test func(*testing.T, engine.Name)) {
	for _, name := range testbed.Engines {
		t.Run(string(name), func(t *testing.T) { test(t, name) })
	}
}

func TestManyConversations(t *testing.T) { onEachEngine(t, manyConversations) }

func manyConversations(t *testing.T, name engine.Name) {
	bed := newBed(t, name)
	dump := filepath.Join(bed.Dir, "stderr")
	launch := func() *testbed.Client {
		client, err := testbed.Launch(t.Context(), bed.Command("/bin/sh", "-c", `exec "$0" --idle-timeout 3s 2>"$1"`, binary, dump))
		must(t, err)
		t.Cleanup(func() { _ = client.Close() })
		_, err = ask(t.Context(), client, "opening", nil)
		must(t, err)
		return client
	}
	before := atRest(t, bed, launch(), dump)

	client, n := launch(), scaled(2000, 200)
	stop := watch(bed)
	took := fourAtATime(t, n, func(i int) error {
		_, err := ask(t.Context(), client, fmt.Sprint("conversation ", i), nil)
		return err
	})
	peak, bridgeMB := stop(), testbed.PeakResidentMB(client.Cmd.Process.Pid)
	after := atRest(t, bed, client, dump)

	p95, slowest := took[n*95/100], took[n-1]
	t.Logf("%d conversations on %d workers: median %v, 95%% %v, slowest %v; bridge %.0f MB, with its CLI processes %.0f MB; at rest %+v",
		n, len(peak.seen), took[n/2], p95, slowest, bridgeMB, peak.totalMB, after)
	if bridgeMB > 60 || peak.totalMB > 1000 || name == engine.CLI && len(peak.seen) < 2 {
		t.Error("want under 60 MB and 1,000 MB, across retirements")
	}
	const idleConnections = 8 // to the API, which are kept for the next call
	if after.goroutines > before.goroutines || after.descriptors > before.descriptors+idleConnections || after.tempFiles > 0 || before.goroutines == 0 {
		t.Errorf("after one conversation it held %+v", before)
	}
}

func TestTenProjectsOnOneCLI(t *testing.T) {
	bed := newBed(t, engine.CLI)
	const projects = 10
	for i := range projects {
		must(t, testbed.WriteFile(filepath.Join(bed.Project, fmt.Sprint(i), "x"), ""))
	}
	client := start(t, bed, "--wait", "90s")
	stop := watch(bed)
	var calls errgroup.Group
	for i := range projects {
		calls.Go(func() error {
			var last testbed.Result
			for turn := range scaled(10, 2) {
				var err error
				if last, err = ask(t.Context(), client, fmt.Sprint("project ", i, " turn ", turn), testbed.Args{"cwd": fmt.Sprint(i), "session_id": last.SessionID}); err != nil {
					return err
				}
			}
			return nil
		})
	}
	must(t, calls.Wait())
	peak := stop()
	t.Logf("%d workers in all, at most %d at once, %.0f MB", len(peak.seen), peak.workers, peak.totalMB)
	if len(peak.seen) != 1 {
		t.Error("want one worker")
	}
}

func TestThreeServersShareOneHome(t *testing.T) { onEachEngine(t, threeServersShareOneHome) }

func threeServersShareOneHome(t *testing.T, name engine.Name) {
	bed := newBed(t, name)
	servers := []*testbed.Client{start(t, bed), start(t, bed), start(t, bed)}
	n := scaled(150, 15)
	took := fourAtATime(t, n, func(i int) error {
		first, err := ask(t.Context(), servers[i%3], fmt.Sprint("opening ", i), nil)
		if err != nil {
			return err
		}
		if _, err := ask(t.Context(), servers[(i+1)%3], fmt.Sprint("follow-up ", i), testbed.Args{"session_id": first.SessionID}); err != nil {
			return err
		}
		stored, err := call(t.Context(), servers[(i+2)%3], "gemini_job", testbed.Args{"job_id": first.JobID})
		if err == nil && stored.Response != first.Response {
			err = fmt.Errorf("job %s reads: %s", first.JobID, stored.Text)
		}
		return err
	})
	t.Logf("%d conversations, each across three servers: median %v, slowest %v", n, took[n/2], took[n-1])
}
