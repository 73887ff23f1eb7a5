package e2e

import (
	"fmt"
	"strings"
	"testing"

	"gemini-bridge/internal/fault"
)

func (b *bed) startFiles(flags ...string) *bridge {
	b.t.Helper()
	return b.start(append(flags, "--toolsets", "files")...)
}

// inProject returns a result's text, with the project's paths made relative.
func (b *bed) inProject(r result) string { return strings.ReplaceAll(r.Text, b.Project+"/", "") }

// markedUTF16 is Latin-1 text as Notepad's "Unicode" saves it.
func markedUTF16(text string) string {
	encoded := []byte{0xFF, 0xFE}
	for _, r := range text {
		encoded = append(encoded, byte(r), 0)
	}
	return string(encoded)
}

func TestFilesReadReplay(t *testing.T) {
	b := newBed(t)
	b.write("a.txt", "One <a>\ntwo\n")
	b.write("src/b.go", "one\r\n")
	b.write("src/deep/c.go", "")
	b.write(".git/HEAD", "one")
	br := b.startFiles("--max-access", "read")
	equal(t, br.toolNames(), []string{"FindFiles", "ReadFile", "ReadFolder", "ReadManyFiles", "SearchText"})

	const top, all = `[".git/","a.txt","src/"]`, `[".git","a.txt","src","src/b.go","src/deep","src/deep/c.go"]`
	for _, c := range []struct {
		tool      string
		arguments args
		want      string
	}{
		{"ReadFile", args{"path": "a.txt"}, "One <a>\ntwo\n"},
		{"ReadFile", args{"path": b.path("src/deep/c.go")}, ""},
		{"ReadManyFiles", args{"paths": []string{"a.txt", "gone", "./a.txt"}}, `{"a.txt":"One <a>\ntwo\n"}`},
		{"ReadManyFiles", args{"paths": []string{"gone"}, "ignore_missing": nil}, `{}`},
		{"ReadManyFiles", args{"paths": []string{"src/b.go", "src/deep/c.go"}, "ignore_missing": false}, `{"src/b.go":"one\r\n","src/deep/c.go":""}`},
		{"ReadFolder", nil, top},
		{"ReadFolder", args{"path": nil, "recursive": nil, "max_entries": nil}, top},
		{"ReadFolder", args{"path": "src", "recursive": true, "max_entries": 3}, `["src/b.go","src/deep/","src/deep/c.go"]`},
		{"FindFiles", nil, all},
		{"FindFiles", args{"pattern": nil, "base": nil, "recursive": nil}, all},
		{"FindFiles", args{"pattern": "*.go", "base": "src", "recursive": false}, `["src/b.go"]`},
		{"FindFiles", args{"pattern": "*.{go,md}"}, `["src/b.go","src/deep/c.go"]`},
		{"FindFiles", args{"pattern": "**.go"}, `["src/b.go","src/deep/c.go"]`},
		{"FindFiles", args{"pattern": "**"}, all},
		{"FindFiles", args{"pattern": "./src/**/c.*", "recursive": false}, `["src/deep/c.go"]`},
		{"FindFiles", args{"pattern": "*/*.go", "recursive": false}, `["src/b.go"]`},
		{"FindFiles", args{"pattern": "deep/*"}, `["src/deep/c.go"]`},
		{"FindFiles", args{"pattern": "[sd]*/"}, `["src","src/deep"]`},
		{"FindFiles", args{"pattern": ".git/H*"}, `[".git/HEAD"]`},
		{"FindFiles", args{"pattern": "*.rs"}, `[]`},
		{"SearchText", args{"pattern": "t.o", "path": "a.txt"}, `[{"line":2,"text":"two"}]`},
		{"SearchText", args{"pattern": "one", "path": "a.txt", "case_insensitive": nil}, `[]`},
		{"SearchText", args{"pattern": "^one( |$)", "path": ".", "case_insensitive": true}, `[{"path":"a.txt","line":1,"text":"One <a>"},{"path":"src/b.go","line":1,"text":"one"}]`},
	} {
		r := br.ok(c.tool, c.arguments)
		equal(t, b.inProject(r), c.want)
		if c.tool != "ReadFile" && c.tool != "SearchText" && len(c.want) > len("[]") {
			contains(t, r.Text, `"`+b.Project+"/")
		}
	}
}

func TestFilesBadReads(t *testing.T) {
	b := newBed(t)
	b.write("a.txt", "text")
	b.write("picture.png", "\x89PNG\x00text")
	b.write("latin1.txt", "text caf\xE9")
	b.write("one-line.json", strings.Repeat("x", 17<<20))
	must(t, b.Command("mkfifo", "pipe").Run())
	br := b.startFiles()

	for name, why := range map[string]string{"gone": "does not exist", "picture.png": "binary", "latin1.txt": "not UTF-8", "pipe": "device"} {
		br.fails("ReadFile", args{"path": name}, fault.Invalid, name, why)
		br.fails("SearchText", args{"path": name, "pattern": "text"}, fault.Invalid, name, why)
	}
	br.fails("SearchText", args{"path": "one-line.json", "pattern": "x"}, fault.TooLarge, "16 MiB")
	br.fails("SearchText", args{"path": "a.txt", "pattern": "(?<=a)b"}, fault.Invalid, "lookaround")
	br.fails("ReadFile", args{"path": "."}, fault.Invalid, "folder")
	br.fails("ReadManyFiles", args{"paths": []string{"a.txt", "gone"}, "ignore_missing": false}, fault.Invalid, "gone")
	br.fails("ReadFolder", args{"path": "a.txt"}, fault.Invalid, "folder is needed")
	br.fails("ReadFolder", args{"max_entries": -1}, fault.Invalid, "max_entries")
	br.fails("FindFiles", args{"base": "gone"}, fault.Invalid, "does not exist")
	br.fails("FindFiles", args{"pattern": strings.Repeat("{*,*}", 40) + "z"}, fault.TooLarge, "10000 alternatives")
	br.fails("FindFiles", args{"pattern": strings.Repeat("{a}", 2000)}, fault.TooLarge, "4096")
	for _, pattern := range []string{"[a", "../*", "a/../../*", "/*"} {
		br.fails("FindFiles", args{"pattern": pattern}, fault.Invalid, "pattern")
	}

	found := b.inProject(br.ok("SearchText", args{"path": ".", "pattern": "text"}))
	contains(t, found, `[{"path":"a.txt","line":1,"text":"text"}]`, "[skipped 2", "latin1.txt: not UTF-8", "one-line.json")
}

