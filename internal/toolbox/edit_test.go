package toolbox

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"gemini-bridge/internal/workspace"
)

// editCase is an edit of text. An empty want stands for a refusal.
type editCase struct{ text, find, with, want string }

func checkEdits(t *testing.T, cases map[string]editCase) {
	t.Helper()
	for name, c := range cases {
		if got, _, err := (editArguments{OldString: c.find, NewString: c.with}).applyTo(c.text); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestEditForgivesIndentationOnlyWhereItIsClear(t *testing.T) {
	checkEdits(t, map[string]editCase{
		"spaces for tabs":        {"{\n\tif a {\n\t\tb\n\t}\n}\n", "  if a {\n    b", "  if a {\n    if c {\n      b\n    }", "{\n\tif a {\n\t\tif c {\n\t\t\tb\n\t\t}\n\t}\n}\n"},
		"no indentation":         {"def f():\n    a\n    b\n", "a\nb\n", "a\n\nc\n", "def f():\n    a\n\n    c\n"},
		"a shallower line":       {"\t\ta\n\tb\n", "        a\n    b", "        c\n    d\ne", "\t\tc\n\td\ne\n"},
		"no last line break":     {"x\r\n\ta", "  a\n", "  b\n  c\n", "x\r\n\tb\r\n\tc"},
		"the exact match wins":   {"\ta\n  a\n", "  a", "  b", "\ta\n  b\n"},
		"two exact places":       {"a\na\n", "a", "b", ""},
		"overlapping places":     {"\ta\n\ta\n\ta\n", "a\na", "b", ""},
		"another structure":      {"if a:\n    b\nc\n", "if a:\n  b\n  c", "d", ""},
		"left of the margin":     {"a\n", "    a", "b", ""},
		"a part of a line":       {"\tab\n\tc\n", "b\nc", "d", ""},
		"nothing but blank ones": {"a\n\nb\n", "  \n", "c", ""},
	})
}

func TestForgivingEditChangesNoByteOutsideItsLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := func() (text string) {
		for range random.IntN(5) {
			text += pick(random, "", "\t", "  ", " \t") + pick(random, "", "é", "你 x", "}", "a\rb") + pick(random, "", " ", "\t") + pick(random, "\n", "\r\n")
		}
		return text
	}
	for range 3000 {
		ourStep, theirStep, margin := pick(random, "\t", "  ", "    "), pick(random, "\t", "  ", "    "), 1+random.IntN(3)
		var ours, theirs []string
		for i := range 2 + random.IntN(3) {
			depth, line := random.IntN(3), fmt.Sprint("old", i)
			ours, theirs = append(ours, strings.Repeat(ourStep, margin+depth)+line), append(theirs, strings.Repeat(theirStep, depth)+line)
		}
		before, after, find := noise(), pick(random, "", "\n"+noise(), "\r\n"+noise()+"end"), strings.Join(theirs, "\n")
		text := before + strings.Join(ours, pick(random, "\n", "\r\n")) + after

		edited, _, err := editArguments{OldString: find, NewString: strings.ReplaceAll(find, "old", "new")}.applyTo(text)
		lines := workspace.WithBreaksOf(text, strings.ReplaceAll(strings.Join(ours, "\n"), "old", "new"))
		if err != nil || edited != before+lines+after {
			t.Fatalf("%q in %q: got %q, %v", find, text, edited, err)
		}
	}
}

func TestChangesKeepTheFilesEncodingAndLineBreaks(t *testing.T) {
	p := newProject(t, files{"bom": "\uFEFFa\r\nb\r\n", "utf16": "\xff\xfea\x00\r\x00\n\x00", "mac": "a\rb\r"}, false)
	for _, name := range []string{"bom", "utf16", "mac"} {
		p.ok(edit(name, "a\n", "b\n"))
		p.refuses(write(name, "x"), "have not seen") // An edit shows the model nothing of the rest.
		p.ok(read(name))
		p.ok(write(name, "é\n"))
		p.refuses(write(name, "\x00"), "NUL")
	}
	equal(t, p.content(), files{"bom": "\uFEFFé\r\n", "utf16": "\xff\xfe\xe9\x00\r\x00\n\x00", "mac": "é\r"})
}

func TestForgivingEditOfOneLineUsesTheFilesOwnStep(t *testing.T) {
	checkEdits(t, map[string]editCase{
		"two spaces for a tab": {"def f():\n\ta()\n", "  a()", "  if b:\n    a()", "def f():\n\tif b:\n\t\ta()\n"},
		"a tab for two spaces": {"a:\n  b: 1\n", "\tb: 1", "\tb:\n\t\tc: 1", "a:\n  b:\n    c: 1\n"},
	})
}
