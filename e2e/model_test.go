package e2e

import (
	"bytes"
	"fmt"
	"maps"
	"strings"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
)

// This file helps a test to play the model.

// secret stands in files that must never reach the API. The filter would not take it for a credential.
const secret = "do not leak this"

func read(name string) fakeapi.Reply { return fakeapi.Call("read", args{"file_path": name}) }

func write(name, content string) fakeapi.Reply {
	return fakeapi.Call("write", args{"file_path": name, "content": content})
}

func edit(name, old, replacement string) fakeapi.Reply {
	return fakeapi.Call("edit", args{"file_path": name, "old_string": old, "new_string": replacement})
}

func remove(name string) fakeapi.Reply { return fakeapi.Call("delete", args{"file_path": name}) }

func move(name, newName string) fakeapi.Reply {
	return fakeapi.Call("move", args{"file_path": name, "new_path": newName})
}

func search(pattern string, more ...args) fakeapi.Reply {
	return fakeapi.Call("search", joinArgs(append(more, args{"pattern": pattern})...))
}

// runs is a call to the tool that runs commands at full access. On the cli engine, that is the CLI's own.
func (b *bed) runs(command string) fakeapi.Reply {
	if b.engine == engine.CLI {
		return fakeapi.Call("run_shell_command", args{"command": command})
	}
	return fakeapi.Call("run", args{"command": command})
}

// together joins replies into one.
func together(replies ...fakeapi.Reply) (all fakeapi.Reply) {
	for _, reply := range replies {
		all.Parts = append(all.Parts, reply.Parts...)
	}
	return all
}

func joinArgs(sets ...args) args {
	all := args{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

// plays has the model send these replies, each with one call, and then finish. It
// returns the result, and what the model was told about each call.
func (b *bed) plays(br *bridge, tool string, arguments args, calls ...fakeapi.Reply) (r result, told []string) {
	b.t.Helper()
	b.API.Script(append(calls, fakeapi.Say("finished"))...)
	r = br.ok(tool, joinArgs(args{"prompt": "go"}, arguments))
	results := b.lastRequest().ToolResults()
	return r, results[len(results)-len(calls):]
}

// tries is [bed.plays] for one call.
func (b *bed) tries(br *bridge, tool string, arguments args, call fakeapi.Reply) (r result, told string) {
	b.t.Helper()
	r, all := b.plays(br, tool, arguments, call)
	return r, all[0]
}

// steps has the model answer each step of a turn with what a function returns. The last one repeats.
func (b *bed) steps(steps ...func(*fakeapi.Request) fakeapi.Reply) {
	b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply { return steps[min(r.Step(), len(steps)-1)](r) })
}

// does is a step that always sends one reply.
func does(reply fakeapi.Reply) func(*fakeapi.Request) fakeapi.Reply {
	return func(*fakeapi.Request) fakeapi.Reply { return reply }
}

// hangs is a reply that says something and never ends.
func (b *bed) hangs(text string) fakeapi.Reply { return fakeapi.Say(text).Until(b.t.Context().Done()) }

// requestsDuring returns the requests that reached the API while f ran.
func (b *bed) requestsDuring(f func()) []*fakeapi.Request {
	before := len(b.API.Requests())
	f()
	return b.API.Requests()[before:]
}

// usageOf returns what a result must report for these requests, all answered, apart from the price.
func usageOf(requests []*fakeapi.Request) (total account.Usage) {
	for _, r := range requests {
		total = total.Plus(account.Usage{Requests: 1, Input: r.Usage.Prompt, Cached: r.Usage.Cached, Output: r.Usage.Answer, Thinking: r.Usage.Thoughts})
	}
	return total
}

func denied(r result) string { return strings.Join(r.Denied, "\n") }

// numbered returns n lines that all differ, as the CLI stops a model that repeats itself.
func numbered(n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, "%d\n", i*7919)
	}
	return lines.String()
}

// searchingModel searches when it is asked to, and finds three pages.
func searchingModel(r *fakeapi.Request) fakeapi.Reply {
	switch {
	case r.IsSearch():
		reply := fakeapi.Say("the answer")
		for _, name := range []string{"a", "b", "c"} {
			reply.Sources = append(reply.Sources, fakeapi.Source{Title: "Page " + name, URI: "https://example.com/" + name})
		}
		return reply
	case bytes.Contains(r.Body, []byte("Use google_web_search")) && r.Step() == 0:
		return fakeapi.Call("web_search", args{"query": "q"})
	}
	return fakeapi.Say("the answer")
}
