package imagegen

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"gemini-bridge/internal/fault"
)

// drawLimit is how long one picture may take. A slow one takes a minute or two.
const drawLimit = 10 * time.Minute

// Do makes the pictures in parallel, and passes the batch so far to progress
// at the start and after each. It fails only if none was delivered or ctx ended
// first; the batch says what else went wrong.
func (r *Run) Do(ctx context.Context, progress func(Batch)) (Batch, error) {
	batch := Batch{Model: r.order.model, Requested: len(r.targets)}
	release, err := r.claim()
	if err != nil {
		return batch, err
	}
	defer release()
	e, err := r.service.chooseEngine(ctx)
	if err == nil {
		batch.Engine, err = e.name(), e.accepts(r.order)
	}
	if err != nil {
		return batch, err
	}
	progress(batch)

	var mu sync.Mutex
	var all sync.WaitGroup
	for _, t := range r.targets {
		all.Go(func() {
			var picture Picture
			var tokens int
			err := fault.Guard("making a picture", func() (err error) { // The job's own guard does not reach this goroutine.
				picture, tokens, err = r.make(ctx, e, t)
				return err
			})
			mu.Lock()
			defer mu.Unlock()
			batch.Tokens += tokens
			// Batches that were passed on must not change, so each step has new slices.
			if err == nil {
				batch.Pictures = slices.Concat(batch.Pictures, []Picture{picture})
				slices.SortFunc(batch.Pictures, func(a, b Picture) int { return cmp.Compare(a.Path, b.Path) })
			} else {
				batch.Failures = slices.Concat(batch.Failures, []Failure{{Path: t.path.String(), Error: fault.From(err)}})
				slices.SortFunc(batch.Failures, func(a, b Failure) int { return cmp.Compare(a.Path, b.Path) })
			}
			progress(batch)
		})
	}
	all.Wait()
	if len(batch.Failures) > 0 && ctx.Err() != nil {
		return batch, context.Cause(ctx)
	}
	return batch, batch.err()
}

func (r *Run) make(ctx context.Context, e engine, t target) (picture Picture, tokens int, err error) {
	if r.service.drawing.Acquire(ctx, 1) != nil {
		return Picture{}, 0, context.Cause(ctx)
	}
	defer r.service.drawing.Release(1)

	ctx, stop := context.WithTimeoutCause(ctx, drawLimit, fault.New(fault.Timeout, "no picture came within %s. The request was not repeated; try again", drawLimit))
	defer stop()
	d, err := e.draw(ctx, r.order)
	if err != nil {
		return Picture{}, d.tokens, cmp.Or(context.Cause(ctx), err)
	}
	picture, err = r.service.deliver(d.data, t, r.overwrite)
	picture.Words = d.words
	return picture, d.tokens, err
}
