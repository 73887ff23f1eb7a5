package toolbox

import (
	"context"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

type deleteArguments struct {
	FilePath string `json:"file_path"`
}

func (a deleteArguments) subject() string { return a.FilePath }

func deleteTool() tool {
	return define(tool{
		Declaration: Declaration{Name: "delete", Description: "Delete a file, or a folder with all that it holds."},
		needs:       workspace.Edit, usesFiles: true, standsFor: rulesForChanges,
	}, (*invocation).delete)
}

func (c *invocation) delete(ctx context.Context, args deleteArguments) (Result, error) {
	top, files, err := c.filesAt(ctx, args.FilePath)
	if err != nil {
		return Result{}, err
	}
	if len(files) == 0 {
		return Result{}, c.nothingAt(top)
	}
	var held heldFiles
	secrets := c.secrets()
	err = c.Changes.Update(ctx, files, func(now []workspace.File) (next []workspace.File, hold []bool, err error) {
		changes := make([][]workspace.Change, len(files))
		for i, p := range files {
			if err := c.checkVisible(ctx, secrets, p, now[i]); err != nil {
				return nil, nil, err
			}
			changes[i] = []workspace.Change{{Path: p}}
		}
		held, err = c.findHeld(ctx, changes)
		return make([]workspace.File, len(files)), held.hold, err
	})
	return held.outcome("Deleted " + c.Outbox.Name(top)), err
}

// nothingAt is the error for a name that has no file at or below it.
func (c *invocation) nothingAt(p workspace.Path) error {
	if info, err := p.Stat(); err == nil && info.IsDir() {
		return fault.New(fault.Invalid, "the folder %s holds no files. Leave it: git does not keep empty folders", c.Outbox.Name(p))
	}
	return c.missing(p)
}
