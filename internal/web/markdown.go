package web

import (
	"bytes"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// markdown converts a page for a model to read: links become absolute, and text
// is not escaped.
//
// It makes one pass over the tokens and builds no tree, so that no page can cost
// more than its size. Converters that rewrite a tree take minutes and gigabytes
// on deep nesting, huge table spans or a long run of brackets.
func markdown(page []byte, location *url.URL) ([]byte, error) {
	var c converter
	c.rebase(location)
	tokens := html.NewTokenizer(bytes.NewReader(page))
	for c.out.Len() <= maxBodyBytes {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken: // the end, since a byte slice cannot fail
			c.endCode()
			c.endRow()
			c.closeSpans(0)
			return c.out.Bytes(), nil
		case html.TextToken:
			c.text(tokens.Text())
		case html.StartTagToken, html.SelfClosingTagToken:
			tag := tokens.Token()
			if kind == html.SelfClosingTagToken {
				tokens.NextIsNotRawText() // as in SVG's <title/>
			}
			c.start(tag, kind == html.SelfClosingTagToken)
		case html.EndTagToken:
			name, _ := tokens.TagName()
			c.end(atom.Lookup(name))
		}
	}
	return nil, errBodyTooLarge
}

// converter says what each tag means to a [layout].
type converter struct {
	layout
	base               *url.URL
	baseSize, linkWork int           // see [converter.resolve]
	hidden             atom.Atom     // the open element whose content is not shown, if any
	code               *bytes.Buffer // the text of the open <pre>, if any
}

// spanMarks are the marks before and after inline elements.
var spanMarks = map[atom.Atom][2]string{
	atom.B: {"**", "**"}, atom.Strong: {"**", "**"}, atom.I: {"*", "*"}, atom.Em: {"*", "*"},
	atom.S: {"~~", "~~"}, atom.Del: {"~~", "~~"}, atom.Code: {"`", "`"}, atom.Sup: {"^", ""},
}

func (c *converter) text(text []byte) {
	switch {
	case c.hidden != 0:
	case c.code != nil:
		c.code.Write(text)
	default:
		c.words(text)
	}
}

func (c *converter) start(tag html.Token, isEmpty bool) {
	if c.hidden != 0 {
		return
	}
	switch name := tag.DataAtom; {
	case isHidden(name):
		if !isEmpty {
			c.hidden = name
		}
	case c.code != nil:
		c.breakCode(name)
	default:
		c.separate(name)
		c.open(tag)
	}
}

func (c *converter) open(tag html.Token) {
	switch name := tag.DataAtom; name {
	case atom.Base:
		if base, err := url.Parse(c.resolve(attribute(tag, "href"))); err == nil && base.Host != "" {
			c.rebase(base)
		}
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		c.endRow() // This table is the page's layout.
		c.newLines(2)
		c.heading = strings.Repeat("#", int(tag.Data[1]-'0')) + " "
	case atom.Pre:
		c.code = new(bytes.Buffer)
	case atom.Blockquote, atom.Ul, atom.Ol:
		c.openBlock(name, number(tag, "start"))
	case atom.Li:
		c.startItem()
	case atom.Td, atom.Th:
		c.startCell(number(tag, "colspan"), number(tag, "rowspan"))
	case atom.Hr:
		c.write([]byte("---"))
		c.newLines(2)
	case atom.Img:
		// A picture with no description is decoration.
		if alt := strings.Join(strings.Fields(attribute(tag, "alt")), " "); alt != "" {
			c.write([]byte("![" + alt + "](" + c.resolve(attribute(tag, "src")) + ")"))
		}
	case atom.A:
		c.endSpan(name)
		if link := c.resolve(attribute(tag, "href")); link != "" {
			c.startSpan(name, "[", "]("+link+")")
		}
	default:
		if marks, found := spanMarks[name]; found {
			c.startSpan(name, marks[0], marks[1])
		}
	}
}

func (c *converter) end(name atom.Atom) {
	switch {
	case c.hidden != 0:
		if name == c.hidden {
			c.hidden = 0
		}
	case name == atom.Pre:
		c.endCode()
	case c.code == nil:
		if name == atom.Blockquote || name == atom.Ul || name == atom.Ol {
			c.closeBlock()
		}
		c.endSpan(name)
		c.separate(name)
	}
}

// separate does what either tag of an element does to the text around it.
func (c *converter) separate(name atom.Atom) {
	switch name {
	case atom.Table:
		c.endTable()
	case atom.Tr:
		c.endRow()
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		c.heading = ""
		c.newLines(2)
	case atom.P, atom.Blockquote, atom.Hr, atom.Title, atom.Dl, atom.Figure, atom.Caption, atom.Details, atom.Form,
		atom.Article, atom.Section, atom.Main, atom.Header, atom.Footer, atom.Nav, atom.Aside:
		c.newLines(2)
	case atom.Ul, atom.Ol:
		c.newLines(2 - min(1, len(c.blocks)))
	case atom.Br, atom.Div, atom.Li, atom.Dt, atom.Dd, atom.Summary, atom.Figcaption, atom.Address, atom.Center, atom.Legend, atom.Option:
		c.newLines(1)
	case atom.Button, atom.Label, atom.Textarea:
		c.space = true
	}
}

// breakCode ends a line of code for highlighters that make each one an element.
func (c *converter) breakCode(name atom.Atom) {
	if name == atom.Br || name == atom.Div && !bytes.HasSuffix(c.code.Bytes(), []byte("\n")) {
		c.code.WriteByte('\n')
	}
}

func (c *converter) endCode() {
	if c.code != nil {
		c.endRow()
		c.fenced(bytes.Trim(c.code.Bytes(), "\n"))
		c.code = nil
	}
}

func (c *converter) rebase(base *url.URL) { c.base, c.baseSize = base, len(base.String()) }

// resolve returns "" for a link that is no use as text: a script, inline data or a place on this page.
func (c *converter) resolve(reference string) string {
	reference = strings.TrimSpace(reference)
	if reference == "" || reference[0] == '#' || len(reference) > maxURLBytes {
		return ""
	}
	// Each link costs the size of the base, which the page can choose.
	if c.linkWork += c.baseSize; c.linkWork > 2*maxBodyBytes {
		return reference
	}
	link, err := c.base.Parse(reference)
	if err != nil || link.Scheme == "data" || link.Scheme == "javascript" {
		return ""
	}
	return link.String()
}

func isHidden(name atom.Atom) bool {
	switch name {
	case atom.Script, atom.Style, atom.Template, atom.Noscript, atom.Noframes, atom.Noembed, atom.Iframe:
		return true
	}
	return false
}

func attribute(tag html.Token, name string) string {
	for _, a := range tag.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// number returns a whole-number attribute, which is 1 by default.
func number(tag html.Token, name string) int {
	if n, err := strconv.ParseInt(attribute(tag, name), 10, 32); err == nil {
		return int(n)
	}
	return 1
}
