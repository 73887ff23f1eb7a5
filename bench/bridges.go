package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/testbed"
)

// contender is a bridge under test, and its samples.
type contender struct {
	name    string
	tool    string
	command func() *exec.Cmd
	// staysWarm calls for more samples, which are cheap, and for a run long enough to wear out a CLI.
	staysWarm bool

	launch, first, fresh, followUp, eight, sustained []time.Duration
	idleMB, warmMB                                   []float64
}

// benchBridges takes the contenders by turns, so that a slow spell of the machine hits all alike.
func benchBridges(ctx context.Context, r *rig) error {
	const rounds = 7
	ours := &contender{name: "gemini-bridge", tool: "gemini_prompt", command: func() *exec.Cmd { return r.Command(r.binary) }, staysWarm: true}
	a, errA := r.peer("gemini-mcp-tool", "gemini-mcp")
	b, errB := r.peer("ask-gemini-mcp", "ask-gemini-mcp")
	if err := errors.Join(errA, errB); err != nil {
		return err
	}
	for range rounds {
		for _, c := range []*contender{a, ours, b} {
			if err := c.round(ctx, r); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
		}
	}

	node, _ := r.Command("node", "--version").Output()
	fmt.Printf("Node %s, model flash.\n\n", strings.TrimSpace(string(node)))
	header("", ours.name, a.name, b.name, "Beside the faster peer")
	var chart []comparison
	compare := func(name string, ours, a, b []time.Duration) {
		c := comparison{name, middle(ours), min(middle(a), middle(b))}
		row(name, ms(c.ours), ms(middle(a)), ms(middle(b)), times(c.peer, c.ours))
		chart = append(chart, c)
	}
	compare("Launch to tool list", ours.launch, a.launch, b.launch)
	compare("First call", ours.first, a.first, b.first)
	compare("New conversation", ours.fresh, a.fresh, b.fresh)
	compare("Follow-up", ours.followUp, a.followUp, b.followUp)
	compare("Eight at once", ours.eight, a.eight, b.eight)
	compare("The same, sustained", ours.sustained, a.eight, b.eight)
	mb := func(samples []float64) string { return fmt.Sprintf("%.0f MB", middle(samples)) }
	row("Memory before the first call", mb(ours.idleMB), mb(a.idleMB), mb(b.idleMB), "")
	row("Memory after it, with any warm CLI", mb(ours.warmMB), mb(a.warmMB), mb(b.warmMB), "")
	return writeChart(filepath.Join(filepath.Dir(r.binary), "speed.svg"), chart)
}

func (r *rig) peer(name, program string) (*contender, error) {
	path, err := testbed.Tool("peers", program)
	return &contender{name: name, tool: "ask-gemini", command: func() *exec.Cmd {
		cmd := r.Command(path)
		cmd.Env = r.Env.With(proc.Env{"GEMINI_MCP_BACKEND": "gemini", "GEMINI_CLI_TRUST_WORKSPACE": "true"}).List()
		return cmd
	}}, err
}

// round launches the contender and takes each measure in turn.
func (c *contender) round(ctx context.Context, r *rig) (err error) {
	sample := func(into *[]time.Duration, count int, step func() error) {
		for i := 0; i < count && err == nil; i++ {
			began := time.Now()
			err = step()
			*into = append(*into, time.Since(began))
		}
	}
	var client *testbed.Client
	sample(&c.launch, 1, func() (err error) {
		if client, err = testbed.Launch(ctx, c.command()); err == nil {
			_, err = client.Session.ListTools(ctx, nil)
		}
		return err
	})
	if err != nil {
		return err
	}
	defer client.Close()
	c.idleMB = append(c.idleMB, testbed.ResidentMB(client.Cmd.Process.Pid))

	var session string
	sample(&c.first, 1, func() (err error) {
		session, err = c.ask(ctx, client, "")
		return err
	})
	var warmMB float64
	for _, p := range r.Processes() {
		warmMB += testbed.ResidentMB(p.PID)
	}
	c.warmMB = append(c.warmMB, warmMB)

	askIn := func(session string) func() error {
		return func() error {
			_, err := c.ask(ctx, client, session)
			return err
		}
	}
	eight := func() error {
		var calls errgroup.Group
		for range 8 {
			calls.Go(askIn(""))
		}
		return calls.Wait()
	}
	singles, batches, sustained := 1, 1, 0
	if c.staysWarm {
		singles, batches, sustained = 10, 2, 8
	}
	// The peers give no session id of ours, so their follow-up is another plain call: their best case.
	sample(&c.followUp, singles, askIn(session))
	sample(&c.fresh, singles, askIn(""))
	sample(&c.eight, batches, eight)
	sample(&c.sustained, sustained, eight)
	return err
}

// ask checks that the answer is this question's own, so that neither an error
// nor a cached answer can be timed.
func (c *contender) ask(ctx context.Context, client *testbed.Client, session string) (sessionID string, err error) {
	question := fmt.Sprint("question ", time.Now().UnixNano())
	arguments := args{"prompt": question, "model": "flash"}
	if session != "" {
		arguments["session_id"] = session
	}
	result, err := callOK(ctx, client, c.tool, arguments)
	if err == nil && (!strings.Contains(result.Text, "echo: ") || !strings.Contains(result.Text, question)) {
		err = fmt.Errorf("wrong answer: %.300s", result.Text)
	}
	return result.SessionID, err
}
