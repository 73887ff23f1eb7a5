package web

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"
)

const (
	maxIndents = 12 // deeper quotes and lists are set at this depth
	maxColumns = 64 // that a cell may span, or in which one may span rows
)

// layout writes Markdown. It holds back line breaks, spaces and opening marks
// until a word needs them, so that empty elements leave nothing.
type layout struct {
	out     bytes.Buffer
	breaks  int
	space   bool
	heading string
	blocks  []block
	spans   []span
	table   table
}

// block is an open quote or list.
type block struct {
	kind   atom.Atom
	next   int    // the number of a list's next item
	marker string // starts the next line
	indent string // starts the lines after that
}

// span is an open inline element.
type span struct {
	kind          atom.Atom
	before, after string
	begun         bool // before is written, on this line
}

// table is the place reached in the open table.
type table struct {
	row, column int
	cellWidth   int             // 0 outside a cell
	takenUntil  [maxColumns]int // the first row that no cell above spans
}

// words writes text with its white space collapsed.
func (l *layout) words(text []byte) {
	for len(text) > 0 {
		end := bytes.IndexAny(text, " \t\n\f\r")
		if end < 0 {
			l.write(text)
			return
		}
		if end > 0 {
			l.write(text[:end])
		}
		l.space, text = true, text[end+1:]
	}
}

func (l *layout) write(word []byte) {
	l.startLine()
	if l.space {
		l.out.WriteByte(' ')
	}
	l.out.WriteString(l.heading)
	l.space, l.heading = false, ""
	for i := range l.spans {
		if s := &l.spans[i]; !s.begun {
			l.out.WriteString(s.before)
			s.begun = true
		}
	}
	if l.table.cellWidth > 0 {
		word = bytes.ReplaceAll(word, []byte("|"), []byte(`\|`))
	}
	l.out.Write(word)
}

// newLines asks for n line breaks before the next word. A cell has one line only.
func (l *layout) newLines(n int) {
	if l.table.cellWidth > 0 {
		l.space = true
		return
	}
	l.closeSpans(0)
	l.breaks = max(l.breaks, n)
}

// startLine writes the line breaks that are due, and the new line's indent.
func (l *layout) startLine() {
	if l.out.Len() > 0 {
		if l.breaks == 0 {
			return
		}
		l.out.WriteString("\n\n"[:l.breaks])
	}
	l.breaks, l.space = 0, false
	for i := max(0, len(l.blocks)-maxIndents); i < len(l.blocks); i++ {
		l.out.WriteString(l.blocks[i].marker)
		l.blocks[i].marker = l.blocks[i].indent
	}
}

// line writes text as it is, on a line of its own.
func (l *layout) line(text []byte) {
	l.newLines(1)
	l.startLine()
	l.out.Write(text)
}

func (l *layout) fenced(code []byte) {
	if len(code) == 0 {
		return
	}
	fence := []byte("```")
	for bytes.Contains(code, fence) {
		fence = append(fence, fence...)
	}
	l.newLines(2)
	l.line(fence)
	for line := range bytes.SplitSeq(code, []byte("\n")) {
		if l.out.Len() <= maxBodyBytes {
			l.line(line)
		}
	}
	l.line(fence)
	l.newLines(2)
}

func (l *layout) openBlock(kind atom.Atom, firstNumber int) {
	b := block{kind: kind, next: firstNumber}
	if kind == atom.Blockquote {
		b.marker, b.indent = "> ", "> "
	}
	l.blocks = append(l.blocks, b)
}

func (l *layout) closeBlock() { l.blocks = l.blocks[:max(0, len(l.blocks)-1)] }

func (l *layout) startItem() {
	if len(l.blocks) == 0 || l.blocks[len(l.blocks)-1].kind == atom.Blockquote {
		return
	}
	list := &l.blocks[len(l.blocks)-1]
	list.marker = "- "
	if list.kind == atom.Ol {
		list.marker = strconv.Itoa(list.next) + ". "
		list.next++
	}
	list.indent = strings.Repeat(" ", len(list.marker))
}

// startSpan ignores one inside its like, which keeps the open ones few.
func (l *layout) startSpan(kind atom.Atom, before, after string) {
	if !slices.ContainsFunc(l.spans, func(s span) bool { return s.before == before }) {
		l.spans = append(l.spans, span{kind: kind, before: before, after: after})
	}
}

func (l *layout) endSpan(kind atom.Atom) {
	if i := slices.IndexFunc(l.spans, func(s span) bool { return s.kind == kind }); i >= 0 {
		l.closeSpans(i)
		l.spans = slices.Delete(l.spans, i, i+1)
	}
}

// closeSpans writes the closing marks from the innermost span out to the one at
// outermost. The next word begins them again.
func (l *layout) closeSpans(outermost int) {
	for i := len(l.spans) - 1; i >= outermost; i-- {
		if s := &l.spans[i]; s.begun {
			l.out.WriteString(s.after)
			s.begun = false
		}
	}
}

// startCell leaves empty the places that a span covers, so that columns stay aligned.
func (l *layout) startCell(columns, rows int) {
	l.endCell()
	t := &l.table
	if t.column == 0 {
		l.line([]byte("|"))
	}
	for ; t.column < maxColumns && t.takenUntil[t.column] > t.row; t.column++ {
		l.out.WriteString(" |")
	}
	t.cellWidth, l.space = min(max(columns, 1), maxColumns), true
	for i := t.column; i < min(t.column+t.cellWidth, maxColumns); i++ {
		t.takenUntil[i] = t.row + rows
	}
}

func (l *layout) endCell() {
	if t := &l.table; t.cellWidth > 0 {
		l.closeSpans(0)
		l.out.WriteString(strings.Repeat(" |", t.cellWidth))
		t.column, t.cellWidth = t.column+t.cellWidth, 0
	}
}

func (l *layout) endRow() {
	l.endCell()
	if t := &l.table; t.column > 0 {
		if t.row == 0 {
			l.line([]byte("|" + strings.Repeat("-|", t.column)))
		}
		t.row, t.column = t.row+1, 0
		l.newLines(1)
	}
}

// endTable also comes before a table, so that one inside another follows it instead.
func (l *layout) endTable() {
	l.endRow()
	l.table = table{}
	l.newLines(2)
}
