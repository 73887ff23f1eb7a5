package workspace

import (
	"bytes"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"gemini-bridge/internal/fault"
)

// maxLiterals bounds the alternatives that are looked for one by one.
const maxLiterals = 16

// Pattern is a regular expression for one line of text. It is safe for concurrent use.
type Pattern struct {
	expression *regexp.Regexp
	// Every match holds one of the literals. Looking for those is many times
	// faster than running the expression. With none, any text may match.
	literals []literal
}

type literal struct {
	text []byte
	fold bool // text is lower-case ASCII, and matches in any letter case
	rare int  // the index of the byte of text that is least common in source code
}

// CompilePattern reads a regular expression in Go's syntax.
func CompilePattern(expression string) (*Pattern, error) {
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return nil, fault.New(fault.Invalid, "%w. The syntax is RE2's, with no lookaround or backreference; to find punctuation, put a backslash before it", err)
	}
	parsed, _ := syntax.Parse(expression, syntax.Perl) // It has just been compiled.
	return &Pattern{expression: compiled, literals: requiredLiterals(parsed)}, nil
}

// requiredLiterals returns texts of which every match holds at least one, or nil.
func requiredLiterals(re *syntax.Regexp) (best []literal) {
	switch re.Op {
	case syntax.OpLiteral:
		return literalOf(string(re.Rune), re.Flags&syntax.FoldCase != 0)
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range re.Sub {
			if literals := requiredLiterals(part); shortest(literals) > shortest(best) {
				best = literals
			}
		}
	case syntax.OpAlternate:
		for _, choice := range re.Sub {
			literals := requiredLiterals(choice)
			if best = append(best, literals...); literals == nil || len(best) > maxLiterals {
				return nil
			}
		}
	}
	return best
}

func shortest(literals []literal) int {
	if len(literals) == 0 {
		return 0
	}
	return len(slices.MinFunc(literals, func(a, b literal) int { return len(a.text) - len(b.text) }).text)
}

func literalOf(text string, fold bool) []literal {
	if fold && strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return nil
	}
	if fold {
		text = strings.ToLower(text)
	}
	const commonFirst = " etaroinsl\tcdpumfh()g._,b=\"v/y:w"
	l, rarity := literal{text: []byte(text), fold: fold}, -1
	for i := range len(text) {
		rank := strings.IndexByte(commonFirst, text[i])
		if rank < 0 {
			rank = len(commonFirst)
		}
		if rank > rarity {
			l.rare, rarity = i, rank
		}
	}
	return []literal{l}
}

// in reports whether text holds the literal.
func (l literal) in(text []byte) bool {
	if !l.fold {
		return l.foundAround(l.text[l.rare], text)
	}
	lower := l.text[l.rare]
	return l.foundAround(lower, text) || 'a' <= lower && lower <= 'z' && l.foundAround(lower-'a'+'A', text) ||
		// These two signs are the only other letters that match an ASCII one.
		bytes.Contains(text, []byte("\u212a")) || bytes.Contains(text, []byte("\u017f"))
}

// foundAround compares the literal wherever text has the byte, taken as the literal's rare one.
func (l literal) foundAround(rare byte, text []byte) bool {
	for start := 0; start+len(l.text) <= len(text); start++ {
		i := bytes.IndexByte(text[start+l.rare:], rare)
		if start += i; i < 0 || start+len(l.text) > len(text) {
			return false
		}
		if candidate := text[start : start+len(l.text)]; bytes.Equal(candidate, l.text) || l.fold && bytes.EqualFold(candidate, l.text) {
			return true
		}
	}
	return false
}

// mayMatch is false only if no line of text matches.
func (p *Pattern) mayMatch(text []byte) bool {
	return p.literals == nil || slices.ContainsFunc(p.literals, func(l literal) bool { return l.in(text) })
}

// Matches yields the lines of text that match, without their line breaks, each
// with its number, counted from 1.
func (p *Pattern) Matches(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number := 0
		for line := range bytes.Lines(WithLineFeeds(text)) {
			number++
			if line = bytes.TrimSuffix(line, []byte("\n")); p.mayMatch(line) && p.expression.Match(line) && !yield(number, line) {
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
