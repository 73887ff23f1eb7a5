package workspace

import (
	"regexp"
	"strings"
	"testing"
)

// FuzzSearchShortcut holds that looking for the required text first loses no match.
func FuzzSearchShortcut(f *testing.F) {
	for _, pattern := range []string{`ab`, `(?i)AB`, `x?ab`, `(xyz)*ab`, `(xyz){0,2}b`, `xyz|ab`, `^(a+)b$`, `[aA]b`, `(?:xyz)?`} {
		f.Add(pattern, "ab")
	}
	f.Fuzz(func(t *testing.T, pattern, line string) {
		s := searcher{Search: Search{Pattern: pattern}}
		line = strings.ToValidUTF8(line, "")
		if s.compile() == nil && regexp.MustCompile(pattern).MatchString(line) && !strings.Contains(line, string(s.needle)) {
			t.Errorf("%q matches %q, which lacks %q", pattern, line, s.needle)
		}
	})
}
