package workspace

import "slices"

// Offer makes the roots those that the Workspace began with, followed by the
// folders that a client offers now. It returns the folders that it left out: the
// missing ones, and those that only the user may share (see [IsProjectDir]).
func (w *Workspace) Offer(dirs []string) (refused []string) {
	next := &Workspace{opts: w.opts}
	for _, root := range w.opts.Roots {
		_ = next.AddRoot(root) // One that has been deleted holds nothing to reach.
	}
	refused = slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool {
		return IsProjectDir(dir, w.opts.Home) && next.AddRoot(dir) == nil
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	w.roots = next.roots
	return refused
}
