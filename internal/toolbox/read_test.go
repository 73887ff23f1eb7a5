package toolbox

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestReadingOnFromEachCutGivesEveryLineOnce(t *testing.T) {
	lines := slices.Repeat([]string{strings.Repeat("é", 4000)}, 30)
	lines[20] = "x" + strings.Repeat("é", maxReadBytes)
	p := newProject(t, files{"a": strings.Join(lines, "\r\n") + "\r\n"}, false)
	for start := 1; start <= len(lines); {
		text := p.ok(callOf("read", args{"file_path": "a", "start_line": start}))
		equal(t, []bool{strings.HasPrefix(text, fmt.Sprint(start, "\t")), utf8.ValidString(text), len(text) < maxReadBytes+200}, []bool{true, true, true})
		start += strings.Count(text, "\t")
		equal(t, strings.Contains(text, fmt.Sprintf("read from start_line %d.", start)), start <= len(lines))
	}
}

func TestReadsAndSearchesShowJustTheirLines(t *testing.T) {
	p := newProject(t, files{"a.go": "1\r\nhit\r\n3\r\nhit\r\n5\r\n6", "d/b.txt": "hit", "empty": ""}, false)
	for want, call := range map[string]Call{
		"2\thit\n3\t3\n[The file has 6 lines.]\n":                          callOf("read", args{"file_path": "a.go", "start_line": "2", "end_line": 3}),
		"[The file is empty.]":                                             read("empty"),
		"a.go-1-1\na.go:2:hit\na.go-3-3\na.go:4:hit\na.go-5-5\na.go-6-6\n": callOf("search", args{"pattern": "^hit$", "dir_path": "a.go", "context": 9}),
		"d/b.txt:1:hit\n":                                                  callOf("search", args{"pattern": "hit", "include_pattern": "!*.go"}),
		"No line matches.\n":                                               callOf("search", args{"pattern": "h.t", "fixed_strings": true}),
		"a.go\nd/b.txt\n":                                                  callOf("find", args{"pattern": "*.go, *.txt"}),
		"d/b.txt\n":                                                        callOf("find", args{"pattern": "d/*", "dir_path": "d"}),
	} {
		equal(t, p.ok(call), want)
	}
	p.refuses(callOf("read", args{"file_path": "a.go", "start_line": 7}), "the file has 6")
}

func TestProposalLooksLikeTheSameChangesOnDisk(t *testing.T) {
	content := files{"a": "one\n", "d/b": "two\n", "d/c": "three\n", "e/f": "four\n"}
	written, proposed := newProject(t, content, false), newProject(t, content, true)
	for _, call := range []Call{edit("a", "one", "five"), write("new/deep/g", "six\n"), move("d/b", "new/b"), move("e", "new/e")} {
		equal(t, proposed.ok(call), written.ok(call))
	}
	for _, call := range []Call{
		read("a"), read("new/b"), read("d/b"), callOf("list", args{"dir_path": "new"}), callOf("list", args{"dir_path": "d"}),
		callOf("find", args{"pattern": "{b,c,f,g}"}), callOf("search", args{"pattern": "one|two|four"}), callOf("search", args{"pattern": ".", "dir_path": "new"}),
	} {
		equal(t, proposed.reply(call), written.reply(call))
	}
	equal(t, proposed.content(), content)
}

func TestProposalFollowsChangesToFoldersAndLinks(t *testing.T) {
	for name, calls := range map[string][]Call{
		"a deleted folder":         {remove("old"), callOf("find", args{"pattern": "*"})},
		"a file where a folder is": {write("new/a", ""), write("new", "")},
		"a folder where a file is": {move("old", "a")},
		"a file for a link":        {read("link"), remove("link"), write("link", "2"), read("a")},
	} {
		var last [2]Result
		for i, propose := range []bool{false, true} {
			p := newProject(t, files{"a": "1", "old/deep/b": "", "link": "-> a"}, propose)
			for _, call := range calls {
				last[i] = p.reply(call)
			}
		}
		if last[0].Failed != last[1].Failed || !last[0].Failed && last[0].Text != last[1].Text {
			t.Errorf("%s: on disk %q, in a proposal %q", name, last[0].Text, last[1].Text)
		}
	}
}

func TestNothingIsProposedBelowAFileThatIsStillOnDisk(t *testing.T) {
	p := newProject(t, files{"old/b": "", "link": "-> old"}, true)
	p.reply(remove("link"))
	if result := p.reply(write("link/new", "")); !result.Failed {
		t.Errorf("the write went through the link: %s", result.Text)
	}
}
