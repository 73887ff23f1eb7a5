package e2e

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"gemini-bridge/internal/fault"
)

func TestFilesWriteReplay(t *testing.T) {
	b := newBed(t)
	br := b.startFiles()
	const name = "new/folder/a.txt"
	for _, c := range []struct {
		tool         string
		arguments    args
		result, file string
	}{
		{"SaveMemory", args{"content": "é\n"}, `{"ok":true,"bytes":3}`, "é\n"},
		{"SaveMemory", args{"content": "more", "mode": nil}, `{"ok":true,"bytes":4}`, "é\nmore"},
		{"SaveMemory", args{"content": "new", "mode": "overwrite"}, `{"ok":true,"bytes":3}`, "new"},
		{"WriteFile", args{"content": ""}, "ok", ""},
		{"WriteFile", args{"content": "a.a a.a a.a aba"}, "ok", "a.a a.a a.a aba"},
		{"Edit", args{"find": "a.a", "replace": "$1", "count": 1}, `{"replaced":1}`, "$1 a.a a.a aba"},
		{"Edit", args{"find": "a.a", "replace": "null"}, `{"replaced":2}`, "$1 null null aba"},
		{"Edit", args{"find": " ", "replace": "", "count": nil}, `{"replaced":3}`, "$1nullnullaba"},
	} {
		c.arguments["path"] = name
		equal(t, br.ok(c.tool, c.arguments).Text, c.result)
		equal(t, b.read(name), c.file)
	}
	equal(t, b.inProject(br.ok("ReadFolder", args{"path": "new/folder"})), `["`+name+`"]`)
	contains(t, b.read("~/.local/state/gemini-bridge/audit.jsonl"), `"tool":"Edit","path":"`+b.path(name)+`","access":"edit"`)
}

func TestFilesEditKeepsEveryOtherByte(t *testing.T) {
	b := newBed(t)
	br := b.startFiles()
	for _, c := range []struct{ before, find, replace, after string }{
		{"a\r\nb\r\nc", "b", "x", "a\r\nx\r\nc"},
		{"a\r\nb\r\nc", "a\nb", "x\ny\r\nz", "x\r\ny\r\nz\r\nc"},
		{"a\r\nb\r\nc", "\r\n", "\n", "a\nb\nc"},
		{"a\nb\r\na\r\nb\n\n", "a\nb", "x", "x\r\nx\n\n"},
		{"a\rb\rc", "a\nb", "x\ny", "x\ry\rc"},
		{"caf\xE9 b\r\n\xFF", "b", "x", "caf\xE9 x\r\n\xFF"},
		{"\uFEFFa b", "a", "é", "\uFEFFé b"},
		{markedUTF16("é\r\nb"), "é\nb", "ü\nx", markedUTF16("ü\r\nx")},
		{"\xFE\xFF\x00a\x00b", "b", "x", "\xFE\xFF\x00a\x00x"},
	} {
		b.write("a.txt", c.before)
		must(t, os.Chmod(b.path("a.txt"), 0o770))
		before, err := os.Stat(b.path("a.txt"))
		must(t, err)

		equal(t, br.ok("Edit", args{"path": "a.txt", "find": "absent", "replace": "x"}).Text, `{"replaced":0}`)
		untouched, err := os.Stat(b.path("a.txt"))
		must(t, err)
		equal(t, os.SameFile(before, untouched) && before.ModTime().Equal(untouched.ModTime()), true)

		br.ok("Edit", args{"path": "a.txt", "find": c.find, "replace": c.replace})
		after, err := os.Stat(b.path("a.txt"))
		must(t, err)
		equal(t, b.read("a.txt"), c.after)
		equal(t, after.Mode(), before.Mode())
	}
	b.write("notes.md", markedUTF16("a\r\n"))
	b.link("alias.md", "notes.md")
	br.ok("SaveMemory", args{"path": "alias.md", "content": "é\n"})
	equal(t, b.read("notes.md"), markedUTF16("a\r\né\r\n"))
}

