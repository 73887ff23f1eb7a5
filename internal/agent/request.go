package agent

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/prompt"
	"gemini-bridge/internal/toolbox"
	"gemini-bridge/internal/workspace"
)

// Request is one turn of a conversation.
type Request struct {
	Prompt    string
	Model     string        // "" is the conversation's model, or the default one
	Effort    engine.Effort // "" is the conversation's, or the model's own
	SessionID string        // "" starts a conversation
	Access    workspace.Access

	Dir         string   // "" is the conversation's folder, or the default one
	IncludeDirs []string // further folders that the model may use
	Attachments []string // files, folders and globs, relative to Dir
	Documents   []prompt.Document

	// Apply is whether the model's changes are written. If it is nil they are, unless
	// they build on a proposal that has not been applied.
	Apply *bool
	// Verify is a command that checks the model's work.
	Verify string

	// SearchOnly makes Prompt a query for web search, which is then all that the
	// model may do. Access does not matter.
	SearchOnly bool
	// AsCLI is for a caller that expects Gemini CLI: its engine if it is installed, its
	// default model, and its names for tools.
	AsCLI bool
	// Proxy is a proxy for requests to Google. It sees the user's key, so the user must allow full access.
	Proxy string
}

var modelName = regexp.MustCompile(`^[A-Za-z0-9][\w.:@/-]*$`)

func (req Request) check(maxAccess workspace.Access) error {
	proposes := req.Apply != nil && !*req.Apply
	switch {
	case strings.TrimSpace(req.Prompt) == "":
		return fault.New(fault.Invalid, "the prompt is empty. Say what Gemini should do")
	case proposes && req.Verify != "":
		return fault.New(fault.Invalid, "apply: false does not combine with verify, since the command would not see the changes. Apply the proposal, then verify in a follow-up")
	case proposes && req.Access == workspace.Full:
		return fault.New(fault.Invalid, "apply: false does not combine with full access, since commands would change the project. Use edit access")
	case req.Proxy != "":
		return maxAccess.Require(workspace.Full)
	}
	return maxAccess.Require(req.Access)
}

// checkModel refuses a name that could leave its place in an address.
func checkModel(name string) error {
	if name != "" && (!modelName.MatchString(name) || strings.Contains(name, "..")) {
		return fault.New(fault.Invalid, "%.100q is not a model name. %s", name, account.TextAdvice.Model)
	}
	return nil
}

// Prepare checks a request and reads its attachments. It starts nothing, so a
// wrong request fails at once.
func (s *Service) Prepare(ctx context.Context, req Request) (run *Run, err error) {
	if req.SearchOnly {
		req.Access = workspace.Read
	}
	if err := req.check(s.opts.MaxAccess); err != nil {
		return nil, err
	}
	run = &Run{service: s, req: req}
	if run.config, err = s.config(); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkModel(req.Model), checkModel(s.defaultModel(run.config))); err != nil {
		return nil, err
	}
	if run.conversation, err = s.conversationFor(req, run.config); err != nil {
		return nil, err
	}
	if run.dir, run.scope, err = s.scopeFor(req, run.conversation, run.config); err != nil {
		return nil, err
	}
	if req.SearchOnly && run.scope.Policy.Check(geminiconfig.WebSearch, geminiconfig.Arguments{"query": req.Prompt}) != nil {
		return nil, fault.New(fault.Denied, "the search was not made: %w. The user can change the rule for %s in ~/.gemini", geminiconfig.ErrForbidden, geminiconfig.WebSearch)
	}
	if req.Verify != "" {
		if run.verify, err = s.opts.Host.Prepare(req.Verify, req.Access, run.dir); err != nil {
			return nil, fault.New(fault.From(err).Kind, "verify cannot run: %w", err)
		}
	}
	run.attachments, err = prompt.Gather(ctx, s.opts.Workspace, run.dir, req.Attachments, req.Documents, len(req.Prompt))
	return run, err
}

// conversationFor returns the conversation that a request continues, or a new one.
func (s *Service) conversationFor(req Request, config *geminiconfig.Config) (conversation, error) {
	if req.SessionID == "" {
		chosen, err := s.chooseEngine(config, req.AsCLI || req.Access == workspace.Full)
		return conversation{id: newConversationID(), Engine: chosen.name}, err
	}
	past, err := s.conversations.load(req.SessionID)
	if _, isOwn := s.played.Load(req.SessionID); err == nil && !isOwn && !past.InEmptyDir && !s.opts.Workspace.Shares(past.Dir) {
		return past, workspace.Unshared(errNoConversation(req.SessionID))
	}
	return past, err
}

// scopeFor checks the folders against today's roots, also for a conversation that
// began under others. With no project, dir is the private empty folder.
func (s *Service) scopeFor(req Request, past conversation, config *geminiconfig.Config) (dir workspace.Path, scope *toolbox.Scope, err error) {
	ws := s.opts.Workspace
	if req.SearchOnly || req.Dir == "" && past.InEmptyDir {
		dir, err = ws.EmptyDir()
	} else {
		dir, err = ws.Dir(cmp.Or(req.Dir, past.Dir))
	}
	switch {
	case err != nil:
		return dir, nil, err
	case past.Dir != "" && past.Dir != dir.String() && (!past.InEmptyDir || !dir.IsEmptyDir()):
		return dir, nil, fault.New(fault.Invalid, "session %s belongs to %s, and cannot move to %s. Leave out cwd, or start a new conversation", req.SessionID, past.Dir, dir)
	case dir.IsEmptyDir() && req.Access == workspace.Edit:
		return dir, nil, fault.New(fault.Denied, "there is nothing to edit: this conversation is %w. Start a new one with cwd, in a folder shared with --root DIR", workspace.ErrOutside)
	}

	scope = &toolbox.Scope{Workspace: ws, Access: req.Access, Guard: workspace.Guard{InstructionNames: config.InstructionNames()}}
	if !dir.IsEmptyDir() {
		scope.Dirs = []workspace.Path{dir}
	}
	include := req.IncludeDirs
	if len(include) == 0 {
		include = past.IncludeDirs
	}
	for _, name := range include {
		more, err := ws.Resolve(dir.String(), name)
		if err == nil {
			more, err = ws.Dir(more.String())
		}
		if err != nil {
			return dir, nil, err
		}
		if !slices.ContainsFunc(scope.Dirs, func(own workspace.Path) bool { return own.Contains(more) }) {
			scope.Dirs = append(scope.Dirs, more)
		}
	}
	scope.Policy, err = config.Policy()
	return dir, scope, err
}
