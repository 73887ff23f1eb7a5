package gemini

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// The CLI's tools, by what they can do. Any other needs full access.
const (
	shellTool     = "run_shell_command"
	grepTool      = "grep_search"
	webSearchTool = "google_web_search"
)

var (
	// harmlessTools only keep the model's own notes.
	harmlessTools = map[string]bool{"update_topic": true, "write_todos": true}
	listingTools  = map[string]bool{"list_directory": true, "glob": true}
	readingTools  = map[string]bool{"read_file": true}
	writingTools  = map[string]bool{"write_file": true, "replace": true}
)

// maxEditSize keeps an edit, which the CLI sends with the old and the new text
// in one message, under the ACP library's 10 MB.
const maxEditSize = 2 << 20

var (
	errAboveAccess = errors.New("this call's access level does not allow it")
	errOutside     = errors.New("outside the workspace")
)

// tool returns the tool's name, which the CLI puts in front of the call's id.
func (c toolCall) tool() string {
	name, _, _ := strings.Cut(c.ID, "__")
	return name
}

func (c toolCall) path() string {
	if len(c.Locations) == 0 {
		return ""
	}
	return c.Locations[0].Path
}

func (c toolCall) describe() string {
	if c.Title == "" {
		return c.tool()
	}
	return c.tool() + ": " + shorten(c.Title)
}

// gate decides what the model may do during one turn.
type gate struct {
	workspace  *workspace.Workspace
	scope      scope
	transcript transcript
	edits      *edits

	mu       sync.Mutex
	searches []string // ids of the web searches that it allowed
}

func newGate(ws *workspace.Workspace, sc scope, transcript transcript) *gate {
	return &gate{workspace: ws, scope: sc, transcript: transcript, edits: newEdits(sc.dir.String())}
}

// decide returns nil to allow a tool call, or in a few words why not.
func (g *gate) decide(ctx context.Context, call toolCall) error {
	switch name := call.tool(); {
	case harmlessTools[name]:
		return nil
	case name == webSearchTool:
		g.mu.Lock()
		defer g.mu.Unlock()
		g.searches = append(g.searches, call.ID)
		return nil
	case g.scope.searchOnly:
		return errAboveAccess
	case listingTools[name]:
		return nil // They give names only, and the CLI keeps them to its folders.
	case readingTools[name]:
		_, err := g.readable(call.path())
		if errors.Is(err, errOutside) && g.scope.access == workspace.Full {
			return nil // The CLI keeps a command's long output in a folder of its own.
		}
		return err
	case name == grepTool:
		return g.checkGrep(ctx, call)
	case writingTools[name]:
		p, err := g.writable(call.path())
		if err != nil {
			return err
		}
		return g.edits.allow(call.ID, p)
	case g.scope.access == workspace.Full:
		return nil
	}
	return errAboveAccess
}

// checkUnasked says why the gate would have refused a call that is bound to fail.
func (g *gate) checkUnasked(call toolCall) error {
	if !writingTools[call.tool()] {
		return errors.New("an interactive gemini cannot run here")
	}
	p, err := g.writable(call.path())
	if err == nil {
		_, _, err = readEditable(p)
	}
	return err
}

func (g *gate) searchIDs() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.searches)
}

func (g *gate) resolve(name string) (workspace.Path, error) {
	p, err := g.workspace.Resolve(g.scope.dir.String(), name)
	if name == "" || err != nil || !g.scope.contains(p) {
		return p, errOutside
	}
	return p, nil
}

func (g *gate) readable(name string) (workspace.Path, error) {
	p, err := g.resolve(name)
	if err == nil {
		err = brief(g.workspace.Secrets().Check(p))
	}
	return p, err
}

func (g *gate) writable(name string) (workspace.Path, error) {
	if !g.scope.access.Includes(workspace.Edit) {
		return workspace.Path{}, errAboveAccess
	}
	p, err := g.resolve(name)
	if err == nil {
		err = brief(p.CheckWrite())
	}
	return p, err
}

// readForEdit serves the read that the CLI makes before it asks about an edit.
// Left to itself, it would let the model probe a secret by which edits match.
func (g *gate) readForEdit(name string) (string, error) {
	p, err := g.readable(name)
	if err != nil {
		return "", err
	}
	content, exists, err := readEditable(p)
	if err == nil && !exists {
		err = fs.ErrNotExist
	}
	return content, err
}

// write carries out an edit that decide has allowed.
func (g *gate) write(name, content string) error {
	p, err := g.writable(name)
	switch {
	case err != nil:
		return err
	case !g.edits.isAllowed(p):
		return errors.New("this edit was not allowed")
	case len(content) > maxEditSize:
		return errTooLargeToEdit
	}
	return p.WriteFile([]byte(content))
}

var errTooLargeToEdit = fault.New(fault.TooLarge, "files over %d MB cannot be edited", maxEditSize>>20)

// readEditable refuses what the CLI would damage: it edits every file as UTF-8.
func readEditable(p workspace.Path) (content string, exists bool, err error) {
	raw, err := p.ReadFile(maxEditSize)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", false, nil
	case fault.Is(err, fault.TooLarge):
		return "", true, errTooLargeToEdit
	case err == nil && (!utf8.Valid(raw) || slices.Contains(raw, 0)):
		return "", true, errors.New("not UTF-8 text, so an edit would damage it")
	}
	return string(raw), true, err
}

// brief reduces a refusal to its cause, for lists such as denied and skipped.
func brief(err error) error {
	for _, cause := range []error{workspace.ErrSecret, workspace.ErrProtected, fs.ErrNotExist, fs.ErrPermission} {
		if errors.Is(err, cause) {
			return cause
		}
	}
	return err
}
