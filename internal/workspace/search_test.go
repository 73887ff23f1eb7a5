package workspace

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// FuzzPatternShortcut holds that looking for the literals first loses no match.
func FuzzPatternShortcut(f *testing.F) {
	for _, pattern := range []string{`ab`, `(?i)AB`, `x?ab`, `(xyz)*ab`, `(xyz){0,2}b`, `xyz|ab`, `xyz|\w`, `^(a+)b$`, `[aA]b`, `(?:xyz)?`, `(?i)k`, `(?i)zab`} {
		f.Add(pattern, "ab")
		f.Add(pattern, "ZZab \u212a")
	}
	f.Fuzz(func(t *testing.T, expression, line string) {
		line = strings.ToValidUTF8(line, "")
		if p, err := CompilePattern(expression); err == nil && regexp.MustCompile(expression).MatchString(line) && !p.prefilter.passes([]byte(line)) {
			t.Errorf("%q matches %q, which lacks %v", expression, line, p.prefilter)
		}
	})
}

// hideDigits is a [Filter] that puts # in place of each digit.
type hideDigits struct{}

func (hideDigits) Apply(_ Path, text string) string {
	return regexp.MustCompile(`\d`).ReplaceAllString(text, "#")
}
func (hideDigits) MayAdd(text string) bool { return strings.Contains(text, "#") }

func found(t *testing.T, p Path, expression string, filter Filter) (lines []string) {
	t.Helper()
	pattern, err := CompilePattern(expression)
	if err == nil {
		err = p.Search(t.Context(), Search{
			Pattern: pattern, Secrets: p.w.Secrets(), Filter: filter, MaxLines: 10,
			Found: func(hit Hit) bool {
				for _, line := range hit.Lines {
					lines = append(lines, fmt.Sprint(filepath.Base(hit.Path.abs), ":", line.Number, ":", line.Text))
				}
				return true
			},
			Skipped: func(p Path, reason error) {
				lines = append(lines, fmt.Sprint(filepath.Base(p.abs), ": ", Cause(reason)))
			},
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

func TestSearchReportsInOrderOfName(t *testing.T) {
	root := t.TempDir()
	want := []string{".env: secret file"}
	plant(t, filepath.Join(root, ".env"), "no match, and skipped all the same")
	for i := range 300 {
		plant(t, filepath.Join(root, fmt.Sprint("d", i/100), fmt.Sprintf("%03d", i)), "first\r\nneedle\r\n")
		want = append(want, fmt.Sprintf("%03d:2:needle", i))
	}
	plant(t, filepath.Join(root, "large"), strings.Repeat("filler\n", 100_000)+"needle")
	plant(t, filepath.Join(root, "wide"), "\xff\xfen\x00e\x00e\x00d\x00l\x00e\x00")
	plant(t, filepath.Join(root, "x.bin"), "needle\x00")
	_, dir := rootedAt(t, root)
	for _, filter := range []Filter{nil, hideDigits{}} {
		if diff := cmp.Diff(append(want, "large:100001:needle", "wide:1:needle"), found(t, dir, "needle$", filter)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestSearchRevealsNothingThatTheFilterHides(t *testing.T) {
	root := t.TempDir()
	plant(t, filepath.Join(root, "a"), "pin=1234")
	_, dir := rootedAt(t, root)
	// A search that found the line only for a right guess would give the digit away.
	for expression, want := range map[string]int{`pin=1`: 0, `pin=(1|#)`: 1, `pin=(2|#)`: 1, `=1|=#`: 1, `=2|=#`: 1, `[^1]{8}`: 1} {
		if got := found(t, dir, expression, hideDigits{}); len(got) != want {
			t.Errorf("%s found %q", expression, got)
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	root := b.TempDir()
	for i := range 50_000 {
		plant(b, filepath.Join(root, fmt.Sprint(i/100), fmt.Sprint(i, ".go")), strings.Repeat("\tif err := handle(ctx, request); err != nil {\n", 90))
	}
	_, dir := rootedAt(b, root)
	pattern, _ := CompilePattern(`func \w+Needle`)
	for b.Loop() {
		if err := dir.Search(b.Context(), Search{Pattern: pattern, Secrets: dir.w.Secrets()}); err != nil {
			b.Fatal(err)
		}
	}
}
