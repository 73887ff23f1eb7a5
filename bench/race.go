package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"gemini-bridge/internal/testbed"
)

// The measures of a race, which name the rows of its table.
const (
	toolList        = "Launch to tool list"
	firstCall       = "First call"
	firstAnswer     = "Launch to first answer"
	newConversation = "New conversation"
	followUp        = "Follow-up"
	eightAtOnce     = "Eight at once"
	sustained       = "The same, sustained"
)

// runner is a contender in a race, with its samples.
type runner struct {
	running
	conversation   string
	samples        map[string][]time.Duration // by measure
	idleMB, usedMB []float64
}

func (c *runner) median(measure string) time.Duration { return middle(c.samples[measure]) }

// race is our bridge, and then its peers.
type race []*runner

// race launches the contenders several times, in a small repository, and prints their figures.
func (r *rig) race(ctx context.Context, rounds, calls int, contenders ...*contender) (all race, err error) {
	if err := r.makeRepository(r.Project, 100); err != nil {
		return nil, err
	}
	for _, c := range contenders {
		all = append(all, &runner{running: running{contender: c}, samples: map[string][]time.Duration{}})
	}
	for range rounds {
		if err := all.round(ctx, r, calls); err != nil {
			return nil, err
		}
	}

	node, err := r.output("node", "--version")
	paragraph("Node %s, model flash, in a git repository with an AGENTS.md. Each bridge is launched %d times. "+
		"If it keeps no history, its follow-up is another plain call.", strings.TrimSpace(node), rounds)
	header(cells("", all, func(c *runner) string { return c.name })...)
	for _, measure := range []string{toolList, firstCall, firstAnswer, newConversation, followUp, eightAtOnce, sustained} {
		row(cells(measure, all, func(c *runner) string {
			if c.samples[measure] == nil {
				return ""
			}
			return ms(c.median(measure))
		})...)
	}
	row(cells("Memory before the first call", all, func(c *runner) string { return megabytes(middle(c.idleMB)) })...)
	row(cells("Memory after it, with any warm CLI", all, func(c *runner) string { return megabytes(middle(c.usedMB)) })...)
	return all, err
}

// round launches each runner, and then has them take turns call by call.
func (all race) round(ctx context.Context, r *rig, calls int) error {
	for _, c := range all {
		others := r.Processes()
		launch, err := timed(func() (_ any, err error) {
			c.running, err = c.launch(ctx)
			return nil, err
		})
		if err != nil {
			return err
		}
		defer c.stop()
		c.idleMB = append(c.idleMB, testbed.ResidentMB(c.client.Cmd.Process.Pid))
		first, err := timed(func() (_ any, err error) {
			c.conversation, err = c.askFlash(ctx, "")
			return nil, err
		})
		if err != nil {
			return err
		}
		c.usedMB = append(c.usedMB, r.memoryApartFrom(others))
		c.add(toolList, launch.wall)
		c.add(firstCall, first.wall)
		c.add(firstAnswer, launch.wall+first.wall)
	}

	eight := func(c *runner) (string, error) {
		var calls errgroup.Group
		for range 8 {
			calls.Go(func() error {
				_, err := c.askFlash(ctx, "")
				return err
			})
		}
		return "", calls.Wait()
	}
	for _, heat := range []struct {
		measure    string
		warm, cold int // how many samples; cold is for a runner that starts a CLI for each call
		work       func(*runner) (string, error)
	}{
		{followUp, 10, 1, func(c *runner) (string, error) { return c.askFlash(ctx, c.conversation) }},
		{newConversation, calls, 1, func(c *runner) (string, error) { return c.askFlash(ctx, "") }},
		{eightAtOnce, 2, 1, eight},
		{sustained, 8, 0, eight}, // This is long enough to wear out a warm CLI.
	} {
		for i := range heat.warm {
			for _, c := range all {
				if c.startsCLI && i >= heat.cold {
					continue
				}
				took, err := timed(func() (string, error) { return heat.work(c) })
				if err != nil {
					return err
				}
				c.add(heat.measure, took.wall)
			}
		}
	}
	return nil
}

func (c *runner) add(measure string, took time.Duration) {
	c.samples[measure] = append(c.samples[measure], took)
}

func (c *runner) askFlash(ctx context.Context, session string) (string, error) {
	return c.askAnew(ctx, args{"model": "flash"}, session)
}

// memoryApartFrom returns the resident megabytes of the scratch user's other processes.
func (r *rig) memoryApartFrom(these []testbed.Process) (mb float64) {
	for _, p := range r.Processes() {
		if !slices.Contains(these, p) {
			mb += testbed.ResidentMB(p.PID)
		}
	}
	return mb
}

// compare returns a measure for our bridge and for the peer that is fastest at it.
func (all race) compare(measure string) comparison {
	c := comparison{measure, all[0].engine, all[0].median(measure), all[1].median(measure)}
	for _, peer := range all[2:] {
		c.peer = min(c.peer, peer.median(measure))
	}
	return c
}
