package hostcmd

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// Rules returns the allowlist.
func (s *Service) Rules() []Rule { return s.opts.Allow }

// Exec runs a program that the allowlist permits with these arguments.
func (s *Service) Exec(ctx context.Context, program string, args []string, call Call) (Result, error) {
	dir, err := s.opts.Workspace.Dir(call.Dir)
	if err == nil {
		err = s.checkAllowed(program, args, dir)
	}
	if err != nil {
		return Result{}, err
	}
	return s.run(ctx, invocation{program: program, args: args, dir: dir, stdin: call.Stdin, timeout: call.Timeout})
}

func (s *Service) checkAllowed(program string, args []string, dir workspace.Path) error {
	rule, err := match(s.opts.Allow, program, args)
	if err != nil || rule.takesAnything() {
		return err
	}
	return s.checkNamedFiles(dir, args[len(rule.fixed):])
}

// match returns the rule that permits a command: of several, the one that
// leaves the least to check.
func match(rules []Rule, program string, args []string) (Rule, error) {
	var best *Rule
	var refusal error
	for _, rule := range rules {
		added, applies := rule.added(args)
		switch i := slices.IndexFunc(added, rule.refuses); {
		case rule.program != program || !applies:
		case rule.takesAnything():
			return rule, nil
		case i >= 0:
			option, _, hasValue := strings.Cut(added[i], "=")
			if hasValue {
				option += "="
			}
			refusal = fault.New(fault.Denied, "the option %.80q is not allowed with %q. Leave it out, or the user can list it: --allow \"%s [%.80s]\"", added[i], rule, rule, option)
		case best == nil || len(rule.fixed) > len(best.fixed):
			best = &rule
		}
	}
	switch {
	case best != nil:
		return *best, nil
	case refusal != nil:
		return Rule{}, refusal
	}
	return Rule{}, fault.New(fault.Denied, "%.200q is not allowed. The user allows %q, and can add to that with --allow. Give the program alone as command, and each further word in args",
		strings.Join(append([]string{program}, args...), " "), rules)
}

// checkNamedFiles refuses an argument that names an existing file which no tool
// may read, as in `git diff .env /dev/null`, or one that a program may read
// options from. What else a program makes of its arguments cannot be known.
func (s *Service) checkNamedFiles(dir workspace.Path, args []string) error {
	secrets := s.opts.Workspace.Secrets()
	for _, arg := range args {
		if isOption(arg) {
			_, arg, _ = strings.Cut(arg, "=")
		}
		if err := checkResponseFile(dir, arg); err != nil {
			return err
		}
		name, exists := existing(dir, arg)
		if !exists || name == dir.String() {
			continue
		}
		p, err := s.opts.Workspace.Resolve("", name)
		if err == nil {
			err = secrets.Check(p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkResponseFile refuses @FILE, which compilers and others replace with the options in FILE.
func checkResponseFile(dir workspace.Path, arg string) error {
	if file, marked := strings.CutPrefix(arg, "@"); marked {
		if _, exists := existing(dir, file); exists {
			return fault.New(fault.Denied, "%.80q could be read as a file of options. Leave out the @", arg)
		}
	}
	return nil
}

// existing returns the file that a program in dir would open by this name.
func existing(dir workspace.Path, name string) (path string, exists bool) {
	if name == "" {
		return "", false
	}
	if !filepath.IsAbs(name) {
		// Not Join, which would drop "link/..": the system follows the link first.
		name = dir.String() + string(os.PathSeparator) + name
	}
	path, err := filepath.EvalSymlinks(name)
	return path, err == nil
}
