//go:build unix

package proc

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

func shell(script string) Command {
	return Command{Path: "/bin/sh", Args: []string{"-c", script}, Env: Env{"PATH": "/usr/bin:/bin"}}
}

func TestRunCapsOutput(t *testing.T) {
	s := NewSupervisor()
	defer s.Close()
	out, err := s.Run(t.Context(), shell("cat; echo $HOME >&2; exit 3"), "0123456789", 4)
	if err != nil || out.ExitCode != 3 || string(out.Stdout.Kept) != "0123" || out.Stdout.Dropped != 6 || string(out.Stderr.Kept) != "\n" {
		t.Errorf("got %+v, %v", out, err)
	}
}

func TestWhatAProgramLeavesBehindEndsWithIt(t *testing.T) {
	s := NewSupervisor()
	defer s.Close()
	out, err := s.Run(t.Context(), shell("sleep 300 & echo $!; env -i sleep 300 & echo $!"), "", 100)
	pids := strings.Fields(string(out.Stdout.Kept))
	if err != nil || len(pids) != 2 {
		t.Fatalf("got %+v, %v", out, err)
	}
	for _, p := range listProcesses(&tree{}) {
		if id := strconv.Itoa(p.pid); id == pids[0] || id == pids[1] {
			t.Errorf("process %s survived", id)
		}
	}
}

func TestRunStopsAStubbornProgram(t *testing.T) {
	s := NewSupervisor()
	defer s.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := s.Run(ctx, shell("trap '' TERM; while :; do sleep 1; done"), "", 100); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestCloseRemovesFoldersAndRefusesWork(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	s := NewSupervisor()
	dir, err := s.TempDir()
	if err != nil {
		t.Fatal(err)
	}
	s.Close()
	s.Close()
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("%s is still there: %v", dir, err)
	}
	if _, err := s.Start(shell("true")); !errors.Is(err, ErrClosed) {
		t.Errorf("got %v", err)
	}
}
