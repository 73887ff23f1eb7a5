package hostcmd

import (
	"context"
	"maps"
	"slices"
	"time"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/workspace"
)

// Tool is a [Declaration] that [Declare] has checked.
type Tool struct {
	Name string
	Declaration
	template template
}

// Needs returns the least access at which the tool may run.
func (t *Tool) Needs() workspace.Access {
	if t.ReadOnly {
		return workspace.Read
	}
	return workspace.Edit
}

// Tools returns the declared tools.
func (s *Service) Tools() []*Tool { return s.opts.Tools }

// RunTool runs a declared tool in the folder dir, with values for its
// parameters as [Text] spells them.
func (s *Service) RunTool(ctx context.Context, t *Tool, given map[string]string, dir string) (Result, error) {
	if err := s.opts.MaxAccess.Require(t.Needs()); err != nil {
		return Result{}, err
	}
	in := invocation{program: t.Program, env: proc.Env{}, timeout: time.Duration(t.TimeoutS) * time.Second}
	var err error
	if in.dir, err = s.opts.Workspace.Dir(dir); err != nil {
		return Result{}, err
	}
	values := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(t.Params)) {
		if values[name], err = s.value(t, name, given[name], in.dir); err != nil {
			return Result{}, err
		}
	}
	if in.args, err = t.template.fill(values); err != nil {
		return Result{}, err
	}
	for _, variable := range t.PassEnv {
		if value, isSet := s.opts.Env[variable]; isSet {
			in.env[variable] = value
		}
	}
	return s.run(ctx, in)
}

// value returns what stands for a parameter in the arguments, or "" for nothing.
func (s *Service) value(t *Tool, name, given string, dir workspace.Path) (string, error) {
	p := t.Params[name]
	if given == "" && p.Default != nil {
		given = Text(p.Default)
	}
	if given == "" && p.Optional {
		return "", nil
	} else if given == "" {
		return "", fault.New(fault.Invalid, "the argument %s is required, and cannot be empty", name)
	}
	if err := p.check(given); err != nil {
		return "", fault.New(fault.Invalid, "%s %w", name, err)
	}
	switch {
	case p.Type == Path:
		return s.path(t, given, dir)
	case p.Flag != "" && given == "true":
		return p.Flag, nil
	case p.Flag != "":
		return "", nil
	case p.isChoice():
		return given, nil
	}
	return given, checkResponseFile(dir, given)
}

// path returns an absolute path, which no program takes for an option or a URL.
// Any path of a tool that is not read-only may be the one that it writes.
func (s *Service) path(t *Tool, name string, dir workspace.Path) (string, error) {
	p, err := s.opts.Workspace.Resolve(dir.String(), name)
	switch {
	case err != nil:
		return "", err
	case t.ReadOnly:
		return p.String(), s.opts.Workspace.Secrets().Check(p)
	}
	return p.String(), p.CheckWrite()
}
