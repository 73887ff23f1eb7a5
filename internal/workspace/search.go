package workspace

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"gemini-bridge/internal/fault"
)

const (
	// maxLineSize bounds the memory that a search takes.
	maxLineSize = 16 << 20
	// MaxTextSize bounds a file that is filtered or changed, both of which take it whole.
	MaxTextSize = 64 << 20
	// blockSize is how much of a file is read at once. Most files fit.
	blockSize = 256 << 10
)

// Search is a search for lines of text.
type Search struct {
	Pattern *Pattern
	Secrets *Secrets
	Ignores Ignores
	// Selects, if set, chooses the files and folders to search in.
	Selects func(Entry) bool
	// Filter, if set, rewrites each file's [LooseText] before the pattern is matched.
	Filter Filter
	// MaxLines is the most matching lines that are wanted from one file.
	MaxLines int

	// Context is how many lines around each match are wanted. It needs a Filter.
	Context int
	// Shorten, if set, returns the part of a line that is wanted.
	Shorten func(line string) string
	// Found gets each file that has a match, and returns false to end the search.
	Found func(Hit) bool
	// Skipped gets each secret or unreadable thing that the search of a folder passes.
	Skipped func(p Path, reason error)
}

// Filter hides parts of a file from a search. It must be safe for concurrent use.
type Filter interface {
	// Apply returns the text to search in place of a file's own.
	Apply(p Path, text string) string
	// MayAdd reports whether Apply could make text appear that a file does not hold.
	MayAdd(text string) bool
}

// Hit is a file with matching lines.
type Hit struct {
	Path  Path
	Lines []Line

	matches int
}

// Line is a line of text without its break.
type Line struct {
	Number    int  // from 1
	IsContext bool // it does not match
	Text      string
}

// Search searches a text file or, in order of name, the files below a folder.
// There it passes over links, binary files and what is ignored.
func (p Path) Search(ctx context.Context, search Search) error {
	info, err := p.Stat()
	if err != nil {
		return err
	}
	s := searcher{search, search.Pattern.prefilter}
	if search.Filter != nil {
		// A file that lacks a literal can be passed over unfiltered. But if the filter
		// could add that literal, passing over would tell the caller what was hidden.
		s.unfiltered = prefilterOf(search.Pattern.parsed, search.Filter.MayAdd)
	}
	if info.IsDir() {
		return s.searchFolder(ctx, p)
	}
	hit, err := s.searchFile(ctx, p)
	if hit.Lines != nil {
		search.Found(hit)
	}
	return err
}

type searcher struct {
	Search
	unfiltered prefilter // for a file as it is on disk
}

// rulesOut reports whether a small file, given whole, is plain text that certainly has no match.
func (s searcher) rulesOut(content []byte) bool {
	return !s.unfiltered.passes(content) && utf8.Valid(content)
}

func (s searcher) searchFile(ctx context.Context, p Path) (Hit, error) {
	hit := Hit{Path: p}
	worthFiltering := false
	err := s.eachBlock(ctx, p, func(block []byte, linesBefore int) bool {
		if s.Filter != nil {
			worthFiltering = s.unfiltered.passes(block)
			return !worthFiltering
		}
		return !s.unfiltered.passes(block) || s.collect(&hit, block, linesBefore)
	})
	if err != nil || !worthFiltering {
		return hit, err
	}
	content, err := s.Secrets.ReadFile(p, MaxTextSize)
	if fault.Is(err, fault.TooLarge) {
		return s.filterInBlocks(ctx, p)
	}
	if err != nil {
		return hit, err
	}
	return s.searchContent(p, content)
}

func (s searcher) searchContent(p Path, content []byte) (Hit, error) {
	decode := Text
	if s.Filter != nil {
		decode = LooseText
	}
	text, err := decode(content)
	if err != nil {
		return Hit{}, p.NotText(err)
	}
	if s.Filter != nil {
		text = s.Filter.Apply(p, text)
	}
	hit := Hit{Path: p}
	s.collect(&hit, []byte(text), 0)
	return hit, nil
}

