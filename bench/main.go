// Command bench measures bin/gemini-bridge against the stand-in API, and prints
// Markdown tables. Its arguments name the sections to run; with none, all run.
//
// A wrong result ends the run with an error. A missed target does not, since a
// busy machine can cause one.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"gemini-bridge/internal/testbed"
)

type section struct {
	name string
	run  func(context.Context, *rig) error
}

var sections = []section{
	{"api", benchAPI},
	{"cli", benchCLI},
	{"traffic", benchTraffic},
	{"filter", benchFilter},
	{"search", benchSearch},
	{"changes", benchChanges},
	{"work", benchWork},
	{"tools", benchTools},
	{"shutdown", benchShutdown},
	{"images", benchImages},
	{"files", benchFiles},
	{"commands", benchCommands},
}

// suite is what the sections of one run share.
type suite struct {
	scorecard
	checkout string
	scratch  string // a folder that lasts for the whole run
	chart    []comparison
}

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, only []string) (err error) {
	var names []string
	for _, section := range sections {
		names = append(names, section.name)
	}
	for _, name := range only {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no section %q. Choose from: %s", name, strings.Join(names, " "))
		}
	}
	s := &suite{}
	if s.checkout, err = testbed.Checkout(); err != nil {
		return err
	}
	if s.scratch, err = os.MkdirTemp("", "bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(s.scratch)

	fmt.Printf("%s/%s, %d cores, %s. Medians. The stand-in API answers at once: a real model's time comes on top.\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	for _, section := range sections {
		if len(only) > 0 && !slices.Contains(only, section.name) {
			continue
		}
		if err := s.run(ctx, section); err != nil {
			return fmt.Errorf("%s: %w", section.name, err)
		}
	}
	s.summarize()
	if s.chart == nil {
		return nil
	}
	return writeChart(filepath.Join(s.checkout, "bin", "speed.svg"), s.chart)
}

// run fails if the stand-in has refused a request, as Google would have.
func (s *suite) run(ctx context.Context, section section) error {
	bed, err := testbed.New()
	if err != nil {
		return err
	}
	bed.API.Forget()
	fmt.Printf("\n## %s\n", section.name)
	began := time.Now()
	err = section.run(ctx, &rig{s, bed})
	paragraph("This section took %.0f s.", time.Since(began).Seconds())
	return errors.Join(err, errors.Join(bed.API.Rejected()...), bed.Close())
}
