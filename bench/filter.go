package main

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"time"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/testbed"
)

// benchFilter times the scan for credentials. The filter cannot be turned off, so its
// cost is the difference between text that a server has scanned before and text that it has not.
func benchFilter(ctx context.Context, r *rig) error {
	const password = "Kx7mQ2vLp9Zr4Tn8"
	for _, folder := range []string{"a", "b"} {
		_, err := r.writeSamples(folder)
		if err := errors.Join(err, testbed.WriteFile(filepath.Join(r.Project, folder, "file0.go"), `const password = "`+password+`"`)); err != nil {
			return err
		}
	}
	if err := r.makeRepository(r.Project, 0); err != nil {
		return err
	}
	r.API.Handle(func(request *fakeapi.Request) fakeapi.Reply {
		if bytes.Contains(request.Body, []byte(password)) {
			return fakeapi.Say("The password was sent.")
		}
		return countAttachments(request)
	})

	var client *testbed.Client
	stop := func() {
		if client != nil {
			_ = client.Close()
		}
	}
	defer stop()
	relaunch := func(int) (_ cost, err error) {
		stop()
		client, err = r.start(ctx, engine.API)
		return cost{}, err
	}
	attach := func(folder string) step {
		return func(int) (cost, error) {
			_, took, err := timeCall(ctx, client, "gemini_prompt", args{"prompt": "go", "attachments": folder}, attached(sampleFiles))
			return took, err
		}
	}
	costs, err := byTurns(7, relaunch, attach("a"), attach("b"), attach("a"))
	if err != nil {
		return err
	}
	first, other, again := costs[1], costs[2], costs[3]

	paragraph("Each call is a new conversation that attaches 1,000 files, with 3 MB of Go's own source and one password. Both engines use this filter.")
	header("Call", "Time", "The bridge's own CPU time")
	row("A server's first, which loads the rules", ms(first.wall), ms(first.cpu))
	row("Other files", ms(other.wall), ms(other.cpu))
	row("The first files again", ms(again.wall), ms(again.cpu))
	targetHeader()
	r.judge("What the first scan of 1,000 files adds", engine.API, under(400*time.Millisecond, first.wall-again.wall))
	r.judge("CPU time for unchanged files, beside other files", engine.API, under(other.cpu, again.cpu))
	return nil
}
