package mcpserver

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"gemini-bridge/internal/agent"
	"gemini-bridge/internal/fault"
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
	// patchPreviewBytes limits the patches on a page that the caller gets for the
	// response's sake. They are in its context from then on, whether it needs them or not.
	patchPreviewBytes = 8_000
)

// Page says which part of a job's result the client wants.
type Page struct {
	// Offset is 0 for the first page, and otherwise the next_offset of the page before.
	Offset int
	// Whole is set if the client has no limit of size. It then gets all pages in one.
	Whole bool
}

// Page returns the part of the report that is on the given page, with NextOffset
// set if more follows. Offsets count characters through the response, then the
// proposal, then the diff. The lists are on the first page only, and may be shortened.
func (r Report) Page(page Page) (Report, error) {
	offset, response, proposed, diff := page.Offset, r.Response, r.Proposed, r.Diff
	patchStart := utf8.RuneCountInString(response)
	total := patchStart + utf8.RuneCountInString(proposed) + utf8.RuneCountInString(diff)
	if offset < 0 || offset > total {
		return Report{}, fault.New(fault.Invalid, "offset must be between 0 and %d. Pass the next_offset of the page before", total)
	}
	if page.Whole {
		return r, nil
	}
	r.Response, r.Proposed, r.Diff = "", "", ""
	if offset > 0 {
		r.Answer = agent.Answer{SessionID: r.SessionID, Note: r.Note}
	}
	r, size := r.withShortLists()
	const namesAndRemark = 256 // room for the keys of the texts, next_offset, and the remark on a patch that is cut
	p := pager{skip: offset, characters: pageCharacters, bytes: maxResultBytes - size - namesAndRemark}
	r.Response = p.take(response)
	isPreview := offset == 0 || offset < patchStart
	if isPreview {
		proposed, diff = preview(proposed, diff)
	}
	r.Proposed, r.Diff = p.take(proposed), p.take(diff)
	// A running job has no next page, because it may still rewrite its text.
	if end := offset + pageCharacters - p.characters; end < total && r.Status != job.Running {
		if r.NextOffset = end; isPreview && end >= patchStart {
			r.AddNote("The patch is cut here. Fetching the rest is optional: stat lists the files, and gemini_apply does not need it.")
		}
	}
	return r, nil
}

// preview returns the start of two patches in a row, up to [patchPreviewBytes]. It ends with a whole line if it can.
func preview(first, second string) (string, string) {
	start := func(patch string, limit int) string {
		if len(patch) <= limit {
			return patch
		}
		if end := strings.LastIndexByte(patch[:limit], '\n'); end >= 0 {
			return patch[:end+1]
		}
		for limit > 0 && !utf8.RuneStart(patch[limit]) {
			limit--
		}
		return patch[:limit]
	}
	return start(first, patchPreviewBytes), start(second, max(0, patchPreviewBytes-len(first)))
}

// withShortLists cuts the lists until they leave a third of a page for text. It also
// returns the size of the shortened report as JSON.
func (r Report) withShortLists() (short Report, size int) {
	for limit := maxListBytes; ; limit /= 2 {
		short = r
		for _, list := range []*[]string{&short.Denied, &short.Skipped, &short.Masked, &short.Changed, &short.Conflicts} {
			*list = shortList(*list, limit)
		}
		// These get more room, since their entries are longer.
		if short.Sources = r.Sources[:fitting(r.Sources, 3*limit)]; len(short.Sources) < len(r.Sources) {
			short.AddNote("%d more sources are left out.", len(r.Sources)-len(short.Sources))
		}
		if short.Stat = r.Stat[:fitting(r.Stat, 2*limit)]; len(short.Stat) < len(r.Stat) {
			short.AddNote("%d more files are left out of stat.", len(r.Stat)-len(short.Stat))
		}
		if encoded, _ := json.Marshal(short); len(encoded) <= maxResultBytes*2/3 || limit == 0 {
			return short, len(encoded)
		}
	}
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
func ShortList(list []string) []string { return shortList(list, maxListBytes) }

func shortList(list []string, limit int) []string {
	kept := fitting(list, limit)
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
