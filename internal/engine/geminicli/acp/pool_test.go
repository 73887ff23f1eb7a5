package acp

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"gemini-bridge/internal/proc"
)

func TestFailedStartSaysWhy(t *testing.T) {
	pool := newPool(t)
	_, err := pool.Acquire(t.Context(), launchOf(t, "signed out"), func(string) {})
	equal(t, err, ErrNotSignedIn)
	_, err = pool.Acquire(t.Context(), launchOf(t, "broken"), func(string) {})
	if lost, ok := errors.AsType[*LostError](err); !ok || lost.WorthRetrying || !strings.Contains(lost.Log, "last words") {
		t.Errorf("got %#v", err)
	}
}

func TestOutdatedWorkerFinishesItsCalls(t *testing.T) {
	pool, l := newPool(t), launchOf(t, "a")
	old, changed := acquire(t, pool, l), *l
	equal(t, acquire(t, pool, l), old)
	changed.Fingerprint[0]++
	equal(t, acquire(t, pool, &changed) == old, false)
	pool.Release(old)
	equal(t, old.SetModel(t.Context(), "s", "m"), nil)
	pool.Release(old)
	awaitLoss(t, old)
}

func TestFullPoolQueuesUntilAWorkerIsIdle(t *testing.T) {
	pool, other := newPool(t), launchOf(t, "b")
	busy := acquire(t, pool, launchOf(t, "a"))
	ctx, giveUp := context.WithCancel(t.Context())
	_, err := pool.Acquire(ctx, other, func(string) { giveUp() })
	equal(t, err, context.Canceled)
	equal(t, busy.isLost(), false)

	release := sync.OnceFunc(func() { pool.Release(busy) })
	_, err = pool.Acquire(t.Context(), other, func(string) { release() })
	equal(t, err, nil)
	awaitLoss(t, busy)
	pool.Close()
	_, err = pool.Acquire(t.Context(), other, func(string) {})
	equal(t, err, proc.ErrClosed)
}

func awaitLoss(t *testing.T, w *Worker) {
	t.Helper()
	equal(t, pause(w.life, time.Minute), false)
}
