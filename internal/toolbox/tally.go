package toolbox

import (
	"crypto/sha256"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// Record counts a call and tells the observer of it. An engine calls it for a tool
// that the toolbox does not serve. subject says what the call was about.
func (t *Toolbox) Record(decision Decision, subject string) {
	slog.Debug("tool call", "tool", fault.Shorten(decision.Tool), "refusal", decision.Refusal)
	t.Observer.Decided(decision)
	t.mu.Lock()
	defer t.mu.Unlock()
	if decision.Refusal == nil {
		t.counts[decision.Tool]++
	} else {
		t.denied = append(t.denied, describe(decision.Tool, subject)+" ("+decision.Refusal.Error()+")")
	}
}

// RecordNotOffered records a call to a tool that the model does not have.
func (t *Toolbox) RecordNotOffered(tool, subject string) {
	t.Record(Decision{Tool: tool, Refusal: errAboveAccess}, subject)
}

func describe(tool, subject string) string {
	if subject == "" {
		return fault.Shorten(tool)
	}
	return fault.Shorten(tool + ": " + subject)
}

// Tally returns how often each tool was allowed, and the calls that were refused, with the reasons.
func (t *Toolbox) Tally() (counts map[string]int, denied []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.counts), slices.Clone(t.denied)
}

// HasChanged reports whether this run itself has changed a file, or proposed to.
func (t *Toolbox) HasChanged() bool {
	return t.Scope.Access != workspace.Read && t.Changes.HasOwnChanges()
}

// maxRepeats is how often a call may come back with a result that it has had
// before, while no call brings anything new.
const maxRepeats = 4

// repeats finds a model that goes round in circles, however long the circle is.
type repeats struct {
	seen     map[[sha256.Size]byte]bool
	sinceNew map[[sha256.Size]byte]int
	stuck    bool
}

func (t *Toolbox) noteRepeats(call Call, result Result) {
	key := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s", call.Name, call.Arguments, result.Text))
	t.mu.Lock()
	defer t.mu.Unlock()
	r := &t.repeats
	if r.seen == nil {
		r.seen = map[[sha256.Size]byte]bool{}
	}
	if !r.seen[key] {
		r.seen[key], r.sinceNew = true, map[[sha256.Size]byte]int{}
		return
	}
	r.sinceNew[key]++
	r.stuck = r.stuck || r.sinceNew[key] >= maxRepeats
}

// CheckProgress returns an error once the model repeats itself and learns nothing new.
func (t *Toolbox) CheckProgress() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.repeats.stuck {
		return fault.New(fault.Blocked, "the run was stopped, because Gemini kept repeating the same tool calls with the same results. Continue with session_id and a narrower request")
	}
	return nil
}
