package acp

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"
)

// reader permits read_file, and counts the updates that it gets.
type reader struct{ updates atomic.Int64 }

func (r *reader) Updated(Update)           { r.updates.Add(1) }
func (*reader) Permits(call ToolCall) bool { return call.Tool() == "read_file" }
func (*reader) Logged(string)              {}

func prompt(ctx context.Context, w *Worker, text string) (string, error) {
	reason, err := w.Prompt(ctx, "s", []Block{{Type: "text", Text: text}})
	return string(reason), err
}

func TestListenerGetsNoReplayAndAloneCanPermit(t *testing.T) {
	w, listener := acquire(t, newPool(t), launchOf(t, "a")), &reader{}
	equal(t, w.LoadSession(t.Context(), "s"), nil)
	stop := w.Listen("s", listener)
	chosen, _ := prompt(t.Context(), w, "ask")
	equal(t, chosen, "proceed_once")
	equal(t, listener.updates.Load(), 0)
	stop()
	chosen, _ = prompt(t.Context(), w, "ask")
	equal(t, chosen, "cancel")
}

func TestCancelIsRepeatedUntilTheTurnEnds(t *testing.T) {
	w := acquire(t, newPool(t), launchOf(t, "a"))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	reason, err := prompt(ctx, w, "wait")
	equal(t, err, nil)
	equal(t, reason, "cancelled")
}

func TestWorkerThatIsLostMidTurnIsReplaced(t *testing.T) {
	for text, c := range map[string]struct {
		silenceLimit time.Duration
		reason       string
	}{"exit": {time.Minute, "exited with code 3"}, "freeze": {time.Millisecond, "did not answer for 1ms"}} {
		pool, l := newPool(t), launchOf(t, "a")
		l.SilenceLimit = c.silenceLimit
		w := acquire(t, pool, l)
		_, err := prompt(t.Context(), w, text)
		if lost, ok := errors.AsType[*LostError](err); !ok || lost.Reason != c.reason || !lost.WorthRetrying || acquire(t, pool, l) == w {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
