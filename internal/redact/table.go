package redact

import "strings"

const maxHeader = 1 << 10

// tableHeader matches a first line of captions. Its group is the delimiter.
var tableHeader = lazyRegexp(`^\x{feff}?(?:"?[\w -]*"?([,;\t]))+"?[\w -]*"?\r?\n`)

// findColumns adds the cells under a caption such as "password" in a CSV or TSV text.
func (s *scanner) findColumns() {
	if s.format != mixedFormat {
		return
	}
	header := tableHeader().FindStringSubmatch(ahead(s.text, 0, maxHeader))
	if header == nil {
		return
	}
	cellBytes := setOf(header[1] + "\r\n").inverse()
	var hints []hint
	for _, caption := range s.cells(0, cellBytes) {
		hints = append(hints, hintOf(caption.in(s.text)))
	}
	at := len(header[0])
	for line := range strings.Lines(s.text[at:]) {
		if row := s.cells(at, cellBytes); len(row) == len(hints) {
			for i, cell := range row {
				if hints[i] > weakHint && isCredential(cell.in(s.text), hints[i]) {
					s.add(cell.start, cell.end)
				}
			}
		}
		at += len(line)
	}
}

// cells returns the cells of the line that starts at an offset, without their quotes.
func (s *scanner) cells(at int, cellBytes *byteSet) (row []span) {
	for ; ; at++ {
		start, quoted := at, false
		for ; !s.endsLine(at) && (quoted || cellBytes[s.text[at]]); at++ {
			quoted = quoted != (s.text[at] == '"' && s.text[start] == '"')
		}
		cell := strings.TrimLeft(s.text[start:at], `" `)
		start = at - len(cell)
		row = append(row, span{start: start, end: start + len(strings.TrimRight(cell, `" `))})
		if s.endsLine(at) {
			return row
		}
	}
}
