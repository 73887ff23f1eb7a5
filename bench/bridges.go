package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/testbed"
)

// contender is a bridge under test.
type contender struct {
	name    string
	tool    string
	command func() *exec.Cmd
	// rounds is the number of timed calls. The peers take seconds for each.
	rounds int
}

// figures are one contender's results.
type figures struct {
	launch, first, fresh, followUp, eight time.Duration
	idleMB, warmMB                        float64
}

func benchBridges(ctx context.Context, r *rig) error {
	contenders := []contender{{"gemini-bridge", "gemini_prompt", func() *exec.Cmd { return r.Command(r.binary) }, 25}}
	peerEnv := r.Env.With(proc.Env{"GEMINI_MCP_BACKEND": "gemini", "GEMINI_CLI_TRUST_WORKSPACE": "true"})
	for _, peer := range [][2]string{{"gemini-mcp-tool", "gemini-mcp"}, {"ask-gemini-mcp", "ask-gemini-mcp"}} {
		program, err := testbed.Tool("peers", peer[1])
		if err != nil {
			return err
		}
		contenders = append(contenders, contender{peer[0], "ask-gemini", func() *exec.Cmd {
			cmd := r.Command(program)
			cmd.Env = peerEnv.List()
			return cmd
		}, 5})
	}

	results := make([]figures, len(contenders))
	for i, c := range contenders {
		if err := errors.Join(c.measureCold(ctx, &results[i]), c.measureWarm(ctx, r, &results[i])); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}

	node, _ := r.Command("node", "--version").Output()
	fmt.Printf("Node %s, model flash.\n\n", strings.TrimSpace(string(node)))
	header("", contenders[0].name, contenders[1].name, contenders[2].name, "Beside the faster peer")
	ours, a, b := results[0], results[1], results[2]
	compare := func(name string, ours, a, b time.Duration) { row(name, ms(ours), ms(a), ms(b), times(min(a, b), ours)) }
	compare("Launch to tool list", ours.launch, a.launch, b.launch)
	compare("First call", ours.first, a.first, b.first)
	compare("New conversation", ours.fresh, a.fresh, b.fresh)
	compare("Follow-up", ours.followUp, a.followUp, b.followUp)
	compare("Eight at once", ours.eight, a.eight, b.eight)
	mb := func(size float64) string { return fmt.Sprintf("%.0f MB", size) }
	row("Memory before the first call", mb(ours.idleMB), mb(a.idleMB), mb(b.idleMB), "")
	row("Memory after it, with any warm CLI", mb(ours.warmMB), mb(a.warmMB), mb(b.warmMB), "")
	return nil
}

// ask checks that the answer is this question's own, so that neither an error
// nor a cached answer can be timed.
func (c contender) ask(ctx context.Context, client *testbed.Client, sessionID string) (testbed.Result, error) {
	question := fmt.Sprint("question ", time.Now().UnixNano())
	args := testbed.Args{"prompt": question, "model": "flash"}
	if sessionID != "" {
		args["session_id"] = sessionID
	}
	result, err := callOK(ctx, client, c.tool, args)
	if err == nil && (!strings.Contains(result.Text, "echo: ") || !strings.Contains(result.Text, question)) {
		err = fmt.Errorf("wrong answer: %.300s", result.Text)
	}
	return result, err
}

func (c contender) measureCold(ctx context.Context, f *figures) error {
	const launches, firstCalls = 15, 5
	var launch, first []time.Duration
	for i := range launches {
		began := time.Now()
		client, err := testbed.Launch(ctx, c.command())
		if err != nil {
			return err
		}
		_, err = client.Session.ListTools(ctx, nil)
		launch = append(launch, time.Since(began))
		f.idleMB = testbed.ResidentMB(client.Cmd.Process.Pid)
		if err == nil && i < firstCalls {
			began = time.Now()
			_, err = c.ask(ctx, client, "")
			first = append(first, time.Since(began))
		}
		_ = client.Close() // A peer's exit status is not under test.
		if err != nil {
			return err
		}
	}
	f.launch, f.first = middle(launch), middle(first)
	return nil
}

func (c contender) measureWarm(ctx context.Context, r *rig, f *figures) error {
	client, err := testbed.Launch(ctx, c.command())
	if err != nil {
		return err
	}
	defer client.Close()
	opening, err := c.ask(ctx, client, "")
	if err != nil {
		return err
	}
	for _, p := range r.Processes() {
		f.warmMB += testbed.ResidentMB(p.PID)
	}
	askIn := func(sessionID string) func(int) error {
		return func(int) error {
			_, err := c.ask(ctx, client, sessionID)
			return err
		}
	}
	// The peers give no session id of ours, so their follow-up is another plain call: their best case.
	if f.followUp, err = median(c.rounds, askIn(opening.SessionID)); err != nil {
		return err
	}
	if f.fresh, err = median(c.rounds, askIn("")); err != nil {
		return err
	}
	f.eight, err = median(max(3, c.rounds/3), func(int) error {
		var calls errgroup.Group
		for i := range 8 {
			calls.Go(func() error { return askIn("")(i) })
		}
		return calls.Wait()
	})
	return err
}
