package fault

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

var googleSecret = regexp.MustCompile(`AIza[\w-]+|ya29\.[\w.-]+`)

// Redact hides what looks like a Google key or token in another program's words.
func Redact(said string) string { return googleSecret.ReplaceAllString(said, "[key]") }

// Shorten makes text fit on one line of a list or a message.
func Shorten(text string) string {
	const most = 200
	text = strings.Join(strings.Fields(text[:min(len(text), 100*most)]), " ")
	if utf8.RuneCountInString(text) > most {
		return string([]rune(text)[:most]) + "…"
	}
	return text
}

// Mentions reports whether another program's words hold one of the phrases, in
// any letter case. The phrases must be in lower case.
func Mentions(said string, phrases ...string) bool {
	said = strings.ToLower(said)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(said, phrase) })
}
