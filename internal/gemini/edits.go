package gemini

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"gemini-bridge/internal/git"
	"gemini-bridge/internal/workspace"
)

// edits keeps what each file held around the model's edits, so that the diff
// shows what happened on disk and not what the model says it did.
type edits struct {
	dir string

	mu      sync.Mutex
	pending map[string]change   // by the id of the call that may make it
	changes map[string][]change // by file, in order
}

// change is one unbroken run of the model's edits to a file. What a command or
// the user does in between is no part of one, so undoing the diff keeps it.
type change struct {
	path          workspace.Path
	existed       bool
	before, after string
}

func newEdits(dir string) *edits {
	return &edits{dir: dir, pending: map[string]change{}, changes: map[string][]change{}}
}

// allow lets one call write to p, unless the edit could not be undone.
func (e *edits) allow(callID string, p workspace.Path) error {
	content, exists, err := readEditable(p)
	if err != nil {
		return brief(err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.pending[callID] = change{path: p, existed: exists, before: content}
	return nil
}

func (e *edits) isAllowed(p workspace.Path) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(e.pending)), func(c change) bool { return c.path.String() == p.String() })
}

// settle notes what a call that has ended left in its file.
func (e *edits) settle(callID string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	c, found := e.pending[callID]
	if !found {
		return
	}
	delete(e.pending, callID)
	after, exists, err := readEditable(c.path)
	if !exists || err != nil {
		return
	}
	name := c.path.RelativeTo(e.dir)
	run := e.changes[name]
	if last := len(run) - 1; last >= 0 && c.existed && run[last].after == c.before {
		c, run = run[last], run[:last]
	}
	if c.after = after; !c.existed || c.after != c.before {
		run = append(run, c)
	}
	if e.changes[name] = run; len(run) == 0 {
		delete(e.changes, name)
	}
}

// changed returns the names of the files changed so far.
func (e *edits) changed() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Sorted(maps.Keys(e.changes))
}

// diff returns a patch that `git apply -R` undoes, and the folder to run that in.
// Call it once the turn is over.
func (e *edits) diff() (patch, base string) {
	e.mu.Lock()
	unsettled := slices.Collect(maps.Keys(e.pending))
	e.mu.Unlock()
	for _, callID := range unsettled {
		e.settle(callID) // The CLI may have died between writing and saying so.
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.changes) == 0 {
		return "", e.dir
	}
	// Git reads a patch's names from the top of the repository, and refuses "..".
	top, _ := git.Top(e.dir)
	base = cmp.Or(top, e.dir)
	for _, run := range e.changes {
		for !workspace.Contains(base, run[0].path.String()) && base != filepath.Dir(base) {
			base = filepath.Dir(base)
		}
	}
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(e.changes)) {
		for _, c := range e.changes[name] {
			out.WriteString(c.patch(c.path.RelativeTo(base)))
		}
	}
	return out.String(), base
}

func (c change) patch(name string) string {
	from, to := quotePath("a/"+name), quotePath("b/"+name)
	header := "diff --git " + from + " " + to + "\n"
	if !c.existed {
		header += "new file mode 100644\n"
		from = "/dev/null"
	}
	return header + udiff.Unified(from, to, c.before, c.after)
}

// quotePath writes a name as git does when it holds a space, a quote or a control character.
func quotePath(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r == '"' || r == '\\' }) {
		return name
	}
	var quoted strings.Builder
	for _, b := range []byte(name) {
		if b < ' ' || b == '"' || b == '\\' {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	return `"` + quoted.String() + `"`
}
