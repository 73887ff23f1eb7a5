package toolbox

import (
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// replaceReindented replaces the one run of whole lines that equals find but for
// its indentation. The replacement is indented as those lines really are.
func replaceReindented(text, find, with string) (string, error) {
	lines := slices.Collect(strings.Lines(text))
	find, endsLine := strings.CutSuffix(strings.ReplaceAll(find, "\r\n", "\n"), "\n")
	wanted := strings.Split(find, "\n")
	starts := findLines(lines, wanted)
	switch {
	case len(starts) == 0 || strings.TrimSpace(find) == "":
		return "", fault.New(fault.Invalid, "old_string is not in the file, so nothing was changed. Read the file, and copy the text exactly, without line numbers")
	case len(starts) > 1:
		return "", fault.New(fault.Invalid, "old_string is not in the file as it is, and with other indentation it fits more than one place. Read the file, and copy the text exactly")
	}
	found := lines[starts[0] : starts[0]+len(wanted)]
	replacement, ok := reindent(strings.ReplaceAll(with, "\r\n", "\n"), wanted, found)
	if !ok {
		return "", fault.New(fault.Invalid, "old_string is in the file only with other indentation, and it is unclear how to indent new_string to fit. Read the file, and copy the text exactly")
	}
	before, after := strings.Join(lines[:starts[0]], ""), strings.Join(lines[starts[0]+len(wanted):], "")
	last := found[len(found)-1]
	lineBreak := last[len(strings.TrimRight(last, "\r\n")):]
	switch {
	case !endsLine:
		after = lineBreak + after
	case lineBreak == "":
		replacement = strings.TrimSuffix(replacement, "\n")
	}
	return before + workspace.WithBreaksOf(text, replacement) + after, nil
}

// findLines returns where wanted starts among lines, when space at their ends does
// not count. It stops at the second place.
func findLines(lines, wanted []string) (starts []int) {
	trimmed := func(lines []string) string {
		var joined strings.Builder
		for _, line := range lines {
			joined.WriteString("\n" + strings.TrimSpace(line))
		}
		return joined.String() + "\n"
	}
	text, needle := trimmed(lines), trimmed(wanted)
	for from := 0; len(starts) < 2; from++ {
		i := strings.Index(text[from:], needle)
		if i < 0 {
			break
		}
		from += i
		starts = append(starts, strings.Count(text[:from], "\n"))
	}
	return starts
}

// reindent indents text as the lines found are, where the model had written them as
// wanted. It fails if one rule does not explain the difference between the two.
func reindent(text string, wanted, found []string) (string, bool) {
	for _, convert := range indentConversions(wanted, found) {
		if !slices.EqualFunc(wanted, found, func(theirs, ours string) bool {
			indent, ok := convert(indentOf(theirs))
			return strings.TrimSpace(theirs) == "" || ok && indent == indentOf(ours)
		}) {
			continue
		}
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			if strings.TrimSpace(line) == "" {
				continue
			}
			indent, ok := convert(indentOf(line))
			if !ok {
				return "", false
			}
			lines[i] = indent + line[len(indentOf(line)):]
		}
		return strings.Join(lines, "\n"), true
	}
	return "", false
}

// indentConversions returns the rules that could turn the model's indentation into
// the file's, the most likely first. Each takes one step of the model's for one of
// the file's, and makes the first line that is not blank come out right.
func indentConversions(wanted, found []string) (rules []func(indent string) (string, bool)) {
	first := slices.IndexFunc(wanted, func(line string) bool { return strings.TrimSpace(line) != "" })
	theirFirst, ourFirst := indentOf(wanted[first]), indentOf(found[first])
	steps := func(lines []string) []string {
		if slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "\t") }) {
			return []string{"\t"}
		}
		return []string{"    ", "  ", "        ", "   ", " "}
	}
	for _, theirStep := range steps(wanted) {
		for _, ourStep := range steps(found) {
			// Between tabs and spaces, the steps that explain the whole first indentation are the likely ones.
			place := len(rules)
			if (theirStep == "\t") != (ourStep == "\t") && theirFirst != "" && strings.ReplaceAll(theirFirst, theirStep, ourStep) == ourFirst {
				place = 0
			}
			rules = slices.Insert(rules, place, func(indent string) (string, bool) {
				if extra, deeper := strings.CutPrefix(indent, theirFirst); deeper {
					return ourFirst + strings.ReplaceAll(extra, theirStep, ourStep), true
				}
				missing, shallower := strings.CutPrefix(theirFirst, indent)
				rest, fits := strings.CutSuffix(ourFirst, strings.ReplaceAll(missing, theirStep, ourStep))
				return rest, shallower && fits
			})
		}
	}
	return rules
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }
