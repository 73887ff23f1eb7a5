package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gemini-bridge/internal/testbed"
)

// median times n runs of step, which gets the run's number.
func median(n int, step func(i int) error) (time.Duration, error) {
	samples := make([]time.Duration, n)
	for i := range samples {
		began := time.Now()
		if err := step(i); err != nil {
			return 0, err
		}
		samples[i] = time.Since(began)
	}
	return middle(samples), nil
}

func middle[T time.Duration | float64](samples []T) T {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

// callOK is a call whose failure must not be timed as if it were an answer.
func callOK(ctx context.Context, client *testbed.Client, tool string, args testbed.Args) (testbed.Result, error) {
	result, err := client.Call(ctx, tool, args)
	if err == nil && result.Raw.IsError {
		err = fmt.Errorf("%s failed: %.500s", tool, result.Text)
	}
	return result, err
}

func header(cells ...string) {
	row(cells...)
	fmt.Println("|" + strings.Repeat("---|", len(cells)))
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func ms(d time.Duration) string {
	if d.Abs() < 100*time.Millisecond {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%d ms", d.Milliseconds())
}

func times(slower, faster time.Duration) string {
	return fmt.Sprintf("%.1fx", float64(slower)/float64(faster))
}
