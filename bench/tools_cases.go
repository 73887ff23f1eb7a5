package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/testbed"
)

// folder names one of 100 files, or of 1,000, in the repository of 50,000.
func folder(scale int) string { return map[int]string{1: "src/0/0", 10: "src/0"}[scale] }

func withNoArguments(want string) func(int) trial {
	return func(int) trial { return trial{want: want} }
}

func attaching(scale int) trial {
	return trial{args: args{"prompt": "go", "model": "flash", "attachments": folder(scale)}, want: attached(scale * 100), reply: countAttachments}
}

func answering(scale int) trial {
	return trial{args: args{"prompt": "go", "model": "flash"}, want: "the end", reply: longAnswer(scale * 10_000)}
}

func searching(scale int) trial {
	return trial{args: args{"query": "go", "model": "flash"}, want: webFinding, reply: searchWeb(3 * scale)}
}

func editing(scale int) trial {
	return trial{args: args{"prompt": "go", "model": "flash"}, want: edited(5 * scale), reply: editFiles(5 * scale)}
}

var jobID = regexp.MustCompile(`job_id: (\S+)`)

// onJob is a trial of a tool that takes a job. Before each call, job is run through jobTool.
func onJob(jobTool string, job trial, want string) trial {
	return trial{args: args{}, want: want, reply: job.reply, before: func(_ *rig, call caller, a args) error {
		text, err := call(jobTool, job.args, job.want)
		match := jobID.FindStringSubmatch(text)
		if match == nil {
			return errors.Join(err, fmt.Errorf("no job_id in: %.500s", text))
		}
		a["job_id"] = match[1]
		return err
	}}
}

func withFinishedJob(scale int) trial { return onJob("gemini_prompt", answering(scale), "the end") }

func withProposal(scale int) trial {
	proposal := editing(scale)
	proposal.args["apply"] = false
	return onJob("gemini_task", proposal, "is applied")
}

func drawing(scale int) trial {
	side := map[int]int{1: 1024, 10: 3238}[scale]
	picture := fakeapi.Show(fakeapi.JPEG(fakeapi.Skyline(side, side, 1)))
	return trial{
		args: args{"description": "a city", "output_path": "city.jpg", "overwrite": true}, want: "city.jpg",
		reply: always(picture),
	}
}

// modelCases are the tools whose time depends on the engine.
func modelCases() []toolCase {
	return []toolCase{
		{"gemini_prompt", "100 files attached", attaching},
		{"gemini_task", "5 edits", editing},
		{"gemini_search", "3 sources", searching},
		{"gemini_status", "", withNoArguments("default_model")},
		{"gemini_web_fetch", "100 KB of HTML", func(scale int) trial {
			return trial{args: args{"prompt": "go", "model": "flash", "urls": page(scale)}, want: attached(1), reply: countAttachments}
		}},
		{"GoogleSearch", "3 sources", searching},
		{"GeminiGoogleSearch", "3 sources", searching},
	}
}

var cliCase = toolCase{"cli", "10 KB answer", func(scale int) trial {
	t := answering(scale)
	t.args["cwd"] = "."
	return t
}}

func otherCases() []toolCase {
	server := args{"name": "bench", "command_or_url": "true", "scope": "user"}
	removal := args{"name": "bench", "scope": "user"}
	return []toolCase{
		{"gemini_apply", "5 edits", withProposal},
		{"nanobanana_image", "1 megapixel", drawing},
		{"gemini_job", "10 KB answer", withFinishedJob},
		{"gemini_cancel", "", withFinishedJob},
		{"shell_exec", "10 KB output", func(scale int) trial {
			return trial{args: args{"command": "cat", "args": document(scale)}, want: "the end"}
		}},
		{"Shell", "10 KB output", func(scale int) trial { return trial{args: args{"cmd": "cat " + document(scale)}, want: "the end"} }},
		{"ReadFile", "10 KB", func(scale int) trial { return trial{args: args{"path": document(scale)}, want: "the end"} }},
		{"ReadManyFiles", "10 files", func(scale int) trial {
			var paths []string
			for i := range 10 * scale {
				paths = append(paths, sourceFile(i))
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
		{"gemini_version", "", withNoArguments(`"ok":true`)},
		{"gemini_extensions_list", "", withNoArguments(`"ok":true`)},
		{"gemini_mcp_list", "", withNoArguments(`"ok":true`)},
		{"gemini_mcp_add", "", func(int) trial {
			return trial{args: server, want: `"ok":true`, before: func(r *rig, _ caller, _ args) error { return r.resetSettings() }}
		}},
		{"gemini_mcp_remove", "", func(int) trial {
			return trial{args: removal, want: `"ok":true`, before: func(r *rig, call caller, _ args) error {
				resetErr := r.resetSettings()
				_, err := call("gemini_mcp_add", server, `"ok":true`)
				return errors.Join(resetErr, err)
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
		{"gemini_search", "3 sources (`wrappers`)", searching},
	}
}
