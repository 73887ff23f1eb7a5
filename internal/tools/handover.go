package tools

import "context"

// handover tells middleware of the job that a call started and left running.
// The result cannot say that: each tool has its own form.
type handover struct{ jobID string }

type handoverKey struct{}

// watchHandover returns a handover that is filled in by a call made under the context.
func watchHandover(ctx context.Context) (context.Context, *handover) {
	h := &handover{}
	return context.WithValue(ctx, handoverKey{}, h), h
}

func handOver(ctx context.Context, jobID string) {
	if h, ok := ctx.Value(handoverKey{}).(*handover); ok {
		h.jobID = jobID
	}
}
