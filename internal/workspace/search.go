package workspace

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io/fs"
	"regexp"
	"regexp/syntax"

	"golang.org/x/text/transform"

	"gemini-bridge/internal/fault"
)

// maxLineSize bounds the memory that a search takes.
const maxLineSize = 16 << 20

// Search is a search for lines of text.
type Search struct {
	Pattern    string // a regular expression in Go's syntax, for one line without its break
	IgnoreCase bool
	// Found gets each matching line, counted from 1, and returns false to end the search.
	Found func(file Path, line int, text []byte) bool
	// Skipped gets each secret or unreadable thing that the search of a folder passes.
	Skipped func(name string, reason error)
}

// Search searches a text file or, in order of name, the files below a folder.
// There it passes over .git, links, binary files and what .gitignore names.
func (p Path) Search(ctx context.Context, search Search) error {
	s := searcher{Search: search, secrets: p.w.Secrets(), buffer: make([]byte, 64<<10)}
	if err := s.compile(); err != nil {
		return err
	}
	info, err := p.Stat()
	if err != nil {
		return err
	}
	if !info.IsDir() {
		if err := s.searchFile(ctx, p); !errors.Is(err, fs.SkipAll) {
			return err
		}
		return nil
	}
	return p.Walk(ctx, []string{GitIgnore}, func(entry Entry) error {
		err := entry.Err
		if entry.Ignored || entry.Name() == ".git" {
			return fs.SkipDir
		} else if entry.Type().IsRegular() {
			err = s.searchFile(ctx, entry.path)
		}
		if err == nil || errors.Is(err, fs.SkipAll) || ctx.Err() != nil {
			return err
		} else if !errors.Is(err, ErrBinary) {
			s.Skipped(entry.Abs(), err)
		}
		return nil
	})
}

type searcher struct {
	Search
	pattern *regexp.Regexp
	needle  []byte // what every matching line holds; may be empty
	secrets *Secrets
	buffer  []byte
}

func (s *searcher) compile() (err error) {
	expression := s.Pattern
	if s.IgnoreCase {
		expression = "(?i)" + expression
	}
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err == nil {
		s.needle = []byte(requiredText(parsed))
		s.pattern, err = regexp.Compile(expression)
	}
	if err != nil {
		return fault.New(fault.Invalid, "%w. The syntax is RE2's, with no lookaround or backreference; to find punctuation, put a backslash before it", err)
	}
	return nil
}

// requiredText returns the longest text that every match plainly holds. To look
// for that is many times faster than to run the expression.
func requiredText(re *syntax.Regexp) (longest string) {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase == 0 {
			return string(re.Rune)
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range re.Sub {
			if text := requiredText(part); len(text) > len(longest) {
				longest = text
			}
		}
	}
	return longest
}

// searchFile returns [fs.SkipAll] if Found wants no more.
func (s *searcher) searchFile(ctx context.Context, p Path) error {
	file, _, err := s.secrets.Open(p)
	if err != nil {
		return err
	}
	defer file.Close()
	lineFeed := []byte("\n")
	blocks := bufio.NewScanner(transform.NewReader(file, decoder()))
	blocks.Buffer(s.buffer, maxLineSize)
	blocks.Split(wholeLines)
	for number := 0; blocks.Scan(); {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		block := blocks.Bytes()
		if err := checkText(block); err != nil {
			return p.notText(err)
		}
		if bytes.IndexByte(block, '\r') >= 0 {
			block = bytes.ReplaceAll(bytes.ReplaceAll(block, []byte("\r\n"), lineFeed), []byte("\r"), lineFeed)
		}
		if !bytes.Contains(block, s.needle) {
			number += bytes.Count(block, lineFeed)
			continue
		}
		for line := range bytes.Lines(block) {
			number++
			line = bytes.TrimSuffix(line, lineFeed)
			if bytes.Contains(line, s.needle) && s.pattern.Match(line) && !s.Found(p, number, line) {
				return fs.SkipAll
			}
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
