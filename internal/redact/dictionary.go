package redact

import (
	"iter"
	"slices"
)

// A dictionary finds many words in one pass over a text. It is cheap to build,
// which an automaton for thousands of long words would not be.
type dictionary struct {
	words  []string // sorted
	width  int      // how many bytes at the start of a word are hashed
	starts [1 << 10]uint64
}

// newDictionary takes over words, none of which may be empty.
func newDictionary(words []string) *dictionary {
	slices.Sort(words)
	d := &dictionary{words: slices.Compact(words), width: 4}
	for _, word := range d.words {
		d.width = min(d.width, len(word))
	}
	for _, word := range d.words {
		var start uint32
		for i := range d.width {
			start = start<<8 | uint32(word[i])
		}
		bit := d.bitOf(start)
		d.starts[bit/64] |= 1 << (bit % 64)
	}
	return d
}

// bitOf hashes the last d.width bytes of recent to a position in d.starts.
func (d *dictionary) bitOf(recent uint32) uint32 {
	return recent << (32 - 8*d.width) * 2654435761 >> 16
}

// matches yields the offset of every occurrence of every word, in order of offset.
func (d *dictionary) matches(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		if len(d.words) == 0 {
			return
		}
		var recent uint32
		for i := range len(text) {
			recent = recent<<8 | uint32(text[i])
			start := i + 1 - d.width
			if bit := d.bitOf(recent); d.starts[bit/64]&(1<<(bit%64)) == 0 || start < 0 {
				continue
			}
			for word := d.longestPrefix(text[start:]); word != ""; word = d.longestPrefix(word[:len(word)-1]) {
				if !yield(start, word) {
					return
				}
			}
		}
	}
}

// longestPrefix returns the longest word that text starts with, or "".
func (d *dictionary) longestPrefix(text string) string {
	for len(text) >= d.width {
		i, found := slices.BinarySearch(d.words, text)
		if found {
			return d.words[i]
		}
		if i == 0 {
			break
		}
		// Any word that text starts with is also a prefix of the word just before text.
		before, shared := d.words[i-1], 0
		for shared < len(before) && before[shared] == text[shared] {
			shared++
		}
		text = text[:shared]
	}
	return ""
}
