package e2e

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fault"
)

const defaultSettingsFile = "~/.config/gemini-bridge/config.toml"

// declareDocumentedTools makes the manual's examples the user's settings.
func (b *bed) declareDocumentedTools() {
	b.t.Helper()
	page, err := os.ReadFile("../docs/configuration.md")
	must(b.t, err)
	var settings strings.Builder
	for _, example := range regexp.MustCompile("(?s)```toml\n(\\[tools.*?)```").FindAllSubmatch(page, -1) {
		settings.Write(example[1])
	}
	b.write(defaultSettingsFile, settings.String())
}

func TestDeclaredGitLog(t *testing.T) {
	b := newBed(t)
	b.declareDocumentedTools()
	b.write("old.txt", "")
	b.commit()
	b.write("sub/-new.txt", "")
	b.commit()
	b.write(".env", "")
	br := b.start()
	commits := func(arguments args) int { return strings.Count(br.hostOutput("git_log", arguments), " test\n") }

	equal(t, commits(nil), 2)
	equal(t, commits(args{"count": nil, "author": nil, "revision": nil, "path": nil, "cwd": nil}), 2)
	equal(t, commits(args{"count": "5", "author": "test", "revision": "HEAD~1..HEAD", "path": "-new.txt", "cwd": "sub"}), 1)
	equal(t, commits(args{"count": 1, "revision": ""}), 1)
	equal(t, commits(args{"author": "--output=made"}), 0)
	br.fails("git_log", args{"revision": "--all"}, fault.Invalid, "option")
	br.fails("git_log", args{"revision": "HEAD\n--all"}, fault.Invalid, "pattern")
	br.fails("git_log", args{"count": 201}, fault.Invalid, "at most 200")
	br.fails("git_log", args{"path": "../home"}, fault.Denied, "--root")
	br.fails("git_log", args{"path": ".env"}, fault.Denied, "secret")
	br.fails("git_log", args{"format": "x"}, fault.Invalid, "no argument")
	equal(t, b.exists("made"), false)
}

func TestDeclaredPullRequest(t *testing.T) {
	b := newBed(t)
	b.declareDocumentedTools()
	b.hostProgram("~/bin/gh", printEachArgument+`; printf %s "$GH_TOKEN$GITHUB_TOKEN"`)
	b.Env["GH_TOKEN"], b.Env["GITHUB_TOKEN"] = "passed", "withheld"
	br := b.start("--max-access", "read")

	equal(t, br.hostOutput("gh_pr_view", args{"number": 12345678}), "<pr><view><12345678>passed")
	equal(t, br.hostOutput("gh_pr_view", args{"number": 7, "repo": nil, "comments": false}), "<pr><view><7>passed")
	equal(t, br.hostOutput("gh_pr_view", args{"number": "7", "repo": "a/b", "comments": "true"}), "<pr><view><7><--repo><a/b><--comments>passed")
	br.fails("gh_pr_view", args{}, fault.Invalid, "number is required")
	br.fails("gh_pr_view", args{"number": 7, "repo": "host/a/b"}, fault.Invalid, "pattern")

	list, err := br.Session.ListTools(t.Context(), nil)
	must(t, err)
	tool := list.Tools[slices.IndexFunc(list.Tools, func(tool *mcp.Tool) bool { return tool.Name == "gh_pr_view" })]
	schema, err := json.Marshal(tool.InputSchema)
	must(t, err)
	contains(t, string(schema), `"number":{"minimum":1,"type":"integer"}`, `"required":["number"]`, "Must match: ")
	equal(t, tool.Annotations.ReadOnlyHint, true)
	lacks(t, strings.Join(br.toolNames(), " "), "ffmpeg_convert")
}

func TestDeclaredConversion(t *testing.T) {
	b := newBed(t)
	b.declareDocumentedTools()
	b.hostProgram("~/bin/ffmpeg", printEachArgument)
	b.link("away.mp4", b.path("~/new.mp4"))
	br := b.start("--toolsets", "files")
	printed := func(arguments args) string {
		return strings.ReplaceAll(br.hostOutput("ffmpeg_convert", arguments), b.Project, "")
	}

	equal(t, printed(args{"input": "My Clip.MOV", "output": "-y.gif"}), "<-nostdin><-n><-loglevel><error><-i></My Clip.MOV></-y.gif>")
	equal(t, printed(args{"input": "concat:a.mp4", "output": "b.webm", "start": 1.5, "height": 720}),
		"<-nostdin><-n><-loglevel><error><-ss><1.5><-i></concat:a.mp4><-vf><scale=-2:720></b.webm>")
	br.fails("ffmpeg_convert", args{"input": "a.mp4", "output": "away.mp4"}, fault.Denied, "outside")
	br.fails("ffmpeg_convert", args{"input": "a.mp4", "output": ".vscode/a.mp4"}, fault.Denied, "protected")
	br.fails("ffmpeg_convert", args{"input": "a.mp4", "output": "main.go"}, fault.Invalid, "pattern")
	br.fails("ffmpeg_convert", args{"input": "", "output": "b.mp4"}, fault.Invalid, "required")
	br.fails("ffmpeg_convert", args{"input": "a.mp4", "output": "b.mp4", "height": "1,movie=x"}, fault.Invalid, "one of")
}

func TestDeclaredTimeLimit(t *testing.T) {
	b := newBed(t)
	b.write(defaultSettingsFile, "[tools.nap]\ndescription = 'Sleep.'\nprogram = 'sleep'\nargs = ['600']\ntimeout_s = 1")
	b.start().fails("nap", nil, fault.Timeout, "1s")
}