// filterInBlocks searches a file that is too large to be filtered whole. The filter
// gets each block after the one before, since that may say what a line is.
func (s searcher) filterInBlocks(ctx context.Context, p Path) (Hit, error) {
	hit := Hit{Path: p}
	var before []byte
	err := s.eachBlock(ctx, p, func(block []byte, linesBefore int) bool {
		defer func() { before = append(before[:0], block...) }()
		if !s.unfiltered.passes(block) {
			return true
		}
		filtered := s.Filter.Apply(p, strings.ToValidUTF8(string(before)+string(block), "\uFFFD"))
		lines := strings.SplitAfterN(filtered, "\n", bytes.Count(before, []byte("\n"))+1)
		return s.collect(&hit, []byte(lines[len(lines)-1]), linesBefore)
	})
	return hit, err
}

// In is [Path.Search] for a file that has this content, whatever is on disk.
func (s Search) In(p Path, content []byte) (Hit, error) {
	return searcher{Search: s}.searchContent(p, content)
}

// collect adds the matching lines of a block and those around them, and reports whether more are wanted.
func (s searcher) collect(hit *Hit, block []byte, linesBefore int) bool {
	var lines [][]byte // split only if there is context to add
	last, contextEnd := 0, 0
	add := func(number int, line []byte, isContext bool) {
		text := string(line)
		if s.Shorten != nil {
			text = s.Shorten(text)
		}
		hit.Lines, last = append(hit.Lines, Line{Number: linesBefore + number, IsContext: isContext, Text: text}), number
	}
	addContext := func(from, to int) {
		for number := max(from, last+1); number <= min(to, len(lines)); number++ {
			add(number, lines[number-1], true)
		}
	}
	for number, line := range s.Pattern.Matches(block) {
		if s.Context > 0 && lines == nil {
			lines = bytes.Split(bytes.TrimSuffix(WithLineFeeds(block), []byte("\n")), []byte("\n"))
		}
		addContext(1, min(contextEnd, number-1))
		addContext(number-s.Context, number-1)
		add(number, line, false)
		if hit.matches, contextEnd = hit.matches+1, number+s.Context; hit.matches >= s.MaxLines {
			return false
		}
	}
	addContext(1, contextEnd)
	return true
}

// eachBlock passes a file's text to use, some whole lines at a time, until that returns false.
func (s searcher) eachBlock(ctx context.Context, p Path, use func(block []byte, linesBefore int) bool) error {
	file, size, err := s.Secrets.Open(p)
	if err != nil {
		return err
	}
	defer file.Close()
	blocks := bufio.NewScanner(transform.NewReader(file, decoder()))
	blocks.Buffer(make([]byte, min(size+1, blockSize)), maxLineSize)
	blocks.Split(wholeLines)
	for lines := 0; blocks.Scan(); lines += bytes.Count(blocks.Bytes(), []byte("\n")) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := checkText(blocks.Bytes()); err != nil && (s.Filter == nil || errors.Is(err, ErrBinary)) {
			return p.NotText(err)
		}
		if !use(blocks.Bytes(), lines) {
			return nil
		}
	}
	if errors.Is(blocks.Err(), bufio.ErrTooLong) {
		return fault.New(fault.TooLarge, "%s has a line of over %d MiB, which is the limit. Search a file with shorter lines", p, maxLineSize>>20)
	}
	return p.explain(blocks.Err())
}

// wholeLines is a [bufio.SplitFunc] for as many whole lines as fill the buffer.
// Looking only that often keeps the time linear in a line's length.
func wholeLines(data []byte, atEOF bool) (advance int, token []byte, err error) {
	switch {
	case atEOF:
		advance = len(data)
	case len(data) < cap(data):
	case bytes.IndexByte(data, 0) >= 0:
		advance = len(data) // A binary file need have no line break.
	default:
		advance = bytes.LastIndexByte(data, '\n') + 1
	}
	if advance == 0 {
		return 0, nil, nil
	}
	return advance, data[:advance], nil
}
