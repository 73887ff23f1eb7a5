package main

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	"gemini-bridge/internal/engine"
)

// benchSearch times the model's search of 50,000 files beside ripgrep's.
func benchSearch(ctx context.Context, r *rig) error {
	if err := r.useLargeRepository(); err != nil {
		return err
	}
	client, err := r.start(ctx, engine.API)
	if err != nil {
		return err
	}
	defer client.Close()
	r.API.Handle(searchFiles)
	ripgrep, _ := exec.LookPath("rg")

	// Each pattern matches only the first line of the last file, so every file has to be read.
	const last = largeFiles - 1
	firstLine, _, _ := strings.Cut(lines(1, last), "\n")
	match := sourceFile(last) + ":1:" + firstLine + "\n"
	check := func(found string, err error) error {
		if err == nil && strings.TrimSpace(found) != strings.TrimSpace(match) {
			err = fmt.Errorf("want only %q, and found: %.500s", match, found)
		}
		return err
	}
	patterns := []struct {
		kind, text string
		costs      []cost
	}{
		{kind: "plain text", text: firstLine[strings.Index(firstLine, fmt.Sprint(last)) : len(firstLine)-1]},
		{kind: "an expression", text: fmt.Sprintf(`value0 := \w+\(%d,`, last)},
		{kind: "any case", text: fmt.Sprintf(`(?i)VALUE0 := COMPUTE\(%d,`, last)},
	}

	paragraph("The bridge's time is a whole call, in which the model searches once. Both engines use this search.")
	header("Pattern", "gemini-bridge", "Its CPU time", "ripgrep")
	for i, p := range patterns {
		steps := []step{func(int) (cost, error) {
			result, took, err := timeCall(ctx, client, "gemini_prompt", args{"prompt": p.text}, "")
			return took, check(result.Response, err)
		}}
		if ripgrep != "" {
			steps = append(steps, func(int) (cost, error) {
				return timed(func() (any, error) { return nil, check(r.output(ripgrep, "--line-number", p.text)) })
			})
		}
		costs, err := byTurns(7, steps...)
		if err != nil {
			return fmt.Errorf("%s: %w", p.text, err)
		}
		patterns[i].costs = costs
		theirs := ""
		if ripgrep != "" {
			theirs = ms(costs[1].wall)
		}
		row(code(p.text), ms(costs[0].wall), ms(costs[0].cpu), theirs)
	}
	if ripgrep == "" {
		paragraph("ripgrep (`rg`) is not installed, so it is left out, and the target is not judged.")
		return nil
	}
	targetHeader()
	for _, p := range patterns {
		r.judge("A search for "+p.kind+", beside ripgrep", engine.API, within(2, p.costs[0].wall, p.costs[1].wall))
	}
	return nil
}
