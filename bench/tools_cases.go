package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/testbed"
)

type args = testbed.Args

// folder names one of 100 files, or of 1,000, in the repository of 50,000.
func folder(scale int) string { return map[int]string{1: "src/0/0", 10: "src/0"}[scale] }

func withNoArguments(want string) func(int) trial {
	return func(int) trial { return trial{want: want} }
}

func attaching(scale int) trial {
	return trial{args: args{"prompt": "go", "model": "flash", "attachments": folder(scale)}, want: fmt.Sprint(scale*100, " files"), reply: countAttachments}
}

func answering(scale int) trial {
	return trial{args: args{"prompt": "go", "model": "flash"}, want: "the end", reply: longAnswer(scale * 10_000)}
}

func searching(scale int) trial {
	return trial{args: args{"query": "go", "model": "flash"}, want: "found", reply: func(r *fakeapi.Request) (reply fakeapi.Reply) {
		if r.IsSearch() {
			reply = fakeapi.Say("A page says so.")
			reply.Sources = []fakeapi.Source{{Title: r.Prompt(), URI: "https://example.com/" + r.Prompt()}}
			return reply
		}
		if r.Step() > 0 {
			return fakeapi.Say("found")
		}
		for i := range scale {
			reply = reply.AndCall("google_web_search", args{"query": fmt.Sprint(i)})
		}
		return reply
	}}
}

// withFinishedJob names a job that has just been run, whose answer is scale times 10 KB.
func withFinishedJob(scale int) trial {
	t := answering(scale)
	return trial{args: args{}, want: t.want, reply: t.reply, before: func(r *rig, call caller, a args) error {
		if a["job_id"] != nil {
			return nil
		}
		err := call("gemini_prompt", t.args, t.want)
		records, _ := filepath.Glob(filepath.Join(r.Home, ".local/state/gemini-bridge/jobs/*.json"))
		if err == nil {
			a["job_id"] = strings.TrimSuffix(filepath.Base(records[len(records)-1]), ".json")
		}
		return err
	}}
}

func drawing(scale int) trial {
	side := map[int]int{1: 1024, 10: 3238}[scale]
	picture := fakeapi.Show(fakeapi.JPEG(fakeapi.Skyline(side, side, 1)))
	return trial{
		args: args{"description": "a city", "output_path": "city.jpg", "overwrite": true}, want: "city.jpg",
		reply: func(*fakeapi.Request) fakeapi.Reply { return picture },
	}
}

func mainCases() []toolCase {
	server := args{"name": "bench", "command_or_url": "true", "scope": "user"}
	removal := args{"name": "bench", "scope": "user"}
	return []toolCase{
		{"gemini_prompt", "100 files attached", attaching},
		{"gemini_task", "5 edits", func(scale int) trial {
			return trial{args: args{"prompt": "go", "model": "flash"}, want: fmt.Sprint("write_file ", 5*scale), reply: manyEdits(5 * scale)}
		}},
		{"gemini_search", "1 search", searching},
		{"nanobanana_image", "1 megapixel", drawing},
		{"gemini_job", "10 KB answer", withFinishedJob},
		{"gemini_cancel", "", withFinishedJob},
		{"gemini_status", "", withNoArguments("gemini_version")},
		{"shell_exec", "10 KB output", func(scale int) trial {
			return trial{args: args{"command": "cat", "args": document(scale)}, want: "the end"}
		}},
		{"Shell", "10 KB output", func(scale int) trial { return trial{args: args{"cmd": "cat " + document(scale)}, want: "the end"} }},
		{"cli", "10 KB answer", func(scale int) trial {
			t := answering(scale)
			t.args["cwd"] = "."
			return t
		}},
		{"ReadFile", "10 KB", func(scale int) trial { return trial{args: args{"path": document(scale)}, want: "the end"} }},
		{"ReadManyFiles", "10 files", func(scale int) trial {
			var paths []string
			for i := range 10 * scale {
				paths = append(paths, fmt.Sprintf("src/0/0/file%d.go", i))
			}
			return trial{args: args{"paths": paths}, want: "the end"}
		}},
		{"ReadFolder", "100 files", func(scale int) trial {
			return trial{args: args{"path": folder(scale), "recursive": true}, want: "file99.go"}
		}},
		{"FindFiles", "100 files", func(scale int) trial {
			return trial{args: args{"base": folder(scale), "pattern": "*99.go"}, want: "file99.go"}
		}},
		{"SearchText", "100 files", func(scale int) trial {
			return trial{args: args{"path": folder(scale), "pattern": "the end"}, want: "file99.go"}
		}},
		{"WriteFile", "10 KB", func(scale int) trial {
			return trial{args: args{"path": "written.txt", "content": lines(scale*10_000, 0)}, want: "ok"}
		}},
		{"Edit", "10 KB", func(scale int) trial {
			return trial{args: args{"path": "edited.txt", "find": "the end", "replace": "edited"}, want: `"replaced":1`, before: func(r *rig, _ caller, _ args) error {
				return testbed.WriteFile(filepath.Join(r.Project, "edited.txt"), lines(scale*10_000, 0))
			}}
		}},
		{"SaveMemory", "10 KB", func(scale int) trial {
			return trial{args: args{"path": "memory.md", "content": lines(scale*10_000, 0)}, want: `"ok":true`, before: func(r *rig, _ caller, _ args) error {
				return os.WriteFile(filepath.Join(r.Project, "memory.md"), []byte("earlier\n"), 0o600)
			}}
		}},
		{"WebFetch", "100 KB of HTML", func(scale int) trial { return trial{args: args{"url": page(scale)}, want: "the end"} }},
		{"gemini_web_fetch", "100 KB of HTML", func(scale int) trial {
			return trial{args: args{"prompt": "go", "model": "flash", "urls": page(scale)}, want: "1 files", reply: countAttachments}
		}},
		{"GoogleSearch", "1 search", searching},
		{"GeminiGoogleSearch", "1 search", searching},
		{"gemini_version", "", withNoArguments(`"ok":true`)},
		{"gemini_extensions_list", "", withNoArguments(`"ok":true`)},
		{"gemini_mcp_list", "", withNoArguments(`"ok":true`)},
		{"gemini_mcp_add", "", func(int) trial {
			return trial{args: server, want: `"ok":true`, before: func(r *rig, _ caller, _ args) error { return r.resetSettings() }}
		}},
		{"gemini_mcp_remove", "", func(int) trial {
			return trial{args: removal, want: `"ok":true`, before: func(r *rig, call caller, _ args) error {
				return errors.Join(r.resetSettings(), call("gemini_mcp_add", server, `"ok":true`))
			}}
		}},
	}
}

func (r *rig) resetSettings() error {
	return testbed.WriteFile(filepath.Join(r.Home, ".gemini", "settings.json"), testbed.Settings)
}

func wrapperCases() []toolCase {
	return []toolCase{
		{"gemini_prompt", "10 KB answer (`wrappers`)", answering},
		{"gemini_prompt_plus", "100 files attached", attaching},
		{"gemini_prompt_with_memory", "100 files attached", attaching},
		{"gemini_search", "1 search (`wrappers`)", searching},
	}
}
