// Package linediff compares and merges texts line by line.
package linediff

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	// exactUpTo is how many changed lines the library finds for certain. Past that
	// it stops searching, and may call most of the file changed.
	exactUpTo = 50
	// maxDepth bounds how often a text is divided, so that no input takes quadratic time.
	maxDepth = 8
)

// Hunk says that the lines from Start to End of the old text became the lines
// from ReplStart to ReplEnd of the new one. Lines count from 0, and ends are exclusive.
type Hunk = lcs.Diff

// Split returns the lines of text, each with its line break.
func Split(text []byte) []string { return slices.Collect(strings.Lines(string(text))) }

// Diff returns the hunks that turn a into b, in order.
func Diff(a, b []string) []Hunk {
	return appendDiff(nil, a, b, Hunk{End: len(a), ReplEnd: len(b)}, maxDepth)
}

// Count returns how many lines the hunks add and remove.
func Count(hunks []Hunk) (added, removed int) {
	for _, h := range hunks {
		added, removed = added+h.ReplEnd-h.ReplStart, removed+h.End-h.Start
	}
	return added, removed
}

// appendDiff appends the hunks within one part of the texts. A part with many
// changes is divided at the lines that it has exactly once on each side.
func appendDiff(hunks []Hunk, a, b []string, part Hunk, depth int) []Hunk {
	for part.Start < part.End && part.ReplStart < part.ReplEnd && a[part.Start] == b[part.ReplStart] {
		part.Start, part.ReplStart = part.Start+1, part.ReplStart+1
	}
	for part.Start < part.End && part.ReplStart < part.ReplEnd && a[part.End-1] == b[part.ReplEnd-1] {
		part.End, part.ReplEnd = part.End-1, part.ReplEnd-1
	}
	old, next := a[part.Start:part.End], b[part.ReplStart:part.ReplEnd]
	switch {
	case len(old) == 0 && len(next) == 0:
		return hunks
	case len(old) == 0 || len(next) == 0:
		return append(hunks, part)
	}

	found := lcs.DiffLines(old, next)
	var anchors []anchor
	if added, removed := Count(found); added+removed > exactUpTo && depth > 0 {
		anchors = longestRising(uniqueLines(old, next))
	}
	if len(anchors) == 0 {
		for _, h := range found {
			hunks = append(hunks, Hunk{Start: part.Start + h.Start, End: part.Start + h.End, ReplStart: part.ReplStart + h.ReplStart, ReplEnd: part.ReplStart + h.ReplEnd})
		}
		return hunks
	}
	gap := part
	for _, at := range append(anchors, anchor{len(old), len(next)}) {
		gap.End, gap.ReplEnd = part.Start+at.a, part.ReplStart+at.b
		hunks = appendDiff(hunks, a, b, gap, depth-1)
		gap.Start, gap.ReplStart = gap.End+1, gap.ReplEnd+1
	}
	return hunks
}

// anchor is the place of one line in both texts.
type anchor struct{ a, b int }

// uniqueLines returns the lines that each text has exactly once, in the order of a.
func uniqueLines(a, b []string) (anchors []anchor) {
	const repeated = -1
	places := func(lines []string) map[string]int {
		at := make(map[string]int, len(lines))
		for i, line := range lines {
			if _, seen := at[line]; seen {
				i = repeated
			}
			at[line] = i
		}
		return at
	}
	inA, inB := places(a), places(b)
	for i, line := range a {
		if j, found := inB[line]; found && j != repeated && inA[line] != repeated {
			anchors = append(anchors, anchor{i, j})
		}
	}
	return anchors
}

// longestRising returns the most anchors that are in the same order in both texts.
func longestRising(anchors []anchor) []anchor {
	var ends []int // ends[n] is the anchor that ends the best run of n+1 anchors so far.
	previous := make([]int, len(anchors))
	for i, at := range anchors {
		n, _ := slices.BinarySearchFunc(ends, at.b, func(end, b int) int { return anchors[end].b - b })
		if n > 0 {
			previous[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, i)
		}
		ends[n] = i
	}
	if len(ends) == 0 {
		return nil
	}
	var run []anchor
	for i := ends[len(ends)-1]; len(run) < len(ends); i = previous[i] {
		run = append(run, anchors[i])
	}
	slices.Reverse(run)
	return run
}
