package workspace

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"gemini-bridge/internal/fault"
)

// Document is a file's text, and the way back to exactly its bytes.
// The zero value is an empty UTF-8 file.
type Document struct {
	Text   string
	encode func(text string) []byte // nil if Text is the bytes themselves
}

// Bytes returns Text in the encoding that the file had, with its byte order mark.
func (d Document) Bytes() []byte {
	if d.encode == nil {
		return []byte(d.Text)
	}
	return d.encode(d.Text)
}

// Decode returns the [Text] of content that was read from p, for an edit.
func (p Path) Decode(content []byte) (Document, error) {
	text, err := Text(content)
	switch {
	case err != nil:
		return Document{}, p.NotText(err)
	case text == string(content):
		return Document{Text: text}, nil
	}
	for _, encode := range markedEncodings {
		if bytes.Equal(encode(text), content) {
			return Document{text, encode}, nil
		}
	}
	return Document{}, fault.New(fault.Invalid, "%s holds broken UTF-16, which an edit would change. Save it as UTF-8", p)
}

// readDocument reads a file for an edit that involves the text typed. A file in
// an encoding that has no mark, such as Latin-1, stays bytes, and only ASCII is
// sure to mean the same in it.
func (p Path) readDocument(typed string) (Document, error) {
	content, err := p.ReadFile(MaxTextSize)
	if err != nil {
		return Document{}, err
	}
	doc, err := p.Decode(content)
	switch {
	case !errors.Is(err, ErrEncoding):
		return doc, err
	case strings.ContainsFunc(typed, func(r rune) bool { return r >= utf8.RuneSelf }):
		return Document{}, fault.New(fault.Invalid, "%s is %w, so only ASCII can be found in it or written to it", p, ErrEncoding)
	}
	return Document{Text: string(content)}, nil
}

// markedEncodings are those that [Text] knows by their byte order mark.
var markedEncodings = []func(string) []byte{
	func(text string) []byte { return []byte("\uFEFF" + text) },
	func(text string) []byte { return markedUTF16(text, unicode.LittleEndian) },
	func(text string) []byte { return markedUTF16(text, unicode.BigEndian) },
}

func markedUTF16(text string, order unicode.Endianness) []byte {
	encoded, _ := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().Bytes([]byte("\uFEFF" + text)) // UTF-16 holds every character.
	return encoded
}
