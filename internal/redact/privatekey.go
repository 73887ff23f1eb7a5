package redact

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// In both patterns, group 1 is set for the line that opens a block.
	armorLine = lazyRegexp(`---- ?(?:(BEGIN)|END) [\w ]{1,40}`)
	puttyLine = lazyRegexp(`Private-(?:(Lines): \d+|MAC:)`)

	// keyPiece matches a run of base64, in which JSON may have escaped some
	// characters. It also matches an escaped line break, to keep that out of the run.
	keyPiece = lazyRegexp(`\\+[nrt]|&#x?\w{1,2};|(?:[A-Za-z0-9+/=]|\\+/|\\+u00\w\w)+`)
)

const (
	minKeyRun = 16  // the shortest run of base64 that is taken as proof of a key
	maxKeyGap = 400 // the most other text between two such runs: headers, indentation, a log's prefix
)

// findPrivateKeys adds the bodies of private keys in the PEM, OpenSSH, PGP and
// PuTTY formats. It does not parse them, because a key may be quoted, escaped,
// prefixed on each line, or cut off at either end.
func (s *scanner) findPrivateKeys() {
	if strings.Contains(s.text, "PRIVATE KEY") || strings.Contains(s.text, "Static key") {
		s.findKeyBlocks(armorLine())
	}
	if strings.Contains(s.text, "Private-") {
		s.findKeyBlocks(puttyLine())
	}
}

func (s *scanner) findKeyBlocks(marker *regexp.Regexp) {
	markers := marker.FindAllStringSubmatchIndex(s.text, -1)
	done := 0 // the end of the last marker or key body
	for i, at := range markers {
		label, opens := s.lower[at[0]:at[1]], at[2] >= 0
		from := done
		done = at[1]
		if !strings.Contains(label, "private") && !strings.Contains(label, "static key") {
			continue
		}
		if !opens {
			if first, last := s.keyRuns(at[0]-1, from-1, -1); first >= 0 {
				s.addKeyBody(span{start: last, end: at[0], headless: true}, at[0])
			}
			continue
		}
		limit, closed := len(s.text), false
		if i+1 < len(markers) {
			limit, closed = markers[i+1][0], markers[i+1][2] < 0
		}
		first, last := s.keyRuns(at[1], limit, +1)
		if first < 0 {
			continue
		}
		if done = limit; !closed || limit-last > maxKeyGap {
			done = s.cutKeyEnd(last+1, limit)
		}
		s.addKeyBody(span{start: first, end: done}, at[0])
	}
}

// keyRuns walks from one offset towards a limit, in steps of +1 or -1, for as
// long as runs of key material keep coming. It returns the first and the last
// offset that it passed in such a run, or -1 for both.
func (s *scanner) keyRuns(from, limit, step int) (first, last int) {
	first, last = -1, -1
	for i, gap := from, 0; (limit-i)*step > 0 && gap <= maxKeyGap; {
		entry := i
		for i != limit && base64Bytes[s.text[i]] {
			i += step
		}
		if i == entry {
			i, gap = i+step, gap+1
			continue
		}
		run := s.text[min(entry, i-step) : max(entry, i-step)+1]
		if len(run) < minKeyRun || isWords(run) || strings.Trim(run, "=/") == "" {
			gap += len(run)
			continue
		}
		if first < 0 {
			first = entry
		}
		last, gap = i-step, 0
	}
	return first, last
}

// cutKeyEnd returns where a key without an END line stops, given the end of its
// last long run. A short piece may follow at the end of that line or the next.
func (s *scanner) cutKeyEnd(from, limit int) int {
	rest := ahead(s.text[:limit], from, maxKeyGap)
	if lines := strings.SplitAfterN(rest, "\n", 3); len(lines) == 3 {
		rest = lines[0] + lines[1]
	}
	end := from
	for _, at := range keyPiece().FindAllStringIndex(rest, -1) {
		piece := rest[at[0]:at[1]]
		isWord := letters[piece[0]] && (lowers.all(piece[1:]) || uppers.all(piece))
		if !isWord || from+at[1] == len(s.text) {
			end = from + at[1]
		}
	}
	return end
}

// addKeyBody adds every run of base64 in body, except for what frames each line:
// operators, line numbers, times, and words that stand before the marker too.
func (s *scanner) addKeyBody(body span, marker int) {
	if body.start > 0 && s.text[body.start-1] == '\\' {
		body.start--
	}
	prefix := strings.TrimSuffix(s.text[lineBytes.skipBack(s.text, marker, maxKeyGap):marker], "-")
	inDiff := prefix == " " || strings.HasPrefix(prefix, "+")
	frame := keyPiece().FindAllString(prefix, -1)
	for _, at := range keyPiece().FindAllStringIndex(body.in(s.text), -1) {
		piece := span{start: body.start + at[0], end: body.start + at[1], headless: body.headless}
		if inDiff && s.text[piece.start] == '+' && (piece.start == 0 || s.text[piece.start-1] == '\n') {
			piece.start++
		}
		text := piece.in(s.text)
		switch {
		case len(text) >= minKeyRun:
		case strings.Trim(text, "+=/") == "", text[0] == '&', text[0] == '\\' && len(strings.TrimLeft(text, `\`)) == 1:
			continue
		case slices.Contains(frame, text), len(frame) > 0 && digits.all(text):
			continue
		}
		s.spans = append(s.spans, piece)
	}
}
