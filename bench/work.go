package main

import (
	"context"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/testbed"
)

// benchWork times large questions, and says how much of each is the bridge's own.
func benchWork(ctx context.Context, r *rig) error {
	if err := r.useLargeRepository(); err != nil {
		return err
	}
	empty, flags, err := r.addEmptyRepository()
	if err != nil {
		return err
	}
	header("Call", "Engine", "Time", "The bridge's own CPU time")
	return r.onEachEngine(ctx, flags, func(name engine.Name, client *testbed.Client) error {
		for _, w := range []struct {
			name string
			trial
		}{
			{"Plain prompt, empty repository", trial{args: args{"prompt": "go", "cwd": empty}, want: "echo: go", reply: fakeapi.Echo}},
			{"Plain prompt, repository of 50,000 files", trial{args: args{"prompt": "go"}, want: "echo: go", reply: fakeapi.Echo}},
			{"The same, attaching 100 files", attaching(1)},
			{"The same, attaching 1,000 files", attaching(10)},
			{"200 KB answer, every page", answering(20)},
		} {
			r.API.Handle(w.reply)
			took, err := median(7, func(int) (cost, error) {
				return timeOn(client, func() (string, error) { return readWhole(ctx, client, "gemini_prompt", w.args, w.want) })
			})
			if err != nil {
				return err
			}
			row(w.name, code(name), ms(took.wall), ms(took.cpu))
		}
		return nil
	})
}
