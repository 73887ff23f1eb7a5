package gemini

import (
	"context"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// The CLI's tools, by what they can do. Any other needs full access.
const (
	shellTool     = "run_shell_command"
	readTool      = "read_file"
	listTool      = "list_directory"
	globTool      = "glob"
	grepTool      = "grep_search"
	webSearchTool = "google_web_search"
)

var (
	// harmlessTools only keep the model's own notes.
	harmlessTools = map[string]bool{"update_topic": true, "write_todos": true}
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

// percentEscape finds what the CLI decodes in a path, so that it would reach
// another file than the gate had checked.
var percentEscape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

// gate decides what the model may do during one turn.
type gate struct {
	workspace  *workspace.Workspace
	scope      scope
	user       *user
	rules      []rule // the user's own
	transcript transcript
	edits      *edits
}

// decide returns nil to allow a tool call, or in a few words why not.
func (g *gate) decide(ctx context.Context, call toolCall) error {
	switch name := call.tool(); {
	case harmlessTools[name], name == webSearchTool:
		return nil
	case g.scope.searchOnly:
		return errAboveAccess
	case name == globTool:
		return nil // It gives names only, and the CLI keeps it to its folders.
	case name == listTool:
		return g.checkListing(call)
	case name == readTool:
		p, err := g.readable(call.path())
		if errors.Is(err, errOutside) && g.scope.access == workspace.Full {
			return nil // The CLI keeps a command's long output in a folder of its own.
		}
		if err != nil {
			return err
		}
		return g.checkImports(p)
	case name == grepTool:
		return g.checkGrep(ctx, call)
	case writingTools[name]:
		p, err := g.writable(call.path())
		if err == nil {
			err = g.checkImports(p)
		}
		if err != nil {
			return err
		}
		return g.edits.allow(call.ID, p)
	case g.scope.access != workspace.Full:
		return errAboveAccess
	case name == shellTool:
		return checkShellRules(g.rules, call.Title)
	}
	return nil
}

// checkListing has only imports to check, as a listing gives names alone.
func (g *gate) checkListing(call toolCall) error {
	if !g.user.trusts {
		return nil
	}
	name := g.transcript.listedDir(call.ID)
	dir, err := g.resolve(name)
	if err != nil || percentEscape.MatchString(name) {
		return errOutside
	}
	return g.checkImports(dir)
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

// isProbe finds an edit of a secret in an included folder. There the CLI reads
// files itself, and would tell the model whether its old text was a right guess.
func (g *gate) isProbe(call toolCall) bool {
	if !writingTools[call.tool()] {
		return false
	}
	p, err := g.readable(call.path())
	return errors.Is(err, workspace.ErrSecret) && !g.scope.dir.Contains(p)
}

// checkImports covers the GEMINI.md files that the CLI loads when a tool touches p.
func (g *gate) checkImports(p workspace.Path) error {
	return g.checkImportsWith(newImports(g.user, g.workspace), p)
}

func (g *gate) checkImportsWith(imports *imports, p workspace.Path) error {
	for _, dir := range g.scope.dirs() {
		if dir.Contains(p) {
			return imports.checkAbove(p.String(), dir.String())
		}
	}
	return nil
}

func (g *gate) resolve(name string) (workspace.Path, error) {
	p, err := g.workspace.Resolve(g.scope.dir.String(), name)
	if name == "" || err != nil || !g.scope.contains(p) || percentEscape.MatchString(name) && !g.scope.dir.Contains(p) {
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
	afterwards := newImports(g.user, g.workspace)
	afterwards.edited, afterwards.editedText = p.String(), content
	if err := g.checkImportsWith(afterwards, p); err != nil {
		return err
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
