package workspace

import (
	"bytes"
	"math"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxChoices bounds the choices of an expression that are looked for one by one.
const maxChoices = 16

// prefilter says which plain texts every match of an expression must hold. Looking
// for those is many times faster than running it. The zero value passes any text.
type prefilter struct {
	literal *literal
	allOf   []prefilter
	oneOf   []prefilter
	length  int // of the literal that rules out the most; 0 if there is none
}

// prefilterOf leaves out each literal for which skip is true.
func prefilterOf(re *syntax.Regexp, skip func(string) bool) (f prefilter) {
	switch re.Op {
	case syntax.OpLiteral:
		if l := literalOf(string(re.Rune), re.Flags&syntax.FoldCase != 0); l != nil && !skip(string(l.text)) {
			f.literal, f.length = l, len(l.text)
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range re.Sub {
			if needed := prefilterOf(part, skip); needed.length > 0 {
				f.allOf, f.length = append(f.allOf, needed), max(f.length, needed.length)
			}
		}
		slices.SortStableFunc(f.allOf, func(a, b prefilter) int { return b.length - a.length })
	case syntax.OpAlternate:
		f.length = math.MaxInt
		for _, choice := range re.Sub {
			needed := prefilterOf(choice, skip)
			if needed.length == 0 || len(f.oneOf) == maxChoices {
				return prefilter{}
			}
			f.oneOf, f.length = append(f.oneOf, needed), min(f.length, needed.length)
		}
	}
	return f
}

// passes is false only if no line of text matches.
func (f prefilter) passes(text []byte) bool {
	switch {
	case f.literal != nil:
		return f.literal.in(text)
	case f.oneOf != nil:
		return slices.ContainsFunc(f.oneOf, func(choice prefilter) bool { return choice.passes(text) })
	}
	return !slices.ContainsFunc(f.allOf, func(needed prefilter) bool { return !needed.passes(text) })
}

type literal struct {
	text []byte
	fold bool // text is lower-case ASCII, and matches in any letter case
	rare int  // the index of the byte of text that is least common in source code
}

func literalOf(text string, fold bool) *literal {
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
	return &l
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
