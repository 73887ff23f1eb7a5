package web

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"gemini-bridge/internal/fault"
)

var location = &url.URL{Scheme: "https", Host: "example.com", Path: "/docs/page"}

func TestMarkdown(t *testing.T) {
	for name, c := range map[string]struct{ html, want string }{
		"document": {
			"<!doctype html><head><title>T &amp; U</title><style>p{}</style><script>a<b</script><body><h2>\n Head </h2><p>one\n two<br>three<p>four",
			"T & U\n\n## Head\n\none two\nthree\n\nfour",
		},
		"inline":        {"a <b> b <i>c</i></b>d <code>x_y</code> 10<sup>3</sup><em></em>", "a **b *c***d `x_y` 10^3"},
		"links":         {`<a href="../a?b=1&amp;c">x</a> <a href="#top">y</a> <a href="javascript:go()">z</a><a href=/empty></a>`, "[x](https://example.com/a?b=1&c) y z"},
		"base":          {`<base href="//cdn.example.com/v1/"><a href=a>x</a>`, "[x](https://cdn.example.com/v1/a)"},
		"link to block": {`<a href=/a><h3>x</h3><p>y</a>`, "### [x](https://example.com/a)\n\n[y](https://example.com/a)"},
		"pictures":      {`<img alt="A cat" src=c.png> <img src=line.gif><img alt=dot src="data:image/png;base64,AAAA">`, "![A cat](https://example.com/docs/c.png) ![dot]()"},
		"lists":         {"<ol start=9><li>a<ul><li>b<li>c</ul><li>d<br>e</ol>f", "9. a\n   - b\n   - c\n10. d\n    e\n\nf"},
		"quote":         {"<blockquote>a<br>b</blockquote>c", "> a\n> b\n\nc"},
		"code":          {"x<pre>\n<code><b>if</b> a &lt; b {\n\n\t```\n}</code>\n</pre>y", "x\n\n``````\nif a < b {\n\n\t```\n}\n``````\n\ny"},
		"table": {
			"<table><tr><th>a<th colspan=2>b<tr><td rowspan=2>c<td>d|e<td><p>f<p><b>g<tr><td></b><td>h</table>i",
			"| a | b | |\n|-|-|-|\n| c | d\\|e | f **g** |\n| | | h |\n\ni",
		},
		"hidden": {"<svg><title/><style/></svg>a<template><p>b</template><noscript>c</noscript><!-- d -->", "a"},
	} {
		if got, err := markdown([]byte(c.html), location); err != nil || string(got) != c.want {
			t.Errorf("%s: got %q, %v\nwant %q", name, got, err, c.want)
		}
	}
}

func TestMarkdownKeepsEveryWordInOrder(t *testing.T) {
	tags := strings.Fields("p div h1 ul ol li blockquote pre table tr td b i code a br span")
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		var page strings.Builder
		const words = 30
		for i := range words {
			for range random.IntN(3) {
				fmt.Fprintf(&page, "<%s%s href=x colspan=2 rowspan=2>", "/"[:random.IntN(2)], tags[random.IntN(len(tags))])
			}
			fmt.Fprintf(&page, " w%d; ", i)
		}
		got, err := markdown([]byte(page.String()), location)
		rest := string(got)
		for i := range words {
			var found bool
			if _, rest, found = strings.Cut(rest, fmt.Sprintf("w%d;", i)); !found {
				t.Fatalf("word %d of %s is lost in %q (%v)", i, &page, got, err)
			}
		}
	}
}

func TestASmallPageCannotGrowWithoutBound(t *testing.T) {
	for _, page := range []string{
		"<table><tr><td colspan=999999999 rowspan=999999999>a<tr><td>b",
		strings.Repeat("<blockquote>", 10_000) + strings.Repeat("a<br>", 1000),
	} {
		if got, err := markdown([]byte(page), location); err != nil || len(got) > 1000+len(page) {
			t.Errorf("%.40s became %d bytes, %v", page, len(got), err)
		}
	}
	repeatedLink := "<a href=" + strings.Repeat("x", 8000) + ">" + strings.Repeat("a<br>", 5000)
	if _, err := markdown([]byte(repeatedLink), location); !fault.Is(err, fault.TooLarge) {
		t.Errorf("want too_large, got %v", err)
	}
}

func FuzzMarkdown(f *testing.F) {
	f.Add("<ol><li><table><td colspan=-1><a href=%><pre>`</ul>")
	f.Fuzz(func(t *testing.T, page string) {
		if got, _ := markdown([]byte(page), location); utf8.ValidString(page) && !utf8.Valid(got) {
			t.Errorf("%q became %q", page, got)
		}
	})
}
