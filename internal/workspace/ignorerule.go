package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ignoreRule is one line of an ignore file. go-git has a matcher, but it lets a
// negated folder un-ignore all that it holds, which would reveal ignored files.
type ignoreRule struct {
	dir      string // the folder that the rule applies below
	matches  func(subject string) bool
	anchored bool // the subject is the path from dir, not just the name
	dirOnly  bool
	negated  bool
}

// ignoreRules are in rising order of precedence.
type ignoreRules []ignoreRule

// with returns the rules extended by the content of a file that governs dir.
// With fold, they ignore letter case, and expect subjects in lower case.
func (rules ignoreRules) with(dir string, content []byte, fold bool) ignoreRules {
	text, err := Text(content)
	if err != nil {
		text = string(content) // Git matches bytes: one Latin-1 comment must not void the rules.
	}
	if fold {
		text = strings.ToLower(text)
	}
	rules = slices.Clip(rules)
	for line := range strings.Lines(text) {
		if rule, ok := parseIgnoreRule(dir, line); ok {
			rules = append(rules, rule)
		}
	}
	return rules
}

// toDoublestar bridges the differences between git's patterns and the matcher's.
var toDoublestar = strings.NewReplacer(
	`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
	"[:alnum:]", "a-zA-Z0-9", "[:alpha:]", "a-zA-Z", "[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z",
	"[:xdigit:]", "0-9a-fA-F", "[:space:]", " \t", "[:blank:]", " \t",
)

func parseIgnoreRule(dir, line string) (rule ignoreRule, ok bool) {
	line = strings.TrimRight(line, "\r\n")
	if !strings.HasSuffix(line, `\ `) {
		line = strings.TrimRight(line, " ")
	}
	if line == "" || line[0] == '#' {
		return rule, false
	}
	rule.dir = strings.TrimSuffix(dir, string(os.PathSeparator))
	line, rule.negated = strings.CutPrefix(line, "!")
	line, rule.dirOnly = strings.CutSuffix(line, "/")
	rule.anchored = strings.Contains(line, "/")
	if strings.HasSuffix(line, "/**") {
		line += "/*" // To git, "a/**" is what a holds, and not a itself.
	}
	glob := toDoublestar.Replace(strings.TrimPrefix(line, "/"))
	rule.matches = matcherOf(glob)
	return rule, doublestar.ValidatePattern(glob)
}

// matcherOf tests first for the plain text at the pattern's end. That settles
// nearly every name, and a walk tries every rule on every name.
func matcherOf(glob string) func(string) bool {
	last := strings.LastIndexAny(glob, `*?[]\`)
	if last < 0 {
		return func(subject string) bool { return subject == glob }
	}
	ending := strings.TrimPrefix(glob[last+1:], "/")
	return func(subject string) bool {
		return strings.HasSuffix(subject, ending) && doublestar.MatchUnvalidated(glob, subject)
	}
}

// ignores applies the last rule that matches the entry itself. Whether a folder
// above it is ignored is for the caller to know.
func (rules ignoreRules) ignores(abs string, isDir, fold bool) bool {
	name := filepath.Base(abs)
	for i := range slices.Backward(rules) {
		rule, subject := &rules[i], name
		if rule.dirOnly && !isDir {
			continue
		}
		if rule.anchored {
			subject = filepath.ToSlash(abs[len(rule.dir)+1:])
		}
		if fold {
			subject = strings.ToLower(subject)
		}
		if rule.matches(subject) {
			return !rule.negated
		}
	}
	return false
}
