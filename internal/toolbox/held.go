package toolbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// heldFiles tells which of a call's files are protected, and so are held back for the caller.
type heldFiles struct {
	hold  []bool   // for each file
	names []string // of the protected paths
}

// findHeld judges a call's files. Each has a list of changes, which are made all or none.
func (c *invocation) findHeld(ctx context.Context, files [][]workspace.Change) (heldFiles, error) {
	held := heldFiles{hold: make([]bool, len(files))}
	// Changes to ignore files are judged together, so holding one calls for a new verdict on the rest.
	for again := true; again; {
		again = false
		var changes []workspace.Change
		var owners []int // for each change, the index of its file
		for i, own := range files {
			if !held.hold[i] {
				changes, owners = append(changes, own...), append(owners, slices.Repeat([]int{i}, len(own))...)
			}
		}
		for i, verdict := range c.Scope.Guard.Check(ctx, changes...) {
			if verdict != nil && !errors.Is(verdict, workspace.ErrProtected) {
				return held, c.forModel(changes[i].Path, verdict)
			}
			if verdict != nil && !held.hold[owners[i]] {
				held.hold[owners[i]], held.names, again = true, append(held.names, c.Outbox.Name(changes[i].Path)), true
			}
		}
	}
	return held, nil
}

// outcome tells the model of a change, given in words, and of the part that was held back.
func (h heldFiles) outcome(change string) Result {
	switch len(h.names) {
	case 0:
		return outcome(change, nil)
	case len(h.hold):
		return outcome(change, fmt.Errorf("%s is a %w", h.names[0], workspace.ErrProtected))
	}
	return Result{Text: fmt.Sprintf("%s, except for each %s: %s. That part goes to the caller as a proposal. Your tools show it as made, but commands do not. Say so in your answer.",
		change, workspace.ErrProtected, fault.Shorten(strings.Join(h.names, ", ")))}
}
