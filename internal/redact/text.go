package redact

import (
	"regexp"
	"strings"
	"sync"
)

// A byteSet is a class of bytes.
type byteSet [256]bool

const (
	digitChars = "0123456789"
	upperChars = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lowerChars = "abcdefghijklmnopqrstuvwxyz"
	alnumChars = digitChars + upperChars + lowerChars
)

var (
	digits      = setOf(digitChars)
	hexDigits   = setOf(digitChars + "abcdef")
	uppers      = setOf(upperChars)
	lowers      = setOf(lowerChars)
	letters     = setOf(upperChars + lowerChars)
	nameBytes   = setOf(alnumChars + "_-")
	base64Bytes = setOf(alnumChars + "+/=")
	lineBytes   = setOf("\r\n").inverse()
)

func setOf(chars string) *byteSet {
	var set byteSet
	for i := range len(chars) {
		set[chars[i]] = true
	}
	return &set
}

func (set *byteSet) inverse() *byteSet {
	var others byteSet
	for i, member := range set {
		others[i] = !member
	}
	return &others
}

// skip returns the first offset at or after from whose byte is not in the set.
func (set *byteSet) skip(text string, from int) int {
	for from < len(text) && set[text[from]] {
		from++
	}
	return from
}

// skipBack returns the start of the run of members that ends at from, but goes
// back by at most limit bytes.
func (set *byteSet) skipBack(text string, from, limit int) int {
	for stop := max(0, from-limit); from > stop && set[text[from-1]]; {
		from--
	}
	return from
}

func (set *byteSet) all(text string) bool { return set.skip(text, 0) == len(text) }

func (set *byteSet) count(text string) int {
	n := 0
	for i := range len(text) {
		if set[text[i]] {
			n++
		}
	}
	return n
}

// ahead returns at most limit bytes of text, starting at from.
func ahead(text string, from, limit int) string { return text[from:min(len(text), from+limit)] }

// lowerASCII is like [strings.ToLower], but it never changes an offset.
func lowerASCII(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	var buffer [512]byte
	for text != "" {
		chunk := buffer[:copy(buffer[:], text)]
		for i, c := range chunk {
			if c-'A' < 26 {
				chunk[i] = c + 'a' - 'A'
			}
		}
		out.Write(chunk)
		text = text[len(chunk):]
	}
	return out.String()
}

// lazyRegexp compiles pattern on first use, so that launching the program costs nothing.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// A wordList is a list of words with one space around each.
type wordList string

func (list wordList) has(word string) bool {
	return word != "" && strings.Contains(string(list), " "+word+" ")
}
