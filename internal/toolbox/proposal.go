package toolbox

import (
	"context"
	"io/fs"
	"path/filepath"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// held returns the changes below dir that are proposed but not written, by their
// slash-separated names from there. The model sees them laid over the real files.
func (c *invocation) held(dir workspace.Path) map[string]workspace.Change {
	below := map[string]workspace.Change{}
	for _, change := range c.Changes.Held() {
		if dir.Contains(change.Path) {
			below[change.Path.RelativeTo(dir.String())] = change
		}
	}
	return below
}

// resolveInProposal is [invocation.resolve] for the files as the model sees them. The
// disk may still have a link or a file where a held change has removed it.
func (c *invocation) resolveInProposal(name string, resolve resolver) (workspace.Path, error) {
	literal := filepath.Clean(name)
	if !filepath.IsAbs(name) {
		literal = filepath.Join(c.Scope.Dirs[0].String(), name)
	}
	for _, change := range c.Changes.Held() {
		switch held := change.Path.String(); {
		case held == literal:
			resolve = (*workspace.Workspace).ResolveEntry
		case workspace.Contains(held, literal):
			return change.Path, fault.New(fault.Invalid, "%s is or was a file or a link, and your change to it is not written yet, so nothing can be below it. Choose another name", c.Outbox.Name(change.Path))
		}
	}
	return c.resolve(name, resolve)
}

// checkNoFolder refuses a name for a file if the model has proposed files below it.
func (c *invocation) checkNoFolder(p workspace.Path) error {
	for name, change := range c.held(p) {
		if name != "." && change.To.Exists {
			return fault.New(fault.Invalid, "%s is a folder. Choose another name", c.Outbox.Name(p))
		}
	}
	return nil
}

// isFile reports whether the model sees a file at p.
func (c *invocation) isFile(p workspace.Path) bool {
	if file, isHeld := c.Changes.Load(p); isHeld {
		return file.Exists
	}
	info, err := p.Stat()
	return err == nil && !info.IsDir()
}

// isEmptied reports whether held changes delete all the files that the disk has below a folder.
func (c *invocation) isEmptied(ctx context.Context, dir workspace.Path) bool {
	files, left := 0, 0
	_ = dir.Walk(ctx, nil, func(entry workspace.Entry) error {
		if entry.IsDir() {
			return nil
		}
		files++
		if _, isHeld := c.Changes.Load(entry.Itself()); isHeld {
			return nil
		}
		left++
		return fs.SkipAll
	})
	return files > 0 && left == 0
}
