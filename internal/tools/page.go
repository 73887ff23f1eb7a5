package tools

import (
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/gemini"
	"gemini-bridge/internal/job"
)

const (
	pageCharacters = 40_000
	// maxResultBytes bounds a result as JSON. Claude Code moves one to a file from
	// 45,000 characters, and Codex cuts the middle out past 48,000 bytes.
	maxResultBytes = 44_000
	// maxListBytes bounds each list in a result, so that text always has room.
	maxListBytes = 5_000
)

// cutToPage reduces the report to the page at offset. Offsets count characters,
// through the response and then the diff. The lists come with the first page.
func (r *Report) cutToPage(offset int) error {
	response, diff := r.Response, r.Diff
	total := utf8.RuneCountInString(response) + utf8.RuneCountInString(diff)
	if offset < 0 || offset > total {
		return fault.New(fault.Invalid, "offset must be between 0 and %d. Pass the next_offset of the page before", total)
	}
	r.Response, r.Diff = "", ""
	if offset > 0 {
		r.Answer = gemini.Answer{SessionID: r.SessionID, Note: r.Note}
	}
	r.Denied, r.Skipped, r.Changed = shortList(r.Denied), shortList(r.Skipped), shortList(r.Changed)
	// A source's address is long, and sources come with little else.
	if kept := fitting(r.Sources, 3*maxListBytes); kept < len(r.Sources) {
		r.Note += fmt.Sprintf(" %d more sources are left out.", len(r.Sources)-kept)
		r.Sources = r.Sources[:kept]
	}

	rest, _ := json.Marshal(r)
	const namesAndOffset = 64
	p := pager{skip: offset, characters: pageCharacters, bytes: maxResultBytes - len(rest) - namesAndOffset}
	r.Response, r.Diff = p.take(response), p.take(diff)
	// A running job may yet rewrite its text, so offsets into it would not hold.
	if end := offset + pageCharacters - p.characters; end < total && r.Status != job.Running {
		r.NextOffset = end
	}
	return nil
}

// pager cuts one page out of several texts in a row.
type pager struct {
	skip              int // characters before the page
	characters, bytes int // room left on it
}

func (p *pager) take(text string) string {
	start := 0
	for i, character := range text {
		if p.skip > 0 {
			p.skip--
			_, width := utf8.DecodeRuneInString(text[i:])
			start = i + width
			continue
		}
		if p.bytes -= jsonWidth(character); p.bytes < 0 || p.characters == 0 {
			return text[start:i]
		}
		p.characters--
	}
	return text[start:]
}

// jsonWidth returns the most bytes that a character takes inside a JSON string.
func jsonWidth(character rune) int {
	switch character {
	case '"', '\\', '\n', '\r', '\t':
		return len(`\n`)
	case '<', '>', '&', '\u2028', '\u2029', utf8.RuneError:
		return len(`\u003c`)
	}
	if character < ' ' {
		return len(`\u0000`)
	}
	return utf8.RuneLen(character)
}

func shortList(list []string) []string {
	kept := fitting(list, maxListBytes)
	if kept == len(list) {
		return list
	}
	return append(slices.Clone(list[:kept]), fmt.Sprintf("… and %d more", len(list)-kept))
}

// fitting returns how many items from the start of list fit in limit bytes of JSON.
func fitting[T any](list []T, limit int) int {
	for i, item := range list {
		encoded, _ := json.Marshal(item)
		if limit -= len(encoded) + len(","); limit < 0 {
			return i
		}
	}
	return len(list)
}
