package e2e

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"gemini-bridge/internal/fakeapi"
)

// replacedTool is a tool of a bridge that this one replaces, as its users call it.
type replacedTool struct {
	name     string
	required args
	optional args   // every other argument that it had
	fields   string // of the JSON object that it returns, sorted; "" for any other result
	phrase   string // in the text of each result
}

const runFields = "exit_code ok stderr stdout"

var (
	commonArgs   = args{"model": "flash", "include_dirs": []string{"sub"}, "extra_args": []string{"--debug"}, "timeout_s": 120}
	approvalArgs = args{"approval_mode": "auto_edit", "yolo": false, "checkpointing": true}
	googleArgs   = args{"limit": 1, "cse_id": "id", "api_key": "key", "model": "flash", "timeout_s": 120, "mode": "auto"}
	limitArgs    = args{"timeout_s": 120}
	attachArgs   = args{"attachments": []string{"notes.txt"}}
)

// replacedBridges gives each bridge's tools, under the flags that docs/switching.md gives for it.
var replacedBridges = map[string][]replacedTool{
	"--allow ls": {
		{"gemini_prompt", args{"prompt": "hi"}, args{"model": "flash"}, "", "the answer"},
		{"nanobanana_image", args{"description": "a dot", "output_path": "dot.png"}, nil, "", ".png"},
		{"shell_exec", args{"command": "ls"}, args{"args": []string{"-a"}}, "exit_code stderr stdout", "notes.txt"},
	},
	"--toolsets cli": {
		{"cli", args{"prompt": "hi", "cwd": "."}, args{"model": "flash", "sessionId": ""}, "", "the answer"},
	},
	"--toolsets wrappers,admin,files,web --max-access full": {
		{"gemini_prompt", args{"prompt": "hi"}, commonArgs, runFields, "the answer"},
		{"gemini_prompt_plus", args{"prompt": "hi"}, joinArgs(commonArgs, approvalArgs, attachArgs), runFields, "the answer"},
		{"gemini_prompt_with_memory", args{"prompt": "hi"}, joinArgs(commonArgs, approvalArgs, attachArgs, args{"memory_paths": []string{"sub"}}), runFields, "the answer"},
		{"gemini_search", args{"query": "tides"}, joinArgs(commonArgs, approvalArgs), runFields, "example.com/a"},
		{"gemini_web_fetch", args{"prompt": "hi", "urls": []string{webSite + "/page"}}, joinArgs(commonArgs, approvalArgs), runFields, "the answer"},
		{"GoogleSearch", args{"query": "tides"}, googleArgs, "answer mode ok results", "example.com/a"},
		{"GeminiGoogleSearch", args{"query": "tides"}, googleArgs, "answer mode ok results", "example.com/a"},
		{"WebFetch", args{"url": webSite + "/page"}, limitArgs, "content error ok status url", "# Tides"},

		{"gemini_version", nil, limitArgs, runFields, `"stdout":"0.`},
		{"gemini_extensions_list", nil, limitArgs, runFields, "No extensions"},
		{"gemini_mcp_list", nil, args{"scope": "user", "timeout_s": 120}, runFields, "No MCP servers"},
		{"gemini_mcp_add", args{"name": "s", "command_or_url": "server"}, args{
			"transport": "stdio", "args": []string{"-v"}, "env_vars": args{"A": "b"}, "headers": args{}, "scope": "project", "timeout_ms": 1000, "trust": true,
			"description": "d", "include_tools": []string{"a"}, "exclude_tools": []string{"b"}, "timeout_s": 120,
		}, runFields, "project settings"},
		{"gemini_mcp_remove", args{"name": "s"}, args{"scope": "project", "timeout_s": 120}, runFields, "removed"},

		{"ReadFile", args{"path": "notes.txt"}, nil, "", "green sky"},
		{"ReadManyFiles", args{"paths": []string{"notes.txt"}}, args{"ignore_missing": false}, "", "green sky"},
		{"ReadFolder", nil, args{"path": ".", "recursive": true, "max_entries": 100}, "", "/notes.txt"},
		{"FindFiles", nil, args{"pattern": "*.txt", "base": ".", "recursive": false}, "", "/notes.txt"},
		{"SearchText", args{"pattern": "green", "path": "notes.txt"}, args{"case_insensitive": true}, "", `"line":1`},
		{"WriteFile", args{"path": "new/file.txt", "content": "x"}, nil, "", "ok"},
		{"Edit", args{"path": "notes.txt", "find": "sky", "replace": "sky!"}, args{"count": 1}, "replaced", ":1"},
		{"SaveMemory", args{"path": "memory.md", "content": "abc"}, args{"mode": "overwrite"}, "bytes ok", ":3"},
		{"Shell", args{"cmd": "echo $((6*7))"}, args{"cwd": "sub", "timeout_s": 120}, "code stderr stdout", "42"},
	},
}

// forms returns the minimal, the full and the null-filled arguments.
func (r replacedTool) forms() []args {
	nulls := args{}
	for name := range r.optional {
		nulls[name] = nil
	}
	return []args{joinArgs(r.required), joinArgs(r.required, r.optional), joinArgs(r.required, nulls)}
}

func (r replacedTool) check(t *testing.T, text string) {
	t.Helper()
	contains(t, text, r.phrase)
	if r.fields != "" {
		var object args
		must(t, json.Unmarshal([]byte(text), &object))
		equal(t, r.name+": "+strings.Join(slices.Sorted(maps.Keys(object)), " "), r.name+": "+r.fields)
	}
}

func TestReplacedToolsReplay(t *testing.T) {
	var dot bytes.Buffer
	must(t, png.Encode(&dot, image.NewGray(image.Rect(0, 0, 1, 1))))
	for flags, replaced := range replacedBridges {
		t.Run(flags, func(t *testing.T) {
			b := newBed(t)
			b.trust()
			b.useWebSite()
			b.Env["MCP_BASH_ALLOW"], b.Env["NO_PROXY"] = "1", "127.0.0.1"
			b.write("notes.txt", "a green sky")
			b.write("sub/rules.md", "Use tabs.")
			b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
				if strings.Contains(r.Prompt(), "a dot") {
					return fakeapi.Reply{Parts: []fakeapi.Part{{InlineData: &fakeapi.Blob{MIMEType: "image/png", Data: dot.Bytes()}}}}
				}
				return searchingModel(r)
			})
			br := b.start(strings.Fields(flags)...)
			for form := range 3 {
				for _, tool := range replaced {
					tool.check(t, br.ok(tool.name, tool.forms()[form]).Text)
				}
				must(t, os.RemoveAll(b.path("dot.png")))
			}
		})
	}
}

func TestReplacedNamesAreAllOffered(t *testing.T) {
	b := newBed(t)
	if names := b.start("--allow", "ls", "--max-access", "full").toolNames(); len(names) > 9 {
		t.Errorf("the default toolset has over nine tools: %v", names)
	}

	b.Env["MCP_BASH_ALLOW"] = "1"
	offered := b.start("--allow", "ls", "--toolsets", "core,cli,wrappers,admin,files,web").toolNames()
	names := map[string]bool{}
	for _, replaced := range replacedBridges {
		for _, tool := range replaced {
			if names[tool.name] = true; !slices.Contains(offered, tool.name) {
				t.Errorf("%s is not offered", tool.name)
			}
		}
	}
	equal(t, len(names), 25)
}
