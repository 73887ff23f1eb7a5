package workspace

import (
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

// Excerpt is the start of a text file.
type Excerpt struct {
	Text string
	Cut  bool  // there is more
	Size int64 // of the whole file, in bytes
}

// ReadExcerpt returns up to limit characters of the [Text] of a file that is
// not secret. It reads little more than that, however large the file is.
func (s *Secrets) ReadExcerpt(p Path, limit int) (Excerpt, error) {
	file, size, err := s.Open(p)
	if err != nil {
		return Excerpt{}, err
	}
	defer file.Close()
	const markAndOneMore = 2
	content := make([]byte, min(size, int64(limit+markAndOneMore)*utf8.UTFMax))
	n, err := io.ReadFull(file, content)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return Excerpt{}, p.explain(err)
	}
	decoded, _, _ := transform.Bytes(decoder(), content[:n]) // It marks what it cannot decode, and goes on.
	end := len(decoded)
	if end > limit {
		for end = 0; limit > 0 && end < len(decoded); limit-- {
			_, width := utf8.DecodeRune(decoded[end:])
			end += width
		}
	}
	if err := checkText(decoded[:end]); err != nil {
		return Excerpt{}, p.NotText(err)
	}
	return Excerpt{Text: string(decoded[:end]), Cut: end < len(decoded), Size: size}, nil
}
