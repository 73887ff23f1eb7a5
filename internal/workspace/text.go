package workspace

import (
	"bytes"
	"errors"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The reasons why bytes are not text.
var (
	ErrBinary   = errors.New("binary file")
	ErrEncoding = errors.New("not UTF-8 text (save it as UTF-8)")
)

// Text decodes a file's content: UTF-8, or what its byte order mark says.
func Text(content []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	switch {
	case bytes.IndexByte(decoded, 0) >= 0:
		return "", ErrBinary
	case err != nil || !utf8.Valid(decoded):
		return "", ErrEncoding
	}
	return string(decoded), nil
}

// ReadText returns the [Text] of a settings file that the bridge or the user
// chose, with no check against the roots.
func ReadText(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, err := Text(content)
	if err != nil {
		return "", &os.PathError{Op: "read", Path: path, Err: err}
	}
	return text, nil
}
