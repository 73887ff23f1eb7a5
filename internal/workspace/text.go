package workspace

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gemini-bridge/internal/fault"
)

// The reasons why bytes are not text.
var (
	ErrBinary   = errors.New("binary file")
	ErrEncoding = errors.New("not UTF-8 text (save it as UTF-8)")
)

// Text decodes a file's content: UTF-8, or what its byte order mark says.
func Text(content []byte) (string, error) {
	decoded, _, err := transform.Bytes(decoder(), content)
	if err != nil {
		return "", ErrEncoding
	}
	if err := checkText(decoded); err != nil {
		return "", err
	}
	return string(decoded), nil
}

// LooseText is [Text] for reading only: it replaces bytes that are not UTF-8, such as
// an accent in Latin-1, where Text refuses them.
func LooseText(content []byte) (string, error) {
	text, err := Text(content)
	if errors.Is(err, ErrEncoding) && bytes.IndexByte(content, 0) < 0 {
		return strings.ToValidUTF8(strings.TrimPrefix(string(content), "\uFEFF"), "\uFFFD"), nil
	}
	return text, err
}

func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

func checkText(decoded []byte) error {
	switch {
	case bytes.IndexByte(decoded, 0) >= 0:
		return ErrBinary
	case !utf8.Valid(decoded):
		return ErrEncoding
	}
	return nil
}

// NotText words a failure of [Text] for a caller who asked for p.
func (p Path) NotText(reason error) error {
	if errors.Is(reason, ErrBinary) {
		return fault.New(fault.Invalid, "%s is a %w, where text is needed. If it is UTF-16, save it as UTF-8", p, reason)
	}
	return fault.New(fault.Invalid, "%s is %w", p, reason)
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
