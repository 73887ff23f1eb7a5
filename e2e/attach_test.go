//go:build unix

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
)

const (
	tinyPNG = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"
	tinyPDF = "%PDF-1.4\n\x00 a document"
)

func TestFolderIsAttachedInOneRequest(t *testing.T) {
	for name, inRepository := range map[engine.Name]bool{engine.API: false, engine.CLI: true} {
		t.Run(string(name), func(t *testing.T) {
			b := newBedOn(t, name)
			b.write(".gitignore", "\uFEFF*.log\r\n# built\r\n/src/build/\r\n")
			b.write("src/.geminiignore", "generated.go\n")
			if inRepository {
				b.commit()
			}
			b.write("src/main.go", "MAIN-SOURCE")
			b.write("src/deep/windows.txt", "\xff\xfeW\x00I\x00D\x00E\x00-\x00T\x00")
			b.write("src/.env.example", "EXAMPLE-VALUES")
			b.write("src/logo.png", tinyPNG)
			b.write("src/spec.pdf", tinyPDF)
			b.write("src/app.bin", "\x00\x01"+secret)
			b.write("src/latin.txt", "caf\xe9 "+secret)
			for _, name := range []string{"src/.env", "src/debug.log", "src/build/out.js", "src/generated.go", "~/outside.txt"} {
				b.write(name, secret)
			}
			b.link("src/leaves.txt", b.path("~/outside.txt"))
			b.link("src/loop", ".")
			must(t, syscall.Mkfifo(b.path("src/pipe"), 0o600))

			r := b.start().ok("gemini_prompt", args{"prompt": "review", "model": "flash", "attachments": []string{"src", "src/main.go"}})
			equal(t, r.Skipped, []string{
				"src/.env: secret file", "src/app.bin: binary file", "src/latin.txt: not UTF-8 text (save it as UTF-8)",
				"src/leaves.txt: link that leaves the shared folders", "src/loop: not a regular file", "src/pipe: not a regular file",
				"src/build: ignored", "src/debug.log: ignored", "src/generated.go: ignored",
			})
			equal(t, len(b.API.Requests()), 1)
			equal(t, strings.Count(b.sentToModel(), "MAIN-SOURCE"), 1)
			contains(t, b.sentToModel(), "WIDE-T", "EXAMPLE-VALUES", "src/main.go")
			lacks(t, b.sentToModel(), secret)

			equal(t, b.lastRequest().Blobs(), []fakeapi.Blob{{MIMEType: "image/png", Data: []byte(tinyPNG)}, {MIMEType: "application/pdf", Data: []byte(tinyPDF)}})
		})
	}
}

func TestGlobs(t *testing.T) {
	b := newBed(t)
	b.write(".gitignore", "vendor\n")
	for _, name := range []string{"a.go", "pkg/b.go", "pkg/c.md", "vendor/d.go", "app/[id]/page.tsx"} {
		b.write(name, "<"+name+">")
	}
	br := b.start()
	for glob, want := range map[string][]string{
		"*.go": {"a.go"}, "**/*.go": {"a.go", "pkg/b.go"}, "pkg/*.{go,md}": {"pkg/b.go", "pkg/c.md"}, b.Project + "/*/*.md": {"pkg/c.md"},
		"app/[id]/page.tsx": {"app/[id]/page.tsx"}, "app/[id]/*.tsx": {"app/[id]/page.tsx"}, "vendor/d.go": {"vendor/d.go"},
	} {
		br.ok("gemini_prompt", args{"prompt": "x", "attachments": glob})
		var got []string
		for _, piece := range strings.Split(string(b.lastRequest().Body), "Attached file: ")[1:] {
			name, _, _ := strings.Cut(piece, " ---")
			got = append(got, name)
		}
		equal(t, got, want)
	}
}

func TestNamedAttachmentsThatCannotBeSent(t *testing.T) {
	b := newBed(t)
	b.write(".env", secret)
	b.write("~/outside.txt", secret)
	b.write("app.bin", "\x00\x01")
	b.link("alias.txt", ".env")
	b.link("leaves.txt", b.path("~/outside.txt"))
	b.write("big/huge.txt", strings.Repeat("x", 3_000_000))
	b.write("big/large.txt", strings.Repeat("y", 2_000_000))
	b.write("big/small.txt", "z")
	br := b.start()
	attach := func(name string) args { return args{"prompt": "x", "attachments": []string{name}} }

	br.fails("gemini_prompt", attach("missing.go"), fault.Invalid, "missing.go", "does not exist")
	br.fails("gemini_prompt", attach("*.rs"), fault.Invalid, "no file to attach")
	br.fails("gemini_prompt", attach(""), fault.Invalid, "empty")
	br.fails("gemini_prompt", attach("app.bin"), fault.Invalid, "binary file")
	br.fails("gemini_prompt", attach(".env"), fault.Denied, "secret file")
	br.fails("gemini_prompt", attach("alias.txt"), fault.Denied, "secret file")
	for _, outside := range []string{"leaves.txt", "../home/outside.txt", "~/outside.txt", "../home/*.txt"} {
		br.fails("gemini_prompt", attach(outside), fault.Denied, "--root")
	}
	br.fails("gemini_prompt", attach("big"), fault.TooLarge, "big/huge.txt (3 MB), big/large.txt (2 MB)")
	br.fails("gemini_prompt", args{"prompt": strings.Repeat("x", 4_000_001)}, fault.TooLarge, "limit is 4 MB")
	equal(t, len(b.API.Requests()), 0)
}

func TestAttachmentsPastTheContextWindow(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	// Under the bridge's own limit, but not under this model's.
	b.write("book.txt", strings.Repeat("lorem ipsum ", 330_000))
	b.API.Script(fakeapi.Say("read"))
	b.start().fails("gemini_prompt", args{"prompt": "x", "model": "gemma-4-31b-it", "attachments": "book.txt"}, fault.TooLarge, "context window", "book.txt")
}
