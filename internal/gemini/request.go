package gemini

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// Request is one turn of a conversation.
type Request struct {
	Prompt    string
	Model     string // "" is the conversation's model, or the CLI's default
	SessionID string // "" starts a conversation
	Access    workspace.Access

	Dir         string   // "" is the conversation's folder, or the default one
	IncludeDirs []string // further folders that the model may use
	Attachments []string // files, folders and globs, relative to Dir
	Documents   []Document

	// SearchOnly makes Prompt a query for web search, which is then all that the
	// model may do, in an empty folder. Access does not matter.
	SearchOnly bool
	// Proxy is a proxy for the CLI. It sees the user's key, so the user must allow full access.
	Proxy string
}

// Document is content to attach that the caller already holds, such as a fetched page.
type Document struct {
	Name    string
	Content []byte // text, an image or a PDF
}

// Answer is what a turn produced, whole or in part. Job records store it, so a
// change to its JSON form needs a migration.
type Answer struct {
	Response  string         `json:"response,omitempty"`
	SessionID string         `json:"session_id,omitempty"`
	Models    map[string]int `json:"models,omitempty"` // tokens per model
	Tools     map[string]int `json:"tools,omitempty"`  // calls per tool
	Denied    []string       `json:"denied,omitempty"`
	Skipped   []string       `json:"skipped,omitempty"`
	Changed   []string       `json:"changed,omitempty"`
	Diff      string         `json:"diff,omitempty"`
	Sources   []Source       `json:"sources,omitempty"`
	Note      string         `json:"note,omitempty"` // what the fields above do not show
}

// Source is a page that a web search returned.
type Source struct {
	Title string `json:"title"`
	URL   string `json:"url"`
}

// scope is what one turn may reach.
type scope struct {
	dir        workspace.Path
	include    []workspace.Path
	access     workspace.Access
	searchOnly bool
}

func (s scope) dirs() []workspace.Path { return append([]workspace.Path{s.dir}, s.include...) }

func (s scope) contains(p workspace.Path) bool {
	return slices.ContainsFunc(s.dirs(), func(dir workspace.Path) bool { return dir.Contains(p) })
}

var modelName = regexp.MustCompile(`^[A-Za-z0-9][\w.:@/-]*$`)

// Prepare checks a request and reads its attachments. It starts nothing, so a
// wrong request fails at once.
func (s *Service) Prepare(ctx context.Context, req Request) (*Run, error) {
	if strings.TrimSpace(req.Prompt) == "" {
		return nil, fault.New(fault.Invalid, "the prompt is empty. Say what Gemini should do")
	}
	if req.Model != "" && !modelName.MatchString(req.Model) {
		return nil, fault.New(fault.Invalid, "%q is not a model name. Use auto, pro, flash, flash-lite or a name that gemini_status lists", req.Model)
	}
	if req.SearchOnly {
		req.Access = workspace.Read
		req.Prompt = "Use " + webSearchTool + " to answer this, and answer from what it returns:\n\n" + req.Prompt
	}
	needed := req.Access
	if req.Proxy != "" {
		needed = workspace.Full
	}
	if err := s.opts.MaxAccess.Require(needed); err != nil {
		return nil, err
	}

	run := &Run{service: s, sessionID: req.SessionID, model: req.Model}
	var past conversation
	var err error
	if req.SessionID != "" {
		if past, err = s.conversations.load(req.SessionID); err != nil {
			return nil, err
		}
	}
	if req.Model != "" {
		run.formerModel = past.Model
	}
	if run.scope, err = s.resolveScope(req, past); err != nil {
		return nil, err
	}
	if run.launch, err = s.newLaunch(run.scope, req.Proxy); err != nil {
		return nil, err
	}
	for _, dir := range run.scope.dirs() {
		if err := newImports(run.launch.user, s.opts.Workspace).checkAbove(dir.String(), dir.String()); err != nil {
			return nil, fault.New(fault.Denied, "%w, and Gemini CLI would send that to the model. Remove the @ in front of its name", err)
		}
	}
	run.message, err = compose(ctx, s.opts.Workspace, req, run.scope.dir, run.launch.user, past.Briefed)
	return run, err
}

// resolveScope checks the folders against today's roots, also for a
// conversation that began under others.
func (s *Service) resolveScope(req Request, past conversation) (sc scope, err error) {
	ws := s.opts.Workspace
	sc = scope{access: req.Access, searchOnly: req.SearchOnly}
	switch {
	case req.SearchOnly, req.Dir == "" && past.InEmptyDir:
		sc.dir, err = ws.EmptyDir()
	case req.Dir == "":
		sc.dir, err = ws.Dir(past.Dir)
	default:
		sc.dir, err = ws.Dir(req.Dir)
	}
	if err != nil {
		return sc, err
	}
	if past.Dir != "" && past.Dir != sc.dir.String() {
		return sc, fault.New(fault.Invalid, "session %s belongs to %s, and cannot move to %s. Leave out cwd, or start a new conversation", req.SessionID, past.Dir, sc.dir)
	}
	if sc.dir.IsEmptyDir() && req.Access == workspace.Edit {
		return sc, fault.New(fault.Denied, "there is nothing to edit: this conversation is %w. Start a new one with cwd, in a folder shared with --root DIR", workspace.ErrOutside)
	}

	include := req.IncludeDirs
	if len(include) == 0 {
		include = past.IncludeDirs
	}
	for _, name := range include {
		dir, err := ws.Resolve(sc.dir.String(), name)
		if err == nil {
			dir, err = ws.Dir(dir.String())
		}
		if err != nil {
			return sc, err
		}
		// The CLI splits its flag's value at commas, which would name other folders.
		if strings.Contains(dir.String(), ",") || strings.TrimSpace(dir.String()) != dir.String() || percentEscape.MatchString(dir.String()) {
			return sc, fault.New(fault.Invalid, "Gemini CLI cannot include %q, whose name has a comma or a %% escape, or ends in a space. Use it as cwd, or attach it", dir)
		}
		if !sc.contains(dir) {
			sc.include = append(sc.include, dir)
		}
	}
	return sc, nil
}
