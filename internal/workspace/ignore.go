package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// The files that hold ignore rules, in git's syntax.
const (
	GitIgnore    = ".gitignore"
	GeminiIgnore = ".geminiignore"
)

const maxIgnoreFileSize = 1 << 20

// ignoreRule is one line of an ignore file. go-git has a matcher, but it lets a
// negated folder un-ignore all that it holds, which would attach ignored files.
type ignoreRule struct {
	dir      string // the folder that the rule applies below
	glob     string
	anchored bool // matches the path from dir, not just the name
	dirOnly  bool
	negated  bool
}

// ignoreRules are in rising order of precedence.
type ignoreRules []ignoreRule

// with returns the rules extended by the file at path, which governs dir.
// As in git, a file that is missing, unreadable or a link adds nothing.
func (rules ignoreRules) with(dir, path string) ignoreRules {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxIgnoreFileSize {
		return rules
	}
	content, _ := os.ReadFile(path)
	text, err := Text(content)
	if err != nil {
		text = string(content) // Git matches bytes: one Latin-1 comment must not void the rules.
	}
	rules = slices.Clip(rules)
	for line := range strings.Lines(text) {
		if rule, ok := parseIgnoreRule(dir, line); ok {
			rules = append(rules, rule)
		}
	}
	return rules
}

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
	rule.glob = strings.NewReplacer("{", `\{`, "}", `\}`).Replace(strings.TrimPrefix(line, "/"))
	return rule, doublestar.ValidatePattern(rule.glob)
}

// ignores applies the last rule that matches the entry itself. Whether a folder
// above it is ignored is for the walk to know.
func (rules ignoreRules) ignores(abs string, isDir bool) bool {
	name := filepath.Base(abs)
	for _, rule := range slices.Backward(rules) {
		subject := name
		if rule.anchored {
			subject = filepath.ToSlash(abs[len(rule.dir)+1:])
		}
		if (isDir || !rule.dirOnly) && doublestar.MatchUnvalidated(rule.glob, subject) {
			return !rule.negated
		}
	}
	return false
}

// within returns the rules in force inside dir, given those outside it.
// The top of a repository starts afresh.
func (rules ignoreRules) within(dir string, ignoreFiles []string, has func(name string) bool) ignoreRules {
	if len(ignoreFiles) > 0 && has(".git") {
		rules = ignoreRules{}.with(dir, filepath.Join(dir, ".git", "info", "exclude"))
	}
	for _, name := range ignoreFiles {
		if has(name) {
			rules = rules.with(dir, filepath.Join(dir, name))
		}
	}
	return rules
}

// rulesAbove gathers the rules of the folders above p, from the top of its
// repository or its root.
func (p Path) rulesAbove(ignoreFiles []string) (rules ignoreRules) {
	dir := p.root
	if repository, found := RepositoryOf(p.abs); found && Contains(repository, p.root) {
		dir = repository
	}
	exists := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	for element := range strings.FieldsFuncSeq(p.abs[len(dir):], func(r rune) bool { return r == os.PathSeparator }) {
		rules = rules.within(dir, ignoreFiles, exists)
		dir = filepath.Join(dir, element)
	}
	return rules
}
