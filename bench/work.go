package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/testbed"
)

// benchWork times large jobs, and says how much of each is the bridge's own.
func benchWork(ctx context.Context, r *rig) error {
	if err := errors.Join(r.makeRepository("empty", 0), r.makeRepository("large", 50_000)); err != nil {
		return err
	}
	client, err := r.start(ctx)
	if err != nil {
		return err
	}
	defer client.Close()

	header("Call", "Time", "The bridge's own CPU time")
	for _, w := range []struct {
		name, tool string
		args       testbed.Args
		reply      fakeapi.Handler
		want       string
	}{
		{"Plain prompt, empty repository", "gemini_prompt", testbed.Args{"cwd": "empty"}, fakeapi.Echo, "echo: go"},
		{"Plain prompt, repository of 50,000 files", "gemini_prompt", testbed.Args{"cwd": "large"}, fakeapi.Echo, "echo: go"},
		{"The same, attaching 100 files", "gemini_prompt", testbed.Args{"cwd": "large", "attachments": "src/0/0"}, countAttachments, "100 files"},
		{"The same, attaching 1,000 files", "gemini_prompt", testbed.Args{"cwd": "large", "attachments": "src/0"}, countAttachments, "1000 files"},
		{"The same, with one grep", "gemini_prompt", testbed.Args{"cwd": "large"}, grepOnce, "tools: grep_search 1"},
		{"200 KB answer, every page", "gemini_prompt", testbed.Args{"cwd": "empty"}, longAnswer(200_000), lastLine},
		{"Task with 50 edits", "gemini_task", testbed.Args{"cwd": "empty"}, manyEdits(50), "tools: write_file 50"},
	} {
		const rounds = 7
		r.API.Handle(w.reply)
		w.args["prompt"], w.args["model"] = "go", "flash"
		step := func(int) error { return readWhole(ctx, client, w.tool, w.args, w.want) }
		if err := step(0); err != nil { // It may start a CLI.
			return err
		}
		cpuBefore := testbed.CPUTime(client.Cmd.Process.Pid)
		took, err := median(rounds, step)
		if err != nil {
			return err
		}
		row(w.name, ms(took), ms((testbed.CPUTime(client.Cmd.Process.Pid)-cpuBefore)/rounds))
	}
	return nil
}

// readWhole calls a tool and follows next_offset. Some page must hold want.
func readWhole(ctx context.Context, client *testbed.Client, tool string, args testbed.Args, want string) error {
	result, err := callOK(ctx, client, tool, args)
	found := strings.Contains(result.Text, want)
	for err == nil && result.NextOffset > 0 {
		result, err = callOK(ctx, client, "gemini_job", testbed.Args{"job_id": result.JobID, "offset": result.NextOffset})
		found = found || strings.Contains(result.Text, want)
	}
	if err == nil && !found {
		err = fmt.Errorf("%s: no %q in: %.300s", tool, want, result.Text)
	}
	return err
}

// makeRepository writes 2 KB files, 100 to a folder src/A/B and 1,000 to src/A.
func (r *rig) makeRepository(name string, files int) error {
	dir := filepath.Join(r.Project, name)
	err := errors.Join(
		testbed.WriteFile(filepath.Join(dir, ".gitignore"), ".env\n*.log\nbuild/\nnode_modules/\n"),
		testbed.WriteFile(filepath.Join(dir, ".env"), "KEY=value\n"),
	)
	for i := 0; i < files && err == nil; i++ {
		err = testbed.WriteFile(filepath.Join(dir, fmt.Sprintf("src/%d/%d/file%d.go", i/1000, i/100%10, i)), lines(2000, i))
	}
	return errors.Join(err, r.Command("git", "init", "-q", dir).Run(), r.Command("git", "-C", dir, "add", "-A").Run())
}

const lastLine = "// the end\n"

// lines returns about size bytes of lines that all differ, as the CLI stops a
// model that repeats itself.
func lines(size, seed int) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		fmt.Fprintf(&text, "value%d := compute(%d, \"%x\")\n", i, seed, (i+seed)*104729)
	}
	return text.String() + lastLine
}

func countAttachments(r *fakeapi.Request) fakeapi.Reply {
	return fakeapi.Say(fmt.Sprint(strings.Count(string(r.Body), "--- Attached file"), " files"))
}

// longAnswer streams in chunks of 1 KB.
func longAnswer(size int) fakeapi.Handler {
	var reply fakeapi.Reply
	for text := lines(size, 0); text != ""; text = text[min(1000, len(text)):] {
		reply.Parts = append(reply.Parts, fakeapi.Part{Text: text[:min(1000, len(text))]})
	}
	return func(*fakeapi.Request) fakeapi.Reply { return reply }
}

func grepOnce(r *fakeapi.Request) fakeapi.Reply {
	if r.Step() == 0 {
		return fakeapi.Call("grep_search", fakeapi.Args{"pattern": "in no file"})
	}
	return fakeapi.Say("done")
}

// manyEdits rewrites one line in each of n files.
func manyEdits(n int) fakeapi.Handler {
	return func(r *fakeapi.Request) (reply fakeapi.Reply) {
		if r.Step() > 0 {
			return fakeapi.Say("done")
		}
		for i := range n {
			reply = reply.AndCall("write_file", fakeapi.Args{"file_path": fmt.Sprintf("edits/file%d.go", i), "content": lines(500, i) + time.Now().String() + "\n"})
		}
		return reply
	}
}