func TestFilesBadEditsChangeNothing(t *testing.T) {
	b := newBed(t)
	br := b.startFiles()
	for _, c := range []struct {
		content   string
		arguments args
		kind      fault.Kind
		why       string
	}{
		{"a", args{"find": "", "replace": "x"}, fault.Invalid, "find is empty"},
		{"a", args{"find": "a", "replace": nil}, fault.Invalid, "replace is required"},
		{"a", args{"find": "a", "replace": "x", "count": -1}, fault.Invalid, "count"},
		{"a\x00", args{"find": "a", "replace": "x"}, fault.Invalid, "binary"},
		{"caf\xE9", args{"find": "café", "replace": "x"}, fault.Invalid, "not UTF-8"},
		{"caf\xE9", args{"find": "c", "replace": "ç"}, fault.Invalid, "not UTF-8"},
		{"\xFF\xFEa\x00\x00\xD8", args{"find": "a", "replace": "x"}, fault.Invalid, "broken UTF-16"},
		{strings.Repeat("a", 100_000), args{"find": "a", "replace": strings.Repeat("x", 100_000)}, fault.TooLarge, "limit"},
	} {
		b.write("a.txt", c.content)
		c.arguments["path"] = "a.txt"
		br.fails("Edit", c.arguments, c.kind, c.why)
		equal(t, b.read("a.txt"), c.content)
	}
	br.fails("Edit", args{"path": "gone/a.txt", "find": "a", "replace": "x"}, fault.Invalid, "does not exist")
	br.fails("SaveMemory", args{"path": "gone/a.txt", "content": "x", "mode": "prepend"}, fault.Invalid, "overwrite")
	equal(t, b.exists("gone"), false)
	br.fails("WriteFile", args{"path": ".", "content": "x"}, fault.Invalid, "folder")
	br.fails("WriteFile", args{"path": "a.txt/b.txt", "content": "x"}, fault.Invalid, "not a directory")
	must(t, os.Chmod(b.path("a.txt"), 0o444))
	br.fails("WriteFile", args{"path": "a.txt", "content": "x"}, fault.Denied, "mode")
}

func TestFilesWriteOnlyWhatIsShared(t *testing.T) {
	b := newBed(t)
	b.write(".env", "old")
	b.write(".vscode/tasks.json", "old")
	b.link("dangling", b.path("~/new.txt"))
	b.link("door", b.Home)
	b.link("tasks", ".vscode/tasks.json")
	br := b.startFiles()
	for _, name := range []string{"dangling", "door/new.txt", "../home/new.txt", ".env", "tasks", ".vscode/tasks.json", ".git/hooks/pre-commit", ".MCP.json"} {
		br.fails("WriteFile", args{"path": name, "content": "x"}, fault.Denied)
		br.fails("SaveMemory", args{"path": name, "content": "x"}, fault.Denied)
		br.fails("Edit", args{"path": name, "find": "old", "replace": "x"}, fault.Denied)
	}
	equal(t, b.exists("~/new.txt") || b.exists(".git") || b.exists(".MCP.json"), false)
	equal(t, b.read(".env")+b.read("tasks"), "oldold")
}

func TestFilesConcurrentEditsAllLand(t *testing.T) {
	b := newBed(t)
	const calls = 40
	var before, after strings.Builder
	for i := range calls {
		fmt.Fprintf(&before, "old %d;", i)
		fmt.Fprintf(&after, "new %d;", i)
	}
	b.write("a.txt", before.String())
	servers := []*bridge{b.startFiles(), b.startFiles()}
	var all sync.WaitGroup
	for i := range calls {
		for tool, arguments := range map[string]args{
			"Edit":       {"path": "a.txt", "find": fmt.Sprintf("old %d;", i), "replace": fmt.Sprintf("new %d;", i)},
			"SaveMemory": {"path": "new/notes.md", "content": "."},
		} {
			all.Go(func() {
				if r, err := servers[i%2].Call(t.Context(), tool, arguments); err != nil || r.Raw.IsError {
					t.Errorf("%s: %v %s", tool, err, r.Text)
				}
			})
		}
	}
	all.Wait()
	equal(t, b.read("a.txt"), after.String())
	equal(t, b.read("new/notes.md"), strings.Repeat(".", calls))
}
