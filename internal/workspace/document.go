package workspace

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"gemini-bridge/internal/fault"
)

// document is a file's text, and the way back to exactly its bytes.
// The zero value is an empty UTF-8 file.
type document struct {
	text   string
	encode func(text string) []byte // nil if text is the bytes themselves
}

func (d document) bytes() []byte {
	if d.encode == nil {
		return []byte(d.text)
	}
	return d.encode(d.text)
}

// readDocument reads a file for an edit that involves the text typed. A file in
// an encoding that has no mark, such as Latin-1, stays bytes, and only ASCII is
// sure to mean the same in it.
func (p Path) readDocument(typed string) (document, error) {
	content, err := p.ReadFile(maxEditSize)
	if err != nil {
		return document{}, err
	}
	text, err := Text(content)
	switch {
	case errors.Is(err, ErrBinary):
		return document{}, p.notText(err)
	case errors.Is(err, ErrEncoding) && strings.ContainsFunc(typed, func(r rune) bool { return r >= utf8.RuneSelf }):
		return document{}, fault.New(fault.Invalid, "%s is %w, so only ASCII can be found in it or written to it", p, err)
	case errors.Is(err, ErrEncoding):
		return document{text: string(content)}, nil
	case text == string(content):
		return document{text: text}, nil
	}
	for _, encode := range markedEncodings {
		if bytes.Equal(encode(text), content) {
			return document{text, encode}, nil
		}
	}
	return document{}, fault.New(fault.Invalid, "%s holds broken UTF-16, which an edit would change. Save it as UTF-8", p)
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
