//go:build soak

package soak

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/testbed"
)

// ordeal is one bridge that suffers one fault after another.
type ordeal struct {
	t        *testing.T
	bed      *testbed.Bed
	client   *testbed.Client
	random   *rand.Rand
	session  string            // a conversation that must outlast every fault
	finished map[string]string // answers by job, none of which may be lost
	failOnce sync.Map          // replies by prompt
}

// A fault strikes the call with this prompt.
var faults = []struct {
	name   string
	strike func(o *ordeal, prompt string)
}{
	{"kill a worker", func(o *ordeal, prompt string) { o.during(prompt, func(func()) { o.signalWorkers(syscall.SIGKILL) }) }},
	{"freeze a worker", func(o *ordeal, prompt string) { o.during(prompt, func(func()) { o.signalWorkers(syscall.SIGSTOP) }) }},
	{"cancel", func(o *ordeal, prompt string) { o.during(prompt, func(cancel func()) { cancel() }) }},
	{"drop the connection", apiFault(fakeapi.Reply{Parts: fakeapi.Say("echo: ").Parts, Drop: true})},
	{"429", apiFault(fakeapi.Fail(429, "RESOURCE_EXHAUSTED", "Too many requests. Please retry in 0.1s."))},
	{"503", apiFault(fakeapi.Fail(503, "UNAVAILABLE", "The model is overloaded."))},
	{"unwritable state", func(o *ordeal, prompt string) {
		// A file in the folder's place stops root too.
		jobs := filepath.Join(o.bed.Home, ".local/state/gemini-bridge/jobs")
		must(o.t, errors.Join(os.Rename(jobs, jobs+".away"), os.WriteFile(jobs, nil, 0o600)))
		o.mustAnswer(prompt, "")
		must(o.t, errors.Join(os.Remove(jobs), os.Rename(jobs+".away", jobs)))
	}},
	{"kill the bridge", func(o *ordeal, prompt string) {
		o.during(prompt, func(func()) { _ = o.client.Cmd.Process.Kill() })
		_ = o.client.Close()
		if !within(3*time.Second, func() bool { return len(o.bed.Processes()) == 0 }) {
			o.t.Errorf("processes outlived the bridge: %v", o.bed.Processes())
		}
		o.client = start(o.t, o.bed, "--wait", "90s")
	}},
}

func apiFault(reply fakeapi.Reply) func(*ordeal, string) {
	return func(o *ordeal, prompt string) {
		o.failOnce.Store(prompt, reply)
		o.during(prompt, func(func()) {})
	}
}

func TestSeededFaults(t *testing.T) {
	const ordeals = 4
	for seed := range uint64(ordeals) {
		name := testbed.Engines[seed/2]
		t.Run(fmt.Sprint("seed ", seed, " on ", name), func(t *testing.T) {
			t.Parallel()
			o := &ordeal{t: t, bed: newBed(t, name), random: rand.New(rand.NewPCG(seed, 7)), finished: map[string]string{}}
			o.bed.API.Handle(o.reply)
			o.client = start(t, o.bed, "--wait", "90s")
			o.session = o.mustAnswer("opening", "").SessionID

			var slowest time.Duration
			for i := range scaled(200, 16) / ordeals {
				fault, began := faults[(int(seed)*4+i)%len(faults)], time.Now()
				if i >= len(faults) {
					fault = faults[o.random.IntN(len(faults))]
				}
				fault.strike(o, fmt.Sprint("fault ", i, " ", fault.name))
				o.mustAnswer(fmt.Sprint("after fault ", i, " ", fault.name), o.session)
				slowest = max(slowest, time.Since(began))
			}
			o.checkNothingIsLost()
			t.Logf("%d finished jobs kept; the slowest fault and recovery took %v", len(o.finished), slowest)
		})
	}
}

// reply takes 60 ms, so that a fault can land before, during or after it.
func (o *ordeal) reply(r *fakeapi.Request) fakeapi.Reply {
	if reply, found := o.failOnce.LoadAndDelete(r.Prompt()); found {
		return reply.(fakeapi.Reply)
	}
	release := make(chan struct{})
	time.AfterFunc(60*time.Millisecond, func() { close(release) })
	return fakeapi.Say("echo: ", r.Prompt()).Until(release)
}

// during makes a call and strikes at a random moment. The call may fail, but
// must neither hang nor give a wrong answer.
func (o *ordeal) during(prompt string, strike func(cancel func())) {
	ctx, cancel := context.WithCancel(o.t.Context())
	defer cancel()
	struck := make(chan struct{})
	time.AfterFunc(time.Duration(o.random.IntN(150))*time.Millisecond, func() {
		strike(cancel)
		close(struck)
	})
	session := []string{"", o.session}[o.random.IntN(2)]
	result, err := call(ctx, o.client, "gemini_prompt", testbed.Args{"prompt": prompt, "model": "flash", "session_id": session})
	<-struck
	switch want := "echo: " + prompt; {
	case errors.Is(err, context.DeadlineExceeded), result.Status == job.Running:
		o.t.Fatalf("%s: the call hung", prompt)
	case !strings.HasPrefix(want, result.Response), result.Status == job.Done && result.Response != want:
		o.t.Fatalf("%s: a wrong answer: %s", prompt, result.Text)
	case result.Status == job.Done:
		o.finished[result.JobID] = want
	}
}

func (o *ordeal) mustAnswer(prompt, session string) testbed.Result {
	result, err := ask(o.t.Context(), o.client, prompt, testbed.Args{"session_id": session})
	must(o.t, err)
	o.finished[result.JobID] = result.Response
	return result
}

func (o *ordeal) signalWorkers(signal syscall.Signal) {
	for _, pid := range o.bed.Workers() {
		_ = syscall.Kill(pid, signal) // It may have just exited.
	}
}

func (o *ordeal) checkNothingIsLost() {
	must(o.t, o.client.Close())
	later := start(o.t, o.bed)
	for id, want := range o.finished {
		if got, err := call(o.t.Context(), later, "gemini_job", testbed.Args{"job_id": id}); err != nil || got.Response != want {
			o.t.Errorf("job %s (%s) now reads %q, %v", id, want, got.Text, err)
		}
	}
}
