package acp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

// pingEvery is how often a worker that has a request in progress is asked for a sign of life.
const pingEvery = time.Second

// RequestError is the CLI's refusal of a request.
type RequestError = sdk.RequestError

// send makes a request, and waits for as long as the worker lives.
func send[Reply, Params any](w *Worker, method string, params Params) (Reply, error) {
	// Losing the worker ends the process, and with it this request.
	reply, err := sdk.SendRequest[Reply](w.conn, context.Background(), method, params)
	if refusal, ok := errors.AsType[*RequestError](err); ok && isLocal(refusal) {
		if pause(w.life, w.launch.SilenceLimit) {
			w.lose(&LostError{Reason: "broke the protocol", WorthRetrying: true})
		}
		err = context.Cause(w.life)
	}
	return reply, err
}

// isLocal reports whether the ACP library made the error, not the CLI: the pipe
// broke, or a reply made no sense. The CLI puts its reasons under "details".
func isLocal(err *RequestError) bool { return bytes.HasPrefix(err.Data, []byte(`{"error":`)) }

// ask is send for a request that may be slow for good reasons, such as Google, a
// hook or a model. Only a worker that also leaves pings unanswered is given up, so
// one slow call does not end the others.
func ask[Reply, Params any](w *Worker, method string, params Params) (Reply, error) {
	defer w.pingMeanwhile()()
	began := time.Now()
	reply, err := send[Reply](w, method, params)
	slog.Debug("asked Gemini CLI", "method", method, "failed", err != nil, "after", time.Since(began))
	return reply, err
}

func (w *Worker) pingMeanwhile() (stop func()) {
	waiting, stop := context.WithCancel(w.life)
	go func() {
		for pause(waiting, pingEvery) {
			// ACP has no ping, but the refusal of a session that does not exist serves as well.
			answered := w.loseUnlessAnswered(w.launch.SilenceLimit, true)
			_, _ = send[struct{}](w, setModelMethod, setModelRequest{})
			answered()
		}
	}()
	return stop
}

// loseUnlessAnswered gives the worker up unless answered is called within the limit.
func (w *Worker) loseUnlessAnswered(limit time.Duration, worthRetrying bool) (answered func()) {
	timer := time.AfterFunc(limit, func() {
		w.lose(&LostError{Reason: fmt.Sprintf("did not answer for %s", limit), WorthRetrying: worthRetrying})
	})
	return func() { timer.Stop() }
}

// abandonable runs step and returns its result, or returns early when ctx ends.
// The step goes on regardless, since the CLI cannot abort it.
func abandonable[T any](ctx context.Context, step func() (T, error)) (result T, err error) {
	type outcome struct {
		result T
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		result, err := step()
		done <- outcome{result, err}
	}()
	select {
	case o := <-done:
		return o.result, o.err
	case <-ctx.Done():
		return result, context.Cause(ctx)
	}
}

// pause sleeps, and reports whether ctx is still going.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
