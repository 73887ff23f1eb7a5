package toolbox

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// maxEditBytes limits a file that the model writes or edits. Its diff takes many times as much memory.
const maxEditBytes = 16 << 20

// rewrite is one change to a text file.
type rewrite struct {
	// whole is whether it replaces all of the file, which the model must then have seen.
	whole bool
	// apply gets the file's text as the model sees it, and returns the new text.
	apply func(masked string, exists bool) (string, error)
}

// changeText makes a change to the file at p. The file keeps its encoding, and its
// masked values. protected is why the change was held back for the caller, or nil.
func (c *invocation) changeText(ctx context.Context, p workspace.Path, change rewrite) (protected, err error) {
	if info, err := p.Stat(); err == nil && info.Size() > maxEditBytes {
		return nil, fault.New(fault.TooLarge, "%s is too large to change: the limit is %d MB. Say in your answer what should change in it", c.Outbox.Name(p), maxEditBytes>>20)
	}
	if err := c.checkNoFolder(p); err != nil {
		return nil, err
	}
	var before, after workspace.File
	err = c.Changes.Update(ctx, []workspace.Path{p}, func(now []workspace.File) (next []workspace.File, hold []bool, err error) {
		before = now[0]
		if err := c.checkVisible(ctx, c.secrets(), p, before); err != nil {
			return nil, nil, err
		}
		if change.whole && before.Exists && !c.Outbox.HasSeen(p, before.Data) {
			return nil, nil, fault.New(fault.Invalid, "%s exists, and you have not seen all of it as it is now: someone may have changed it. Read it, then write again in a later reply, or use edit", c.Outbox.Name(p))
		}
		if after, err = c.rewritten(p, before, change); err != nil {
			return nil, nil, err
		}
		protected, err = c.findProtected(ctx, workspace.Change{Path: p, To: after})
		return []workspace.File{after}, []bool{protected != nil}, err
	})
	if err != nil {
		return nil, err
	}
	c.Outbox.Wrote(p, before.Data, after.Data, change.whole)
	return protected, nil
}

func (c *invocation) rewritten(p workspace.Path, before workspace.File, change rewrite) (workspace.File, error) {
	doc, err := p.Decode(before.Data)
	if err != nil {
		return before, err
	}
	masked := c.Outbox.Mask(p, doc.Text)
	edited, err := change.apply(masked.Text, before.Exists)
	switch {
	case err != nil:
		return before, err
	case strings.ContainsRune(edited, 0):
		return before, fault.New(fault.Invalid, "the new text holds a NUL character, and you can write only text. Use the language's escape for it")
	case len(edited) > maxEditBytes:
		return before, fault.New(fault.TooLarge, "the file would hold %d bytes, and the limit is %d. Write less", len(edited), maxEditBytes)
	}
	if doc.Text, err = masked.Restore(p.String(), edited); err != nil {
		return before, fault.New(fault.Denied, "%w: %w", ErrMask, err)
	}
	return workspace.File{Exists: true, Mode: before.Mode, Data: doc.Bytes()}, nil
}

// findProtected returns why one of the changes must be held back for the caller, or nil.
func (c *invocation) findProtected(ctx context.Context, changes ...workspace.Change) (reason, err error) {
	for i, verdict := range c.Scope.Guard.Check(ctx, changes...) {
		if verdict != nil && !errors.Is(verdict, workspace.ErrProtected) {
			return nil, c.forModel(changes[i].Path, verdict)
		}
		if verdict != nil && reason == nil {
			reason = fmt.Errorf("%s is a %w", c.Outbox.Name(changes[i].Path), workspace.ErrProtected)
		}
	}
	return reason, nil
}

// outcome tells the model of a change, given in words, that was made or was held back.
func outcome(change string, protected error) Result {
	if protected == nil {
		return Result{Text: change + "."}
	}
	return Result{Text: fmt.Sprintf("Not written, since %s. This goes to the caller as a proposal: %s. Your tools show it as made, but commands do not. Say so in your answer.", protected, change)}
}
