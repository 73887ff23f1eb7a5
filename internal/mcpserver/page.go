package mcpserver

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
	// pageCharacters limits the text on one page.
	pageCharacters = 40_000
	// maxResultBytes limits the size of a result as JSON. Claude Code moves a result
	// of 45,000 characters to a file, and Codex cuts the middle out of one over 48,000 bytes.
	maxResultBytes = 44_000
	// maxListBytes limits each list in a result, so that there is always room for text.
	maxListBytes = 5_000
)

// Page says which part of a job's result the client wants.
type Page struct {
	// Offset is 0 for the first page, and otherwise the next_offset of the page before.
	Offset int
	// Whole is set if the client has no limit of size. It then gets all pages in one.
	Whole bool
}

// Page returns the part of the report that is on the given page, with NextOffset
// set if more follows. Offsets count characters, first through the response and
// then through the diff. The lists are on the first page only, and may be shortened.
func (r Report) Page(page Page) (Report, error) {
	offset, response, diff := page.Offset, r.Response, r.Diff
	total := utf8.RuneCountInString(response) + utf8.RuneCountInString(diff)
	if offset < 0 || offset > total {
		return Report{}, fault.New(fault.Invalid, "offset must be between 0 and %d. Pass the next_offset of the page before", total)
	}
	if page.Whole {
		return r, nil
	}
	r.Response, r.Diff = "", ""
	if offset > 0 {
		r.Answer = gemini.Answer{SessionID: r.SessionID, Note: r.Note}
	}
	r.Denied, r.Skipped, r.Changed = ShortList(r.Denied), ShortList(r.Skipped), ShortList(r.Changed)
	// Sources get more room. Their addresses are long, and a search has no other lists.
	if kept := fitting(r.Sources, 3*maxListBytes); kept < len(r.Sources) {
		r.Note += fmt.Sprintf(" %d more sources are left out.", len(r.Sources)-kept)
		r.Sources = r.Sources[:kept]
	}

	rest, _ := json.Marshal(r)
	const namesAndOffset = 64 // room for the keys response, diff and next_offset, and the offset itself
	p := pager{skip: offset, characters: pageCharacters, bytes: maxResultBytes - len(rest) - namesAndOffset}
	r.Response, r.Diff = p.take(response), p.take(diff)
	// A running job has no next page, because it may still rewrite its text.
	if end := offset + pageCharacters - p.characters; end < total && r.Status != job.Running {
		r.NextOffset = end
	}
	return r, nil
}

// pager cuts one page out of several texts in a row.
type pager struct {
	skip              int // characters before the page
	characters, bytes int // room left on it
}

// take returns the part of the next text that is on the page.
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

// ShortList returns as much of list as a result has room for. If it leaves items
// out, it adds a last item that says how many.
func ShortList(list []string) []string {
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
