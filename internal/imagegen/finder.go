package imagegen

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
)

// extensionFinder remembers the extension's server, since asking the CLI takes a second.
type extensionFinder struct {
	ask    func(ctx context.Context, name string) (*proc.Command, error)
	asking singleflight.Group
	known  atomic.Pointer[proc.Command]
}

func (f *extensionFinder) find(ctx context.Context) (proc.Command, error) {
	if known := f.known.Load(); known != nil {
		return *known, nil
	}
	answer := f.asking.DoChan("", func() (any, error) {
		// Other requests share the answer, so this one's end must not cut it short.
		ctx, stop := context.WithTimeoutCause(context.WithoutCancel(ctx), 2*time.Minute,
			fault.New(fault.Timeout, "Gemini CLI did not list its extensions in time. Run `gemini extensions list` in a terminal to see why"))
		defer stop()
		found, err := f.ask(ctx, "nanobanana")
		f.known.Store(found)
		return found, err
	})
	select {
	case <-ctx.Done():
		return proc.Command{}, context.Cause(ctx)
	case result := <-answer:
		if result.Err != nil {
			return proc.Command{}, result.Err
		}
		if found := result.Val.(*proc.Command); found != nil {
			return *found, nil
		}
	}
	return proc.Command{}, fault.New(fault.NotInstalled, "the NanoBanana extension is not installed in Gemini CLI, or is disabled. "+
		"Run `gemini extensions install https://github.com/gemini-cli-extensions/nanobanana`, or set --image-engine auto, which needs only a key")
}

func (f *extensionFinder) forget() { f.known.Store(nil) }
