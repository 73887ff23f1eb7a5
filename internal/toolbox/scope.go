package toolbox

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/workspace"
)

var errOutside = errors.New("outside the run's folders")

// Scope is what the model may reach in one run.
type Scope struct {
	Workspace *workspace.Workspace
	Dirs      []workspace.Path // the working folder first; none if there is no project
	Access    workspace.Access
	Policy    geminiconfig.Policy
	Guard     workspace.Guard
}

func (s *Scope) ignores() workspace.Ignores { return workspace.Ignores{Gemini: true, Chosen: s.Dirs} }

// CheckImport refuses a file that standing instructions may not bring to the model.
func (s *Scope) CheckImport(ctx context.Context, p workspace.Path) error {
	if s.hidesFromReading(p) {
		return geminiconfig.ErrForbidden
	}
	return s.ignores().Check(ctx, p)
}

// hidesFromReading reports whether one of the user's rules singles out this file.
func (s *Scope) hidesFromReading(p workspace.Path) bool {
	return s.Policy.Offers(geminiconfig.ReadFile) && s.checkPolicy(geminiconfig.ReadFile, "file_path", p, nil) != nil
}

// checkPolicy applies the user's rules to a call about p, which is its argument of
// that name. A rule may spell the path in full or from the working folder.
func (s *Scope) checkPolicy(tool geminiconfig.Tool, argument string, p workspace.Path, others geminiconfig.Arguments) error {
	for _, name := range []string{p.String(), p.RelativeTo(s.Dirs[0].String())} {
		args := geminiconfig.Arguments{argument: name}
		if maps.Copy(args, others); s.Policy.Check(tool, args) != nil {
			return errPolicy
		}
	}
	return nil
}

// resolver is [workspace.Workspace.Resolve] or its like.
type resolver func(w *workspace.Workspace, base, name string) (workspace.Path, error)

// resolve finds a name that the model has given, which must lead into the run's folders.
func (c *invocation) resolve(name string, resolve resolver) (workspace.Path, error) {
	dirs := c.Scope.Dirs
	p, err := resolve(c.Scope.Workspace, dirs[0].String(), name)
	if errors.Is(err, workspace.ErrOutside) || err == nil && !slices.ContainsFunc(dirs, func(dir workspace.Path) bool { return dir.Contains(p) }) {
		var names []string
		for _, dir := range dirs {
			names = append(names, dir.String())
		}
		return p, fault.New(fault.Denied, "%s is %w. You may use only %s; if you need more, say so in your answer", name, errOutside, strings.Join(names, " and "))
	}
	if c.decision.Path == "" {
		c.decision.Path = p.String()
	}
	return p, err
}

// file resolves the name of a file to read or write. A link stands for its target.
func (c *invocation) file(name string) (workspace.Path, error) {
	p, err := c.resolveInProposal(name, (*workspace.Workspace).Resolve)
	c.workedIn = new(p.Parent())
	return p, err
}

// folder resolves the name of a place to look in, which must not be ignored.
func (c *invocation) folder(ctx context.Context, name string) (workspace.Path, error) {
	p, err := c.resolveInProposal(name, (*workspace.Workspace).Resolve)
	if err != nil {
		return p, err
	}
	c.workedIn = &p
	return p, c.forModel(p, c.Scope.ignores().Check(ctx, p))
}

func (c *invocation) secrets() *workspace.Secrets {
	secrets := c.Scope.Workspace.Secrets()
	secrets.IsOwn = c.Outbox.IsOwn
	return secrets
}

// checkVisible refuses a file that is ignored or secret, given what is in it. What
// the model has itself written is hidden from it by neither rule.
func (c *invocation) checkVisible(ctx context.Context, secrets *workspace.Secrets, p workspace.Path, file workspace.File) error {
	if !file.Exists {
		return nil
	}
	if err := secrets.CheckContent(p, file.Data); err != nil || c.Outbox.IsOwn(p, file.Data) {
		return c.forModel(p, err)
	}
	return c.forModel(p, c.Scope.ignores().Check(ctx, p))
}

// forModel rewords a refusal whose advice is meant for the user. Any other error passes through.
func (c *invocation) forModel(p workspace.Path, err error) error {
	switch {
	case errors.Is(err, workspace.ErrSecret):
		return fault.New(fault.Denied, "%s is a %w, which you may neither read nor change. Go on without it, and say so if it matters", c.Outbox.Name(p), workspace.ErrSecret)
	case errors.Is(err, workspace.ErrIgnored):
		return fault.New(fault.Denied, "%s is %w by git or .geminiignore, so you may neither read nor change it. If you need it, say so: the caller can attach it", c.Outbox.Name(p), workspace.ErrIgnored)
	}
	return err
}