func TestFilesReadAsSaved(t *testing.T) {
	b := newBed(t)
	const text = "café\r\nlast"
	br := b.startFiles()
	for _, saved := range []string{text, "\uFEFF" + text, markedUTF16(text)} {
		b.write("a.txt", saved)
		equal(t, br.ok("ReadFile", args{"path": "a.txt"}).Text, text)
		equal(t, br.ok("SearchText", args{"path": "a.txt", "pattern": "^café$|st$"}).Text, `[{"line":1,"text":"café"},{"line":2,"text":"last"}]`)
	}
	b.write("a.txt", "one\rtwo\r")
	equal(t, br.ok("SearchText", args{"path": "a.txt", "pattern": "^two$"}).Text, `[{"line":2,"text":"two"}]`)
	b.write("long.txt", strings.Repeat("é filler\n", 50_000)+strings.Repeat("é", 100_000)+"\nneedle")
	equal(t, br.ok("SearchText", args{"path": "long.txt", "pattern": "ne+dle"}).Text, `[{"line":50002,"text":"needle"}]`)
}

func TestFilesReadOnlyWhatIsShared(t *testing.T) {
	b := newBed(t)
	b.write(".gitignore", "build/")
	b.write("testdata/tracked.pem", "the word")
	b.commit()
	for _, name := range []string{".env", "~/private/diary.txt", "build/out.txt"} {
		b.write(name, "the word hunter2")
	}
	b.link("door", b.path("~/private"))
	b.link("harmless.txt", ".env")
	b.link("data", "testdata")
	br := b.startFiles()

	for _, name := range []string{".env", "harmless.txt", ".git/config", "door/diary.txt", "../home/private/diary.txt", "~/private/diary.txt"} {
		br.fails("ReadFile", args{"path": name}, fault.Denied)
		br.fails("SearchText", args{"path": name, "pattern": "."}, fault.Denied)
		many := br.call("ReadManyFiles", args{"paths": []string{name, "data/tracked.pem"}})
		equal(t, many.Raw.IsError, true)
		contains(t, many.Text, "<error: ", `tracked.pem":"the word"`)
		lacks(t, many.Text, "hunter2")
	}
	br.fails("ReadFolder", args{"path": "door"}, fault.Denied, "--root")
	br.fails("FindFiles", args{"base": ".."}, fault.Denied, "--root")
	listed := b.inProject(br.ok("ReadFolder", args{"recursive": true}))
	contains(t, listed, `"door"`, `"data/"`, "build/out.txt")
	lacks(t, listed+br.ok("FindFiles", args{"pattern": "door/*"}).Text, "diary")
	equal(t, b.inProject(br.ok("SearchText", args{"path": ".", "pattern": "word"})),
		`[{"path":"testdata/tracked.pem","line":1,"text":"the word"}]`+"\n[skipped 1, such as: .env: secret file]")
	contains(t, br.ok("SearchText", args{"path": "build", "pattern": "word"}).Text, "out.txt")
}

func TestFilesMarkEveryCut(t *testing.T) {
	b := newBed(t)
	b.write("exact.txt", strings.Repeat("𝄞", 500))
	b.write("long.txt", "\uFEFF"+strings.Repeat("𝄞", 501))
	b.write("wide.txt", markedUTF16(strings.Repeat("é", 5000)))
	for i := range 50 {
		b.write(fmt.Sprintf("many/%d.txt", i), "match")
	}
	br := b.startFiles("--max-out", "500")

	equal(t, br.ok("ReadFile", args{"path": "exact.txt"}).Text, b.read("exact.txt"))
	contains(t, br.ok("ReadFile", args{"path": "long.txt"}).Text, b.read("exact.txt")+"\n[cut: ")
	contains(t, br.ok("ReadFile", args{"path": "wide.txt"}).Text, strings.Repeat("é", 500)+"\n[cut: ")
	contains(t, br.ok("SearchText", args{"path": "wide.txt", "pattern": "é"}).Text, "[cut: 4500 more characters]")
	contains(t, br.ok("ReadManyFiles", args{"paths": []string{"many/1.txt", "exact.txt", "many/2.txt"}}).Text, `"match"`, `𝄞\n[cut: `, "the last 1 of the paths")

	few := br.ok("ReadFolder", args{"path": "many", "max_entries": 2})
	equal(t, len(firstBlockJSON[[]string](t, few)), 2)
	contains(t, few.Text, "[cut: ", "max_entries")
	for _, r := range []result{br.ok("ReadFolder", args{"path": "many"}), br.ok("FindFiles", nil), br.ok("SearchText", args{"path": "many", "pattern": "match"})} {
		list, note, _ := strings.Cut(r.Text, "\n")
		equal(t, len(list) <= 500 && len(firstBlockJSON[[]any](t, r)) > 0, true)
		contains(t, note, "[cut: the result is full")
	}
}
