package linediff

import (
	"cmp"
	"slices"
)

// edit replaces the lines of the base from start to end.
type edit struct {
	start, end int
	lines      []string
	// inserts and deletes are set for an edit that does nothing else. Its range then
	// spans every place where it may have been made.
	inserts, deletes bool
}

// Merge returns base with the changes of both ours and theirs. A change that both
// made is made once. Changes to neighbouring lines merge. Where the result would
// depend on a guess, Merge reports a conflict instead.
func Merge(base, ours, theirs []byte) (merged []byte, ok bool) {
	lines := Split(base)
	edits := slices.Concat(editsOf(lines, Split(ours)), editsOf(lines, Split(theirs)))
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	edits = slices.CompactFunc(edits, func(a, b edit) bool {
		return a.start == b.start && a.end == b.end && slices.Equal(a.lines, b.lines)
	})

	var result []string
	next := 0
	for i := range edits {
		if i+1 < len(edits) && !separate(lines, &edits[i], &edits[i+1]) {
			return nil, false
		}
		result = append(append(result, lines[next:edits[i].start]...), edits[i].lines...)
		next = edits[i].end
	}
	for _, line := range append(result, lines[next:]...) {
		if len(merged) > 0 && merged[len(merged)-1] != '\n' {
			return nil, false // One side added lines where the other dropped the final line break.
		}
		merged = append(merged, line...)
	}
	return merged, true
}

// editsOf returns the edits that turn base into changed. No two of them touch.
//
// Next to repeated lines, a diff cannot tell which of the copies were added or
// removed. Such an edit is widened over them all, so that the merge does not
// depend on the copy that the diff chose.
func editsOf(base, changed []string) (edits []edit) {
	hunks := Diff(base, changed)
	replStart := 0 // where the last edit starts in changed
	for i, h := range hunks {
		floor, ceiling := 0, len(base)
		if i > 0 {
			floor = hunks[i-1].End
		}
		if i+1 < len(hunks) {
			ceiling = hunks[i+1].Start
		}
		inserts, deletes := h.Start == h.End, h.ReplStart == h.ReplEnd
		for (inserts || deletes) && h.Start > floor && slidesUp(base, changed, h, hunks[i]) {
			h.Start, h.ReplStart = h.Start-1, h.ReplStart-1
		}
		for (inserts || deletes) && h.End < ceiling && slidesDown(base, changed, h, hunks[i]) {
			h.End, h.ReplEnd = h.End+1, h.ReplEnd+1
		}
		if last := len(edits) - 1; last >= 0 && edits[last].end >= h.Start {
			edits[last] = edit{start: edits[last].start, end: h.End, lines: changed[replStart:h.ReplEnd]}
			continue
		}
		replStart = h.ReplStart
		edits = append(edits, edit{h.Start, h.End, changed[h.ReplStart:h.ReplEnd], inserts, deletes})
	}
	return edits
}

// slidesUp reports whether the hunk h, which has been widened to wide, could also start one line above that.
func slidesUp(base, changed []string, wide, h Hunk) bool {
	moved := h.Start - wide.Start + 1
	return base[h.End-moved] == changed[h.ReplEnd-moved]
}

// slidesDown is [slidesUp] for the line below.
func slidesDown(base, changed []string, wide, h Hunk) bool {
	moved := wide.End - h.End
	return base[h.Start+moved] == changed[h.ReplStart+moved]
}

// separate reports whether a can be made above b without a guess. It may narrow one of them.
func separate(base []string, a, b *edit) bool {
	switch overlap := a.end - b.start; {
	case overlap < 0:
		return true
	case overlap == 0:
		return !orderIsUnknown(*a, *b) && !orderIsUnknown(*b, *a) && !addSameLine(base, *a, *b)
	// An insertion that fits on just one side of a deletion was made there, as when
	// a function is added below another one that ends in the same lines.
	case a.deletes && b.inserts && a.start < b.start && a.end <= b.end:
		b.start, b.lines = a.end, b.lines[overlap:]
		return true
	case a.inserts && b.deletes && a.end < b.end:
		a.end, a.lines = b.start, a.lines[:len(a.lines)-overlap]
		return true
	}
	return false
}

// orderIsUnknown reports whether e inserts lines at the very place where its
// neighbour may insert some too.
func orderIsUnknown(e, neighbour edit) bool {
	fitsFurtherAway := neighbour.inserts && neighbour.start < neighbour.end
	return e.start == e.end && len(neighbour.lines) > neighbour.end-neighbour.start && !fitsFurtherAway
}

// addSameLine reports whether two edits that touch bring in the same line. One
// may then contain the other, and making both would repeat it.
func addSameLine(base []string, a, b edit) bool {
	added := func(e edit) map[string]int {
		counts := map[string]int{}
		for _, line := range e.lines {
			counts[line]++
		}
		for _, line := range base[e.start:e.end] {
			counts[line]--
		}
		return counts
	}
	byA, byB := added(a), added(b)
	return slices.ContainsFunc(a.lines, func(line string) bool { return byA[line] > 0 && byB[line] > 0 })
}
