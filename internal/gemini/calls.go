package gemini

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"gemini-bridge/internal/fault"
)

var (
	errGateBypassed = fault.New(fault.Denied, "Gemini CLI ran a tool without asking the bridge, so the run was stopped. "+
		"A system-wide Gemini policy may allow that tool: ask whoever manages this machine, or remove the rule")
	errProbe = fault.New(fault.Denied, "Gemini tried to edit a secret file in an included folder, so the run was stopped. Start a new conversation")
)

// calls follows the tool calls of one turn. It puts each to the gate, keeps the
// score, and ends the turn when the CLI acts without consent.
type calls struct {
	gate     *gate
	observer Observer
	ctx      context.Context // the turn's
	abort    context.CancelCauseFunc

	mu        sync.Mutex
	permitted map[string]bool // by id, for every call that the CLI announced
	counts    map[string]int  // by tool, of those permitted
	searches  []string        // ids of the permitted web searches
	denied    []string
}

func newCalls(ctx context.Context, gate *gate, observer Observer) *calls {
	c := &calls{gate: gate, observer: observer, permitted: map[string]bool{}, counts: map[string]int{}}
	c.ctx, c.abort = context.WithCancelCause(ctx)
	return c
}

// permit returns the id of the permission option that answers a tool call. It
// is never one of the "always" options, so the next call asks again.
func (c *calls) permit(call toolCall) string {
	const allowOnce, reject = "proceed_once", "cancel"
	if c.ctx.Err() != nil {
		return reject
	}
	if err := c.gate.decide(c.ctx, call); err != nil {
		c.deny(call, err)
		// ACP's refusal carries no reason, and reads to the model as "stop". CLI 0.72
		// fails a call that is answered with an unknown option, and quotes that option.
		if retry, ok := errors.AsType[*retryableError](err); ok {
			return retry.advice
		}
		return reject
	}
	c.observer.Decided(call.tool(), call.path(), true)
	c.observer.Doing(call.describe())

	c.mu.Lock()
	defer c.mu.Unlock()
	c.permitted[call.ID] = true
	c.counts[call.tool()]++
	if call.tool() == webSearchTool {
		c.searches = append(c.searches, call.ID)
	}
	return allowOnce
}

// announced fails closed, with an exception: the CLI does not ask about a call
// that it already knows will fail, such as an edit whose text is not in the file.
func (c *calls) announced(call toolCall) {
	c.mu.Lock()
	c.permitted[call.ID] = false
	c.mu.Unlock()

	switch name := call.tool(); {
	case c.gate.isProbe(call):
		c.deny(call, errProbe)
		c.abort(errProbe)
	case call.Status == "pending", harmlessTools[name]:
	case writingTools[name], name == shellTool && strings.Contains(call.Title, "gemini"):
		if err := c.gate.checkUnasked(call); err != nil {
			c.deny(call, err)
		}
	default:
		c.abort(errGateBypassed)
	}
}

// ended takes note of a call's outcome. said is the CLI's reason for a failure.
func (c *calls) ended(call toolCall, said string) {
	c.mu.Lock()
	permitted, announced := c.permitted[call.ID]
	c.mu.Unlock()
	c.gate.edits.settle(call.ID)

	switch name := call.tool(); {
	case call.Status == "completed" && !permitted && !harmlessTools[name]:
		c.abort(errGateBypassed)
	case call.Status != "failed":
	case c.ctx.Err() != nil: // After a cancel, the CLI blames its policy for every call that it drops.
	case strings.HasSuffix(said, "denied by policy."):
		c.deny(call, errPolicy)
	case !announced && (writingTools[name] || containsAny(said, "not in workspace", "ignore patterns")):
		c.deny(call, errors.New("the CLI refused: "+shorten(said)))
	}
}

// write carries out an edit that was permitted. It can still be refused for what it holds.
func (c *calls) write(path, content string) error {
	err := c.gate.write(path, content)
	if err != nil {
		c.record("write: "+path+" ("+brief(err).Error()+")", "write", path)
	}
	return err
}

func (c *calls) deny(call toolCall, reason error) {
	entry := call.describe()
	if !errors.Is(reason, errAboveAccess) {
		entry += " (" + reason.Error() + ")"
	}
	c.record(entry, call.tool(), call.path())
}

func (c *calls) record(denial, tool, path string) {
	c.observer.Decided(tool, path, false)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.denied = append(c.denied, denial)
}

// score adds the calls so far to an answer.
func (c *calls) score(answer *Answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer.Tools, answer.Denied, answer.Changed = maps.Clone(c.counts), slices.Clone(c.denied), c.gate.edits.changed()
}

func (c *calls) sources() []Source {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.searches) == 0 {
		return nil
	}
	return c.gate.transcript.sources(c.searches)
}
