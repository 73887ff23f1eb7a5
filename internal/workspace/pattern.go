package workspace

import (
	"bytes"
	"iter"
	"regexp"
	"regexp/syntax"

	"gemini-bridge/internal/fault"
)

// Pattern is a regular expression for one line of text. It is safe for concurrent use.
type Pattern struct {
	expression *regexp.Regexp
	parsed     *syntax.Regexp
	prefilter  prefilter
}

// CompilePattern reads a regular expression in Go's syntax.
func CompilePattern(expression string) (*Pattern, error) {
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return nil, fault.New(fault.Invalid, "%w. The syntax is RE2's, with no lookaround or backreference; to find punctuation, put a backslash before it", err)
	}
	parsed, _ := syntax.Parse(expression, syntax.Perl) // It has just been compiled.
	return &Pattern{expression: compiled, parsed: parsed, prefilter: prefilterOf(parsed, func(string) bool { return false })}, nil
}

// Matches yields the lines of text that match, without their line breaks, each
// with its number, counted from 1.
func (p *Pattern) Matches(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number := 0
		for line := range bytes.Lines(WithLineFeeds(text)) {
			number++
			if line = bytes.TrimSuffix(line, []byte("\n")); p.prefilter.passes(line) && p.expression.Match(line) && !yield(number, line) {
				return
			}
		}
	}
}

// Index returns where the first match in a line starts, or 0 if there is none.
func (p *Pattern) Index(line string) int {
	if match := p.expression.FindStringIndex(line); match != nil {
		return match[0]
	}
	return 0
}

// WithLineFeeds returns text with a line feed for each of its line breaks. As in
// git, a lone carriage return is no break, unless the text has no other kind.
func WithLineFeeds(text []byte) []byte {
	switch {
	case bytes.IndexByte(text, '\r') < 0:
		return text
	case bytes.IndexByte(text, '\n') < 0:
		return bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}
