package toolbox

import (
	"context"
	"maps"
	"slices"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/workspace"
)

// maxTreeFiles is how many files one call may delete or move.
const maxTreeFiles = 10_000

// filesAt returns the file or link that a name stands for or, for a folder, all the
// files and links below it. Nothing there may be ignored, or closed to changes by
// the user's rules.
func (c *invocation) filesAt(ctx context.Context, name string) (top workspace.Path, files []workspace.Path, err error) {
	if top, err = c.resolveInProposal(name, (*workspace.Workspace).ResolveEntry); err != nil {
		return top, nil, err
	}
	if slices.ContainsFunc(c.Scope.Dirs, top.Contains) {
		return top, nil, fault.New(fault.Invalid, "%s is one of the folders that you work in. Name something inside it", name)
	}
	c.workedIn = new(top.Parent())
	found := map[string]workspace.Path{}
	if info, err := top.Stat(); err == nil && !info.IsDir() {
		found["."] = top
	} else if err == nil {
		if err := c.collect(ctx, top, found); err != nil {
			return top, nil, err
		}
	}
	for name, change := range c.held(top) {
		if found[name] = change.Path; !change.To.Exists {
			delete(found, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if err := c.checkMayChange(found[name]); err != nil {
			return top, nil, err
		}
		files = append(files, found[name])
	}
	return top, files, nil
}

func (c *invocation) collect(ctx context.Context, dir workspace.Path, found map[string]workspace.Path) error {
	return dir.Walk(ctx, new(c.Scope.ignores()), func(entry workspace.Entry) error {
		switch {
		case entry.Err != nil:
			return entry.Err
		case entry.Ignored && !c.Outbox.HasWritten(entry.Itself()):
			return fault.New(fault.Denied, "%s holds something that is %w, which you may not touch. Name the other files one by one", c.Outbox.Name(dir), workspace.ErrIgnored)
		case len(found) == maxTreeFiles:
			return fault.New(fault.TooLarge, "%s holds over %d files, which is the limit for one call. Take its subfolders one at a time", c.Outbox.Name(dir), maxTreeFiles)
		case !entry.IsDir():
			found[entry.Rel] = entry.Itself()
		}
		return nil
	})
}

// rulesForChanges are the CLI's tools whose rules hold for deleting and moving. It has no tools for those.
var rulesForChanges = []geminiconfig.Tool{geminiconfig.WriteFile, geminiconfig.Replace}

func (c *invocation) checkMayChange(p workspace.Path) error {
	for _, tool := range rulesForChanges {
		if err := c.Scope.checkPolicy(tool, "file_path", p, nil); err != nil {
			return err
		}
	}
	return nil
}
