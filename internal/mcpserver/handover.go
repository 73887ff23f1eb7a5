package mcpserver

import "context"

// handover tells middleware which job a call started and left running. Middleware
// cannot learn that from the result, because each tool has its own form of result.
type handover struct{ jobID string }

type handoverKey struct{}

// watchHandover returns a context for a call, and the handover that the call fills in.
func watchHandover(ctx context.Context) (context.Context, *handover) {
	h := &handover{}
	return context.WithValue(ctx, handoverKey{}, h), h
}

// handOver records that the call leaves a job running, if middleware is watching.
func handOver(ctx context.Context, jobID string) {
	if h, ok := ctx.Value(handoverKey{}).(*handover); ok {
		h.jobID = jobID
	}
}
