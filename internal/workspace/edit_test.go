package workspace

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

// checkReplaceText holds ReplaceText to a regular expression that says the same.
func checkReplaceText(t *testing.T, text, find string, count int) {
	t.Helper()
	if find == "" || !utf8.ValidString(text) || !utf8.ValidString(find) {
		return
	}
	pattern := regexp.QuoteMeta(find)
	switch {
	case strings.Contains(find, "\r"):
	case !strings.Contains(text, "\n"):
		pattern = strings.ReplaceAll(pattern, "\n", `\r`)
	default:
		pattern = strings.ReplaceAll(pattern, "\n", `\r?\n`)
	}
	parts := regexp.MustCompile(pattern).Split(text, -1)
	if count > 0 {
		parts = regexp.MustCompile(pattern).Split(text, count+1)
	}
	got, replaced, err := ReplaceText(text, find, "<>", count)
	if want := strings.Join(parts, "<>"); got != want || replaced != len(parts)-1 || err != nil {
		t.Errorf("%q in %q, %d times: want %q, got %q, %d, %v", find, text, count, want, got, replaced, err)
	}
}

func TestReplaceKeepsEveryOtherByte(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	text := func(most int) string {
		var text strings.Builder
		for range random.IntN(most) {
			text.WriteString([]string{"a", "b", "é", "\n", "\r\n", "\r"}[random.IntN(6)])
		}
		return text.String()
	}
	for range 5000 {
		checkReplaceText(t, text(16), text(4), random.IntN(3))
	}
}

func FuzzReplaceText(f *testing.F) {
	f.Add("a\r\nb\na\r\r\nb", "\nb", uint8(0))
	f.Fuzz(func(t *testing.T, text, find string, count uint8) { checkReplaceText(t, text, find, int(count)) })
}
