package redact

import (
	"cmp"
	"slices"
	"sort"
)

// A span is the place of a credential in a text. It holds no line break.
type span struct {
	start, end int

	// headless is set in a private key that lacks its BEGIN line. Such a key is
	// masked, but it is broken, so an edit may not turn a whole key into one.
	headless bool
}

func (s span) in(text string) string { return text[s.start:s.end] }

// A scanner collects the credentials of one text. Each of its find methods
// looks only a bounded way around a place, so that time is linear in size.
type scanner struct {
	format format
	text   string
	lower  string // text with its ASCII letters in lower case, and so with the same offsets
	spans  []span

	fieldsEnd int // A name up to here is inside the fields of a parameter, which are read only once.
}

// findCredentials returns the places to mask. They are in order and do not touch.
func findCredentials(format format, text string) []span {
	s := &scanner{format: format, text: text, lower: lowerASCII(text)}
	s.findPrivateKeys()
	s.findTokens()
	s.findAssignments()
	s.findPhrases()
	s.findKubernetesSecrets()
	s.findColumns()
	s.findRepeats()
	return merge(s.spans)
}

func (s *scanner) add(start, end int) { s.spans = append(s.spans, span{start: start, end: end}) }

func (s *scanner) endsLine(at int) bool { return at == len(s.text) || !lineBytes[s.text[at]] }

// findRepeats adds the other occurrences of the values found so far.
func (s *scanner) findRepeats() {
	found := merge(slices.Clone(s.spans))
	var values []string
	for _, place := range s.spans {
		if value := place.in(s.text); isDistinctive(value) {
			values = append(values, value)
		}
	}
	for start, value := range newDictionary(values).matches(s.text) {
		repeat := span{start: start, end: start + len(value)}
		if _, known := covering(found, repeat); !known {
			s.spans = append(s.spans, repeat)
		}
	}
}

// merge sorts spans in place and joins those that touch.
func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var merged []span
	for _, next := range spans {
		if n := len(merged); n > 0 && next.start <= merged[n-1].end {
			last := &merged[n-1]
			last.end, last.headless = max(last.end, next.end), last.headless && next.headless
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

// covering returns the one of the merged spans that holds all of inner.
func covering(merged []span, inner span) (span, bool) {
	i := sort.Search(len(merged), func(i int) bool { return merged[i].end >= inner.end })
	if i == len(merged) || merged[i].start > inner.start {
		return span{}, false
	}
	return merged[i], true
}
