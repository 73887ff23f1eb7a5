package hostcmd

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// Rule is one entry of the allowlist.
type Rule struct {
	text    string
	program string
	fixed   []string // the leading arguments
	options []string // those that may follow; one that ends in "=" takes any value
}

// ParseRule reads a program, its fixed arguments and then, each in brackets,
// the options that may follow: `git log [--oneline] [--since=]`. Quotes hold a
// word together, and nothing else is special. A program alone takes any arguments.
func ParseRule(text string) (Rule, error) {
	rule := Rule{text: strings.TrimSpace(text)}
	if err := rule.parse(); err != nil {
		return Rule{}, fmt.Errorf("cannot allow %q: %w", text, err)
	}
	return rule, nil
}

func (r *Rule) parse() error {
	words, err := splitWords(r.text)
	if err != nil {
		return err
	}
	for i, written := range words {
		plain := unquote(written)
		switch {
		case i == 0:
			r.program = plain
		case written[0] == '[':
			option, closed := strings.CutSuffix(plain[1:], "]")
			if !closed || !isOption(option) {
				return errors.New("put each option in brackets of its own, as in [--oneline] [--since=]")
			}
			r.options = append(r.options, option)
		case isShellOperator(written):
			return fmt.Errorf("there is no shell to read %s. Leave it out: arguments that are not options may follow anyway", written)
		case r.options != nil:
			return errors.New("fixed arguments go before the options in brackets")
		default:
			r.fixed = append(r.fixed, plain)
		}
	}
	return checkProgramName(r.program)
}

// String returns the rule as the user wrote it.
func (r Rule) String() string { return r.text }

// Program returns the name by which a caller asks for the rule's program.
func (r Rule) Program() string { return r.program }

func (r Rule) takesAnything() bool { return r.fixed == nil && r.options == nil }

// added returns the arguments after the fixed ones, if args start with those.
func (r Rule) added(args []string) (added []string, applies bool) {
	if len(args) < len(r.fixed) || !slices.Equal(args[:len(r.fixed)], r.fixed) {
		return nil, false
	}
	return args[len(r.fixed):], true
}

// refuses also holds after "--", since many programs pass what follows to another.
func (r Rule) refuses(arg string) bool {
	if r.takesAnything() || !isOption(arg) || arg == "-" || arg == "--" {
		return false
	}
	name, _, _ := strings.Cut(arg, "=")
	return !slices.Contains(r.options, arg) && !slices.Contains(r.options, name+"=")
}

func isOption(arg string) bool {
	return strings.HasPrefix(arg, "-") || runtime.GOOS == "windows" && strings.HasPrefix(arg, "/")
}
