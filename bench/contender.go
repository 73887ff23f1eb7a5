package main

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/testbed"
)

// contender is a bridge under test: ours on one engine, or a peer.
type contender struct {
	name    string
	engine  engine.Name // "" for a peer
	command func() *exec.Cmd

	askTool    string
	searchTool string // "" if the model has to be asked to search
	session    string // the name of a conversation's id, in arguments and results; "" if it keeps none
	// attach returns the arguments that send files along with a prompt.
	attach func(prompt string, files samples) args
	// startsCLI is whether it starts Gemini CLI for every call, so that each sample takes seconds.
	startsCLI bool
}

func (r *rig) ours(name engine.Name) *contender {
	return &contender{
		name: "gemini-bridge, " + code(name), engine: name, command: func() *exec.Cmd { return r.bridge("--engine", string(name)) },
		askTool: "gemini_prompt", searchTool: "gemini_search", session: "session_id",
		attach: func(prompt string, files samples) args { return args{"prompt": prompt, "attachments": files.folder} },
	}
}

// apiPeer calls the API itself, through Google's SDK, which obeys the scratch user's base URL.
func (r *rig) apiPeer() *contender {
	// It logs every question on stdout, which would end the client's connection.
	c := r.peer("@rlabs-inc/gemini-mcp", "index.js", proc.Env{"QUIET": "true"}, "--import", "data:text/javascript,console.log=()=>{}")
	c.askTool, c.searchTool = "gemini-query", "gemini-search"
	c.attach = func(prompt string, files samples) args {
		return args{"prompt": strings.Join(files.texts, "\n") + prompt}
	}
	return c
}

// cliPeers reach the API only through the scratch user's Gemini CLI. Without their
// variables, one would run another program, and one would take its PATH from a login shell.
func (r *rig) cliPeers() []*contender {
	tool := r.peer("gemini-mcp-tool", "index.js", proc.Env{"GEMINI_MCP_BACKEND": "gemini", "GEMINI_CLI_TRUST_WORKSPACE": "true"})
	askLLM := r.peer("@ask-llm/gemini-mcp", "cli.js", proc.Env{"ASK_LLM_PATH": r.Env["PATH"]})
	askLLM.session = "sessionId"
	peers := []*contender{tool, askLLM}
	for _, c := range peers {
		c.askTool, c.startsCLI = "ask-gemini", true
		// The CLI sends nothing for a folder's name, so each file is named.
		c.attach = func(prompt string, files samples) args {
			return args{"prompt": prompt + " @" + strings.Join(files.names, " @")}
		}
	}
	return peers
}

// peer runs an npm package by its script, because two of them give their programs the same name.
func (r *rig) peer(name, script string, env proc.Env, nodeFlags ...string) *contender {
	return &contender{name: name, command: func() *exec.Cmd {
		cmd := r.Command("node", append(nodeFlags, filepath.Join(r.checkout, ".tools", "peers", "node_modules", name, "dist", script))...)
		cmd.Env = r.Env.With(env).List()
		return cmd
	}}
}

// running is a contender that has been launched.
type running struct {
	*contender
	client *testbed.Client
}

// launch does what a client does before its first call. The caller must stop the result.
func (c *contender) launch(ctx context.Context) (running, error) {
	client, err := testbed.Launch(ctx, c.command())
	if err != nil {
		return running{}, fmt.Errorf("%s: %w", c.name, err)
	}
	launched := running{c, client}
	if _, err = client.Session.ListTools(ctx, nil); err != nil {
		launched.stop()
	}
	return launched, err
}

// stop sends a signal too, as one peer outlives the end of its input by ten seconds.
func (c running) stop() {
	_ = c.client.Cmd.Process.Signal(syscall.SIGTERM)
	_ = c.client.Close()
}

// ask sends a prompt, in a conversation unless session is "". It returns the
// conversation's id, or "" if the contender keeps none.
func (c running) ask(ctx context.Context, arguments args, session, want string) (string, error) {
	if session != "" {
		arguments[c.session] = session
	}
	result, err := call(ctx, c.client, c.askTool, arguments, want)
	if err != nil {
		return "", fmt.Errorf("%s: %w", c.name, err)
	}
	fields, _ := result.Raw.StructuredContent.(map[string]any)
	id, _ := fields[c.session].(string)
	if c.session != "" && (id == "" || id != cmp.Or(session, id)) {
		return "", fmt.Errorf("%s: asked in conversation %q, and answered in %q", c.name, session, id)
	}
	return id, nil
}

var questions atomic.Int64

// askAnew is [running.ask] with a question that was never asked before, so that no cached answer can pass.
// The stand-in must echo.
func (c running) askAnew(ctx context.Context, arguments args, session string) (string, error) {
	question := fmt.Sprintf("What is question %d?", questions.Add(1))
	arguments["prompt"] = question
	return c.ask(ctx, arguments, session, "echo: "+question)
}

// search asks for a web search. The stand-in must play [searchWeb].
func (c running) search(ctx context.Context) (err error) {
	const query = "Search the web for the latest release of Go."
	if c.searchTool == "" {
		_, err = c.ask(ctx, args{"prompt": query}, "", webFinding)
	} else {
		_, err = call(ctx, c.client, c.searchTool, args{"query": query}, webFinding)
	}
	return err
}
