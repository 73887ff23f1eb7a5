package workspace

import (
	"errors"
	"io/fs"
	"strings"

	"gemini-bridge/internal/fault"
)

// Replace replaces the first count occurrences of find or, if count is 0, all,
// and returns how many there were. With none it writes nothing.
//
// Every other byte stays as it is. Unless find holds a carriage return, a line
// break in it matches the file's, and those in with become the file's usual kind.
func (p Path) Replace(find, with string, count int) (replaced int, err error) {
	switch {
	case find == "":
		return 0, fault.New(fault.Invalid, "find is empty. Give the text to replace; WriteFile replaces a whole file")
	case count < 0:
		return 0, fault.New(fault.Invalid, "count cannot be %d. Give the most replacements to make, or 0 for all", count)
	}
	err = p.writing(func() error {
		doc, err := p.readDocument(find + with)
		if err != nil {
			return err
		}
		if doc.Text, replaced, err = ReplaceText(doc.Text, find, with, count); err != nil || replaced == 0 {
			return err
		}
		return p.write(doc.Bytes())
	})
	return replaced, err
}

// Append adds text to the end of a file, in that file's encoding and with its
// kind of line break, or creates the file.
func (p Path) Append(text string) error {
	return p.writing(func() error {
		doc, err := p.readDocument(text)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		doc.Text += WithBreaksOf(doc.Text, text)
		return p.write(doc.Bytes())
	})
}

// ReplaceText is [Path.Replace] for a text.
func ReplaceText(text, find, with string, count int) (edited string, replaced int, err error) {
	searched := text
	if !strings.Contains(find, "\r") {
		searched, with = strings.ReplaceAll(text, "\r\n", "\n"), WithBreaksOf(text, with)
		if lineBreakOf(text) == "\r" {
			find = WithBreaksOf(text, find)
		}
	}
	if replaced = strings.Count(searched, find); count > 0 {
		replaced = min(replaced, count)
	}
	size := int64(len(text)) + int64(replaced)*int64(len(with)-len(find))
	if size > MaxTextSize {
		return "", 0, fault.New(fault.TooLarge, "the file would grow to %d bytes, and the limit is %d. Replace less", size, MaxTextSize)
	}
	if len(searched) == len(text) {
		return strings.Replace(text, find, with, replaced), replaced, nil
	}

	// take removes from both texts what the next n bytes of searched stand for.
	take := func(n int) (original string) {
		end := 0
		for range n {
			if strings.HasPrefix(text[end:], "\r\n") {
				end++
			}
			end++
		}
		original, text, searched = text[:end], text[end:], searched[n:]
		return original
	}
	var out strings.Builder
	out.Grow(int(size))
	for range replaced {
		out.WriteString(take(strings.Index(searched, find)))
		take(len(find))
		out.WriteString(with)
	}
	out.WriteString(text)
	return out.String(), replaced, nil
}

// WithBreaksOf gives addition the kind of line break that text has.
func WithBreaksOf(text, addition string) string {
	usual := lineBreakOf(text)
	if usual == "\n" {
		return addition
	}
	return strings.NewReplacer("\r\n", usual, "\n", usual).Replace(addition)
}

// lineBreakOf returns the line break that text mostly has. A lone carriage
// return counts only where there is no other kind.
func lineBreakOf(text string) string {
	switch feeds := strings.Count(text, "\n"); {
	case feeds == 0 && strings.Contains(text, "\r"):
		return "\r"
	case 2*strings.Count(text, "\r\n") > feeds:
		return "\r\n"
	}
	return "\n"
}
