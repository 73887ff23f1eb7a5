// Command bench measures bin/gemini-bridge against the stand-in API, and prints
// Markdown tables. Its arguments name the sections to run; with none, all run.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"gemini-bridge/internal/testbed"
)

var sections = []struct {
	name string
	run  func(context.Context, *rig) error
}{
	{"bridges", benchBridges},
	{"work", benchWork},
	{"tools", benchTools},
	{"shutdown", benchShutdown},
	{"images", benchImages},
	{"files", benchFiles},
	{"commands", benchCommands},
}

// rig is a fresh scratch user for one section, and the binary under test.
type rig struct {
	*testbed.Bed
	binary string
}

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, only []string) error {
	checkout, err := testbed.Checkout()
	if err != nil {
		return err
	}
	fmt.Printf("%s/%s, %d cores, %s. Medians. The stand-in API answers at once: a real model's time comes on top.\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	for _, section := range sections {
		if len(only) > 0 && !slices.Contains(only, section.name) {
			continue
		}
		bed, err := testbed.New()
		if err != nil {
			return err
		}
		bed.API.Forget()
		fmt.Printf("\n## %s\n\n", section.name)
		if err := errors.Join(section.run(ctx, &rig{bed, filepath.Join(checkout, "bin", "gemini-bridge")}), bed.Close()); err != nil {
			return fmt.Errorf("%s: %w", section.name, err)
		}
	}
	return nil
}

// start launches the bridge over stdio.
func (r *rig) start(ctx context.Context, flags ...string) (*testbed.Client, error) {
	return testbed.Launch(ctx, r.Command(r.binary, flags...))
}
