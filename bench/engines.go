package main

import (
	"context"
	"fmt"
	"path/filepath"

	"gemini-bridge/internal/engine"
)

// benchAPI races the api engine against a bridge that calls the API itself.
func benchAPI(ctx context.Context, r *rig) error {
	all, err := r.race(ctx, 15, 50, r.ours(engine.API), r.apiPeer())
	if err != nil {
		return err
	}
	first, warm := all.compare(firstAnswer), all.compare(newConversation)
	ourMB, peerMB := middle(all[0].usedMB), middle(all[1].usedMB)
	targetHeader()
	r.judge(firstAnswer, engine.API, fasterBy(5, first.ours, first.peer))
	r.judge(newConversation, engine.API, within(2, warm.ours, warm.peer))
	r.judge("Memory after a question", engine.API, verdict{fmt.Sprintf("%.0f%% of the peer's", 100*ourMB/peerMB), "At most 50%", ourMB <= peerMB/2})
	r.chart = append(r.chart, first, warm)
	return nil
}

// benchCLI races the cli engine against the bridges that start Gemini CLI for every call.
func benchCLI(ctx context.Context, r *rig) error {
	all, err := r.race(ctx, 5, 10, append([]*contender{r.ours(engine.CLI)}, r.cliPeers()...)...)
	if err != nil {
		return err
	}
	used, err := r.countCLIs(ctx, 10)
	if err != nil {
		return err
	}
	targetHeader()
	for _, target := range []struct {
		measure string
		factor  float64
	}{{firstCall, 1.5}, {newConversation, 20}, {followUp, 100}, {eightAtOnce, 20}} {
		c := all.compare(target.measure)
		r.judge(c.measure, engine.CLI, fasterBy(target.factor, c.ours, c.peer))
		r.chart = append(r.chart, c)
	}
	r.judge("Ten projects", engine.CLI, verdict{count(used, "CLI"), "1 CLI", used == 1})
	return nil
}

// countCLIs asks a question in each of several repositories, and returns how many CLIs were seen in all.
func (r *rig) countCLIs(ctx context.Context, projects int) (int, error) {
	bridge, err := r.ours(engine.CLI).launch(ctx)
	if err != nil {
		return 0, err
	}
	defer bridge.stop()
	seen := map[int]bool{}
	for i := range projects {
		dir := filepath.Join(r.Project, fmt.Sprint("project", i))
		if err := r.makeRepository(dir, 1); err != nil {
			return 0, err
		}
		if _, err := bridge.askAnew(ctx, args{"cwd": dir}, ""); err != nil {
			return 0, err
		}
		for _, pid := range r.Workers() {
			seen[pid] = true
		}
	}
	return len(seen), nil
}
