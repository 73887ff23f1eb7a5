package main

import (
	"context"
	"slices"
	"time"

	"gemini-bridge/internal/testbed"
)

// cost is what a piece of work took.
type cost struct {
	wall time.Duration
	cpu  time.Duration // of the server's own process; set only by [timeOn]
}

// A step does its work once, checks the result, and returns the cost of the work alone.
type step func(round int) (cost, error)

// byTurns returns the median cost of each step. The steps take turns, so that a
// slow spell of the machine hits them all alike.
func byTurns(rounds int, steps ...step) ([]cost, error) {
	samples := make([][]cost, len(steps))
	for round := range rounds {
		for i, step := range steps {
			took, err := step(round)
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], took)
		}
	}
	medians := make([]cost, len(steps))
	for i, costs := range samples {
		var wall, cpu []time.Duration
		for _, c := range costs {
			wall, cpu = append(wall, c.wall), append(cpu, c.cpu)
		}
		medians[i] = cost{middle(wall), middle(cpu)}
	}
	return medians, nil
}

// median is [byTurns] for one step.
func median(rounds int, only step) (cost, error) {
	medians, err := byTurns(rounds, only)
	if err != nil {
		return cost{}, err
	}
	return medians[0], nil
}

func middle[T time.Duration | float64](samples []T) T {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

// timed runs work, whose value it drops.
func timed[T any](work func() (T, error)) (cost, error) {
	began := time.Now()
	_, err := work()
	return cost{wall: time.Since(began)}, err
}

// timeOn is [timed], with the CPU time that the client's server spent meanwhile.
func timeOn[T any](client *testbed.Client, work func() (T, error)) (cost, error) {
	before := testbed.CPUTime(client.Cmd.Process.Pid)
	took, err := timed(work)
	took.cpu = testbed.CPUTime(client.Cmd.Process.Pid) - before
	return took, err
}

// timeCall is [call] with its cost.
func timeCall(ctx context.Context, client *testbed.Client, tool string, arguments args, want string) (result testbed.Result, took cost, err error) {
	took, err = timeOn(client, func() (_ any, err error) {
		result, err = call(ctx, client, tool, arguments, want)
		return nil, err
	})
	return result, took, err
}
