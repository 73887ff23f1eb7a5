package redact

import (
	"maps"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"

	"github.com/zricethezav/gitleaks/v8/detect"
)

// sample returns a random text that is likely to match re.
func (f faker) sample(re *syntax.Regexp) string {
	repeat := func(n int) string {
		var out strings.Builder
		for range n {
			out.WriteString(f.sample(re.Sub[0]))
		}
		return out.String()
	}
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "."
	case syntax.OpCharClass:
		var members []rune
		for pair := range slices.Chunk(re.Rune, 2) {
			for r := max(pair[0], ' '); r <= min(pair[1], '~'); r++ {
				if r != '\\' {
					members = append(members, r)
				}
			}
		}
		if len(members) > 0 {
			return string(pick(f, members))
		}
	case syntax.OpCapture:
		return repeat(1)
	case syntax.OpPlus:
		return repeat(12)
	case syntax.OpRepeat:
		if re.Min > 0 {
			return repeat(max(re.Min, min(re.Max, 24)))
		}
	case syntax.OpAlternate:
		return f.sample(pick(f, re.Sub))
	case syntax.OpConcat:
		var out strings.Builder
		for _, sub := range re.Sub {
			out.WriteString(f.sample(sub))
		}
		return out.String()
	}
	return ""
}

// The samples are made from the library's own patterns, so a new version of it is checked too.
func TestWeMaskWhatTheLibraryDetects(t *testing.T) {
	detector, err := detect.NewDetectorDefaultConfig()
	if err != nil {
		t.Fatal(err)
	}
	f, filter := newFaker(7), newFilter()
	agreed := map[string]int{}
	for _, id := range slices.Sorted(maps.Keys(detector.Config.Rules)) {
		rule := detector.Config.Rules[id]
		if rule.Path != nil || !(&tokenRule{ID: id}).isUsed() {
			continue
		}
		re, err := syntax.Parse(rule.Regex.String(), syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		for range 8 {
			text := "see " + rule.Keywords[0] + " " + f.sample(re) + "\n"
			for _, finding := range detector.DetectString(text) {
				if finding.RuleID != id {
					continue
				}
				if m := filter.Mask("/p/a.txt", text); len(m.Lines) == 0 || strings.Contains(m.Text, finding.Secret) {
					t.Errorf("%s: %q is shown as %q", id, text, shown(m))
				}
				agreed[id]++
			}
		}
	}
	t.Logf("%d of %d rules were compared", len(agreed), len(detector.Config.Rules))
	if len(agreed) < 190 {
		t.Error("too few rules were compared")
	}
}

func TestEveryTokenRuleCompiles(t *testing.T) {
	for keyword, rules := range loadTokenRules().byKeyword {
		for _, rule := range rules {
			if keyword == "" || rule.compiled().MatchString("") {
				t.Errorf("%s matches anything", rule.ID)
			}
		}
	}
}
