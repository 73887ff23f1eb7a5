package toolbox

import (
	"context"
	"path/filepath"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

type moveArguments struct {
	FilePath string `json:"file_path"`
	NewPath  string `json:"new_path" jsonschema:"Its whole new name, which must not exist."`
}

func (a moveArguments) subject() string { return a.FilePath + " to " + a.NewPath }

func moveTool() tool {
	return define(tool{
		Declaration: Declaration{Name: "move", Description: "Move or rename a file or a folder."},
		needs:       workspace.Edit, usesFiles: true, standsFor: rulesForChanges,
	}, (*invocation).move)
}

func (c *invocation) move(ctx context.Context, args moveArguments) (Result, error) {
	top, from, err := c.filesAt(ctx, args.FilePath)
	if err != nil {
		return Result{}, err
	}
	if len(from) == 0 {
		return Result{}, c.nothingAt(top)
	}
	to, err := c.destinations(ctx, top, from, args.NewPath)
	if err != nil {
		return Result{}, err
	}
	var held heldFiles
	var moved []workspace.File
	secrets := c.secrets()
	err = c.Changes.Move(ctx, from, to, func(sources, targets []workspace.File) (hold []bool, err error) {
		var changes [][]workspace.Change
		for i, file := range sources {
			if err := c.checkMove(ctx, secrets, from[i], to[i], file, targets[i]); err != nil {
				return nil, err
			}
			changes = append(changes, []workspace.Change{{Path: from[i]}, {Path: to[i], To: file}})
		}
		moved = sources
		held, err = c.findHeld(ctx, changes)
		return held.hold, err
	})
	if err != nil {
		return Result{}, err
	}
	for i, file := range moved {
		if c.Outbox.IsOwn(from[i], file.Data) {
			c.Outbox.Wrote(to[i], nil, file.Data, false)
		}
		if c.Outbox.HasSeen(from[i], file.Data) {
			c.Outbox.Saw(to[i], file.Data)
		}
	}
	return held.outcome("Moved " + args.subject()), nil
}

// destinations returns where each of the files at top goes, when top gets the new name.
func (c *invocation) destinations(ctx context.Context, top workspace.Path, files []workspace.Path, newName string) (to []workspace.Path, err error) {
	newTop, err := c.resolveInProposal(newName, (*workspace.Workspace).ResolveEntry)
	if err != nil {
		return nil, err
	}
	if info, err := newTop.Stat(); top.Contains(newTop) || err == nil && info.IsDir() && files[0].String() == top.String() {
		return nil, fault.New(fault.Invalid, "new_path must be the whole new name: not a folder to move into, and not a place inside %s", c.Outbox.Name(top))
	}
	if files[0].String() == top.String() {
		err = c.checkNoFolder(newTop)
	} else if c.isFile(newTop) {
		err = fault.New(fault.Invalid, "%s is a file, so nothing was moved. Choose another name", c.Outbox.Name(newTop))
	}
	if err != nil {
		return nil, err
	}
	for _, p := range files {
		target, err := c.resolve(filepath.Join(newTop.String(), p.RelativeTo(top.String())), (*workspace.Workspace).ResolveEntry)
		if err == nil {
			err = c.checkMayChange(target)
		}
		if err == nil {
			err = c.forModel(target, c.Scope.ignores().Check(ctx, target))
		}
		if err == nil && c.Scope.hidesFromReading(p) {
			err = errPolicy
		}
		if err != nil {
			return nil, err
		}
		to = append(to, target)
	}
	return to, nil
}

// checkMove refuses a move that would replace a file, hide one or reveal a credential.
func (c *invocation) checkMove(ctx context.Context, secrets *workspace.Secrets, from, to workspace.Path, file, occupant workspace.File) error {
	if err := c.checkVisible(ctx, secrets, from, file); err != nil {
		return err
	}
	switch {
	case !file.Exists:
		return c.missing(from)
	case workspace.HasSecretName(to.String()) && !workspace.HasSecretName(from.String()) && !c.Outbox.IsOwn(from, file.Data):
		return c.forModel(to, workspace.ErrSecret)
	case occupant.Exists:
		return fault.New(fault.Invalid, "%s exists, so nothing was moved. Delete it first, or choose another name", c.Outbox.Name(to))
	}
	// Under another name, the filter may read the same text in another way.
	if text, err := workspace.LooseText(file.Data); err == nil {
		masked := c.Outbox.Mask(from, text)
		if _, err := masked.Restore(to.String(), masked.Text); err != nil {
			return fault.New(fault.Denied, "%w: %w", ErrMask, err)
		}
	}
	return nil
}
