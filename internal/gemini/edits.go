package gemini

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"gemini-bridge/internal/workspace"
)

// edits keeps what each file held around the model's edits, so that the diff
// shows what happened on disk and not what the model says it did.
type edits struct {
	dir string

	mu      sync.Mutex
	files   map[string]*editedFile // by name, relative to dir
	pending map[string]*editedFile // by the id of the call that may write it
}

type editedFile struct {
	path          workspace.Path
	existed       bool
	before, after string
	written       bool
}

func newEdits(dir string) *edits {
	return &edits{dir: dir, files: map[string]*editedFile{}, pending: map[string]*editedFile{}}
}

// allow lets one call write to p, unless the edit could not be undone.
func (e *edits) allow(callID string, p workspace.Path) error {
	content, exists, err := readEditable(p)
	if err != nil {
		return brief(err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	name := p.RelativeTo(e.dir)
	if e.files[name] == nil {
		e.files[name] = &editedFile{path: p, existed: exists, before: content}
	}
	e.pending[callID] = e.files[name]
	return nil
}

func (e *edits) isAllowed(p workspace.Path) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Contains(slices.Collect(maps.Values(e.pending)), e.files[p.RelativeTo(e.dir)])
}

// confirm notes what a call left in its file. Reading now keeps out of the diff
// what a command, or the user, changes later.
func (e *edits) confirm(callID string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.settleLocked(callID)
}

func (e *edits) settleLocked(callID string) {
	if file := e.pending[callID]; file != nil {
		delete(e.pending, callID)
		if content, exists, err := readEditable(file.path); exists && err == nil {
			file.after, file.written = content, true
		}
	}
}

// touched returns the names of the files changed so far.
func (e *edits) touched() (names []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for name, file := range e.files {
		if file.written && (!file.existed || file.after != file.before) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// diff returns the changed files and a patch that `git apply -R` undoes.
// Call it once the turn is over.
func (e *edits) diff() (changed []string, patch string) {
	e.mu.Lock()
	for callID := range e.pending {
		e.settleLocked(callID) // The CLI may have died between writing and saying so.
	}
	e.mu.Unlock()

	var out strings.Builder
	changed = e.touched()
	for _, name := range changed {
		file := e.files[name]
		out.WriteString(filePatch(e.patchName(file.path), file))
	}
	return changed, out.String()
}

// patchName starts at the top of the repository, as git reads a patch from any
// folder inside it.
func (e *edits) patchName(p workspace.Path) string {
	top, _ := workspace.RepositoryOf(e.dir)
	return p.RelativeTo(cmp.Or(top, e.dir))
}

func filePatch(name string, file *editedFile) string {
	from, to := quotePath("a/"+name), quotePath("b/"+name)
	header := "diff --git " + from + " " + to + "\n"
	if !file.existed {
		header += "new file mode 100644\n"
		from = "/dev/null"
	}
	return header + udiff.Unified(from, to, file.before, file.after)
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
