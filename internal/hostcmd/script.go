package hostcmd

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// Script runs a command line for a model that has full access. Unlike
// [Service.Shell], it runs as it would for the user: with their PATH and their
// variables, except those that hold credentials.
func (s *Service) Script(ctx context.Context, line string, call Call) (Result, error) {
	if err := s.opts.MaxAccess.Require(workspace.Full); err != nil {
		return Result{}, err
	}
	if strings.TrimSpace(line) == "" {
		return Result{}, fault.New(fault.Invalid, "the command is empty. Give the command line to run")
	}
	dir, err := s.opts.Workspace.Dir(call.Dir)
	if err != nil {
		return Result{}, err
	}
	env := s.opts.Env.WithoutAnyCredentials()
	program, args := ShellCommand()
	return s.run(ctx, invocation{program: program, args: append(args, line), dir: dir, env: env.With(unattended), timeout: call.Timeout})
}

// Prepared is a command line that the user's settings permit.
type Prepared func(context.Context, Call) (Result, error)

// Prepare checks a caller's command line. At full access any will do, and a shell
// runs it. Below that, the allowlist must permit it, and it runs with no shell.
func (s *Service) Prepare(line string, access workspace.Access, dir workspace.Path) (Prepared, error) {
	if access == workspace.Full {
		return func(ctx context.Context, call Call) (Result, error) { return s.Script(ctx, line, call) }, nil
	}
	written, err := splitWords(line)
	if err == nil && len(written) == 0 {
		err = errors.New("it is empty")
	}
	if err != nil {
		return nil, fault.New(fault.Invalid, "cannot read the command %.200q: %w", line, err)
	}
	if i := slices.IndexFunc(written, isShellOperator); i >= 0 {
		return nil, fault.New(fault.Denied, "the command holds %s, which needs a shell, and so full access. Give one program with its arguments", written[i])
	}
	var words []string
	for _, word := range written {
		words = append(words, unquote(word))
	}
	if err := s.checkAllowed(words[0], words[1:], dir); err != nil {
		return nil, err
	}
	if _, err := s.command(words[0]); err != nil {
		return nil, err
	}
	return func(ctx context.Context, call Call) (Result, error) { return s.Exec(ctx, words[0], words[1:], call) }, nil
}

const quoted = `"([^"]*)"|'([^']*)'`

var (
	wordForm    = regexp.MustCompile(`(?:` + quoted + `|[^\s"'])+`)
	quotedForm  = regexp.MustCompile(quoted)
	programForm = regexp.MustCompile(`^[\w.+-]{1,64}$`)
)

// splitWords splits a line at spaces outside quotes. The words keep their quotes.
// A backslash is an ordinary character, as in a Windows path.
func splitWords(line string) ([]string, error) {
	if strings.TrimSpace(wordForm.ReplaceAllString(line, "")) != "" {
		return nil, errors.New("a quote is not closed")
	}
	return wordForm.FindAllString(line, -1), nil
}

func unquote(word string) string { return quotedForm.ReplaceAllString(word, "$1$2") }

func isShellOperator(word string) bool {
	return slices.Contains([]string{"*", "|", "||", "&&", ";", ">", ">>", "<", "2>&1"}, word)
}

// ProgramOf returns the name of the first program in a command line, for a log. It
// passes over variables that are set before it, whose values may be secret.
func ProgramOf(line string) string {
	for _, word := range wordForm.FindAllString(line, -1) {
		if strings.Contains(word, "=") && strings.ContainsAny(word, "(`\\") {
			return "" // The variable's value may go on in the next word.
		}
		if name := path.Base(filepath.ToSlash(strings.TrimLeft(unquote(word), "({"))); !strings.Contains(word, "=") {
			return programForm.FindString(name)
		}
	}
	return ""
}
