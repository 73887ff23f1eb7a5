package web

import (
	"bytes"
	"cmp"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"gemini-bridge/internal/fault"
)

// Page is what a server answered.
type Page struct {
	URL       string // as asked for, less any user name and password
	Status    int    // 0 if no server answered
	MediaType string
	IsText    bool
	Content   []byte // text is UTF-8, and HTML has become Markdown
}

// decode fills in the content from a body that was served at location.
func (p *Page) decode(body []byte, contentType string, location *url.URL) (err error) {
	sniffed := http.DetectContentType(body)
	p.MediaType, _, _ = mime.ParseMediaType(cmp.Or(contentType, sniffed))
	// JSON and XML are not called text, and a PDF sometimes is.
	p.IsText = strings.HasPrefix(sniffed, "text/") || strings.HasPrefix(p.MediaType, "text/") && !bytes.Contains(body, []byte{0})
	if !p.IsText {
		p.Content = body
		return nil
	}
	// Unless told, the library judges by the first 1,024 bytes and defaults to Windows-1252.
	if encoding, _, told := charset.DetermineEncoding(body, contentType); told || !utf8.Valid(body) {
		if body, err = encoding.NewDecoder().Bytes(body); err != nil {
			return fault.New(fault.Invalid, "its text cannot be decoded: %w. Choose a different page", err)
		}
	}
	// Where it has guessed UTF-8, the library passes every byte through.
	body = bytes.ToValidUTF8(bytes.TrimPrefix(body, []byte("\ufeff")), []byte("\ufffd"))
	if p.MediaType == "text/html" || p.MediaType == "application/xhtml+xml" {
		body, err = markdown(body, location)
	}
	p.Content = body
	return err
}
