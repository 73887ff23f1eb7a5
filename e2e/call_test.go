package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/testbed"
)

func calledReport(t *testing.T, stdout string) (report mcpserver.Report) {
	t.Helper()
	must(t, json.Unmarshal([]byte(stdout), &report))
	return report
}

// countingText never repeats itself, which the CLI would take for a loop.
func countingText(lines int) string {
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "第 %d\n", i)
	}
	return text.String() + "the end"
}

func TestCallWaitsAndPrintsALongResultWhole(t *testing.T) {
	b := newBed(t)
	b.write("a.txt", "first file")
	b.write("b.txt", "second file")
	answer := countingText(20_000)
	b.API.Script(fakeapi.Say(answer))

	stdout, stderr, exitCode := b.run("", "call", "--wait", "1ms", "gemini_prompt", "prompt=--a=b c", "attachments=a.txt", "attachments=b.txt", "timeout_s=300")
	equal(t, strings.HasPrefix(stdout, answer+"\n\nsession_id: "), true)
	equal(t, stderr, "")
	equal(t, exitCode, 0)
	equal(t, b.lastRequest().Prompt(), "--a=b c")
	contains(t, b.sentToModel(), "first file", "second file")

	stdout, _, _ = b.run("", "call", "gemini_prompt", "prompt=x", "background=true", "--json")
	report := calledReport(t, stdout)
	equal(t, report.Response, answer)
	equal(t, report.NextOffset, 0)
	stdout, _, _ = b.run("", "call", "gemini_job", "job_id="+report.JobID, "--json")
	equal(t, calledReport(t, stdout).Response, answer)
	eventually(t, "every process to end", func() bool { return len(b.Processes()) == 0 })
}

func TestCallExplainsMistakes(t *testing.T) {
	b := newBed(t)
	for words, phrases := range map[string][]string{
		"call":                               {"name a tool", "gemini_prompt"},
		"call gemini_promt":                  {`no tool "gemini_promt"`, "gemini_prompt, ", "gemini_task", "--toolsets"},
		"call gemini_task --max-access read": {`no tool "gemini_task"`, "--max-access"},
		"call gemini_prompt hello":           {"not key=value"},
		"call gemini_prompt --prompt=x":      {"unknown flag", "call --help"},
		"cal":                                {"Did you mean", "call"},
	} {
		stdout, stderr, exitCode := b.run("", strings.Fields(words)...)
		contains(t, stderr, phrases...)
		equal(t, stdout, "")
		equal(t, exitCode, 1)
	}
	stdout, _, exitCode := b.run("", "call", "gemini_prompt", "prompt=x", "attachments=missing.txt", "--json")
	equal(t, calledReport(t, stdout).Error.Kind, fault.Invalid)
	equal(t, exitCode, 1)
}

func TestCallStopsCleanlyOnInterrupt(t *testing.T) {
	b := newBed(t)
	b.API.Script(fakeapi.Say("partial").Until(t.Context().Done()))
	for i, background := range []string{"false", "true"} {
		var stdout, stderr bytes.Buffer
		cmd := b.Command(binary, "call", "gemini_prompt", "prompt=slow", "background="+background, "--json")
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		must(t, cmd.Start())
		eventually(t, "the request", func() bool { return len(b.API.Requests()) == i+1 })
		must(t, cmd.Process.Signal(os.Interrupt))
		_ = cmd.Wait()
		equal(t, cmd.ProcessState.ExitCode(), 130)
		equal(t, stderr.String(), "")
		report := calledReport(t, stdout.String())
		equal(t, report.Status, job.Cancelled)
		equal(t, report.SessionID != "", true)
		eventually(t, "every process to end", func() bool { return len(b.Processes()) == 0 })
	}
}

func TestCallShowsProgressOnATerminal(t *testing.T) {
	b := newBed(t)
	release := make(chan struct{})
	b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
		switch {
		case r.IsSearch():
			return fakeapi.Say("found").Until(release)
		case r.Step() == 0:
			return fakeapi.Call("web_search", args{"query": "tides"})
		}
		return fakeapi.Say("the \x1b[2Janswer")
	})
	var screen proc.Tail
	// script, from util-linux, gives its command a terminal.
	cmd := b.Command("script", "--quiet", "--return", "--command", `"$BRIDGE" call gemini_prompt prompt=x`, "/dev/null")
	cmd.Env, cmd.Stdout = append(cmd.Env, "BRIDGE="+binary), &screen
	must(t, cmd.Start())
	eventually(t, "progress about the search", func() bool { return strings.Contains(screen.String(), "tides") })
	close(release)
	must(t, cmd.Wait())
	contains(t, screen.String(), "\r"+strings.Repeat(" ", 79)+"\rthe [2Janswer\r\n")
}

func TestCallCompletesInTheShell(t *testing.T) {
	b := newBed(t)
	for words, phrase := range map[string]string{
		"call gem": "gemini_prompt\tAsk Gemini\n", "call gemini_prompt att": "attachments=\t", "--max-access r": "read\n", "--toolsets core,f": "core,files\n",
	} {
		stdout, _, _ := b.run("", append([]string{"__complete"}, strings.Fields(words)...)...)
		contains(t, stdout, phrase)
	}
	script, _, _ := b.run("", "completion", "bash")
	check := b.Command("bash", "-n")
	check.Stdin = strings.NewReader(script)
	must(t, check.Run())
	contains(t, script, "__complete")
}

func TestVersionIsTheSameEverywhere(t *testing.T) {
	b := newBed(t)
	version := b.start().Session.InitializeResult().ServerInfo.Version
	equal(t, regexp.MustCompile(`^(dev|v\d+\.\d+\.\d+\S*)$`).MatchString(version), true)
	b.write("~/.config/gemini-bridge/config.toml", "not TOML")
	for word, start := range map[string]string{"version": "gemini-bridge ", "--version": "gemini-bridge version "} {
		stdout, _, exitCode := b.run("", word)
		equal(t, stdout, start+version+"\n")
		equal(t, exitCode, 0)
	}
}

func TestCallStopsAHostCommandOnInterrupt(t *testing.T) {
	b := newBed(t)
	var output proc.Tail
	cmd := b.Command(binary, "call", "--allow", "sleep", "shell_exec", "command=sleep", "args=600", "timeout_s=600")
	cmd.Stdout, cmd.Stderr = &output, &output
	must(t, cmd.Start())
	eventually(t, "the command", func() bool {
		return slices.ContainsFunc(b.Processes(), func(p testbed.Process) bool { return strings.Contains(p.Command, "sleep 600") })
	})
	must(t, cmd.Process.Signal(os.Interrupt))
	_ = cmd.Wait()
	equal(t, cmd.ProcessState.ExitCode(), 130)
	equal(t, output.String(), "")
	eventually(t, "every process to end", func() bool { return len(b.Processes()) == 0 })
}
