package main

import (
	"bytes"
	"fmt"
	"strings"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
)

// This file has the ways in which the stand-in plays the model.

func always(reply fakeapi.Reply) fakeapi.Handler {
	return func(*fakeapi.Request) fakeapi.Reply { return reply }
}

// attached is how [countFiles] reports n files.
func attached(n int) string { return fmt.Sprintf("I have %d files.", n) }

// countFiles answers with the number of files in the request, which it knows by a mark in each.
func countFiles(mark string) fakeapi.Handler {
	return func(r *fakeapi.Request) fakeapi.Reply {
		return fakeapi.Say(attached(bytes.Count(r.Body, []byte(mark))))
	}
}

var countAttachments = countFiles("--- Attached file")

func longAnswer(size int) fakeapi.Handler { return always(fakeapi.Say(lines(size, 0))) }

// searchFiles searches the project for the prompt, and answers with the tool's result.
func searchFiles(r *fakeapi.Request) fakeapi.Reply {
	if r.Step() == 0 {
		return fakeapi.Call("search", args{"pattern": r.Prompt()})
	}
	return fakeapi.Say(r.ToolResults()[0])
}

// webFinding is in an answer of [searchWeb] only if a grounded request was made.
const webFinding = "A page says so."

// searchWeb answers a grounded request with that many sources. Given any other
// request, it asks for a web search, and answers with the tool's result.
func searchWeb(sources int) fakeapi.Handler {
	grounded := fakeapi.Say(webFinding)
	for i := range sources {
		grounded.Sources = append(grounded.Sources, fakeapi.Source{Title: fmt.Sprint("Page ", i), URI: fmt.Sprint("https://example.com/", i), Supports: webFinding})
	}
	return func(r *fakeapi.Request) fakeapi.Reply {
		switch {
		case r.IsSearch():
			return grounded
		case r.Step() == 0:
			return fakeapi.Call("web_search", args{"query": "Go"})
		}
		return fakeapi.Say(r.ToolResults()[0])
	}
}

// editedFile names the files that [editFiles] changes in the large repository. No two share a folder.
func editedFile(i int) string { return sourceFile(i*1000 + 500) }

// editFiles adds the prompt as a line to each of n files, in one reply.
func editFiles(n int) fakeapi.Handler {
	return func(r *fakeapi.Request) (reply fakeapi.Reply) {
		if r.Step() > 0 {
			return fakeapi.Say(edited(strings.Count(strings.Join(r.ToolResults(), "\n"), "Edited ")))
		}
		for i := range n {
			reply = reply.AndCall("edit", args{"file_path": editedFile(i), "old_string": lastLine, "new_string": r.Prompt() + "\n" + lastLine})
		}
		return reply
	}
}

// edited is how [editFiles] reports that n edits succeeded.
func edited(n int) string { return fmt.Sprintf("I made %d edits.", n) }

// runCommand calls the tool that runs commands at full access. On the cli engine, that is the CLI's own.
func runCommand(name engine.Name, command string) fakeapi.Reply {
	if name == engine.CLI {
		return fakeapi.Call("run_shell_command", args{"command": command})
	}
	return fakeapi.Call("run", args{"command": command})
}
