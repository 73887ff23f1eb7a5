package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/testbed"
	"gemini-bridge/internal/transport"
)

// startWith is start for a client with options, over the transport that launch stands for.
func (b *bed) startWith(launch launcher, flags []string, options ...testbed.Option) *bridge {
	b.t.Helper()
	client, err := launch(b.t.Context(), b.Command(binary, flags...), options...)
	must(b.t, err)
	b.t.Cleanup(func() {
		if err := client.Close(); err != nil {
			b.t.Errorf("the bridge ended with %v:\n%s", err, &client.Stderr)
		}
	})
	return &bridge{client, b.t}
}

type launcher func(context.Context, *exec.Cmd, ...testbed.Option) (*testbed.Client, error)

func TestStdioSpeaksEveryRevisionWithoutTheCLI(t *testing.T) {
	b := newBed(t)
	for _, revision := range mcp.SupportedProtocolVersions() {
		br := b.startWith(testbed.Launch, nil, testbed.Revision(revision))
		equal(t, br.Session.InitializeResult().ProtocolVersion, revision)
		contains(t, br.Session.InitializeResult().Instructions, "gemini_prompt")
		contains(t, strings.Join(br.toolNames(), " "), "gemini_prompt")
		equal(t, br.ok("gemini_job", nil).Text, `{"jobs":[]}`)
	}
	equal(t, len(b.Workers()), 0)
}

func TestStdioSmokeTestWithEcho(t *testing.T) {
	b := newBed(t)
	const request = `{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{}}`
	for _, input := range []string{request + "\n", request, "\uFEFF" + request + " \r\n", "\n\n" + `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`} {
		stdout, stderr, exitCode := b.run(input)
		var reply struct{ Result mcp.ListToolsResult }
		must(t, json.Unmarshal([]byte(stdout), &reply))
		equal(t, slices.ContainsFunc(reply.Result.Tools, func(tool *mcp.Tool) bool { return tool.Name == "gemini_prompt" }), true)
		equal(t, stderr, "")
		equal(t, exitCode, 0)
	}
}

func TestStdioSurvivesBadLines(t *testing.T) {
	w := newBed(t).wire()
	w.initialize(sessionRevision, "{}")
	huge := strings.Repeat("x", transport.MaxMessageBytes)
	for _, bad := range []struct {
		line, id string
		code     int64
	}{
		{`hello`, `null`, jsonrpc.CodeParseError},
		{`{"jsonrpc":"2.0","id":1,"method":`, `null`, jsonrpc.CodeParseError},
		{"\xff\x00", `null`, jsonrpc.CodeParseError},
		{strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000), `null`, jsonrpc.CodeParseError},
		{`42`, `null`, jsonrpc.CodeInvalidRequest},
		{`null`, `null`, jsonrpc.CodeInvalidRequest},
		{`[]`, `null`, jsonrpc.CodeInvalidRequest},
		{`{"id":7,"method":"ping"}`, `7`, jsonrpc.CodeInvalidRequest},
		{`{"jsonrpc":"2.0","id":{},"method":"ping"}`, `null`, jsonrpc.CodeInvalidRequest},
		{`{"jsonrpc":"2.0","id":2,"method":"no/such"}`, `2`, jsonrpc.CodeMethodNotFound},
		{`{"jsonrpc":"2.0","id":3,"method":"tools/call","params":[]}`, `3`, jsonrpc.CodeInvalidParams},
		{`{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"none"}}`, `4`, jsonrpc.CodeInvalidParams},
		{`{"jsonrpc":"2.0","id":"big","method":"ping","params":{"id":9,"x":"` + huge + `"}}`, `"big"`, jsonrpc.CodeInvalidRequest},
		{`{"method":"ping","params":{"id":9,"x":"` + huge + `"},"jsonrpc":"2.0","id":5}`, `5`, jsonrpc.CodeInvalidRequest},
	} {
		reply := w.exchange(bad.line)
		if string(reply.ID) != bad.id || reply.errorCode() != bad.code {
			t.Errorf("%.80q: got id %s and %+v, want id %s and code %d", bad.line, reply.ID, reply.Error, bad.id, bad.code)
		}
		equal(t, string(w.exchange(`{"jsonrpc":"2.0","id":"next","method":"ping"}`).Result), "{}")
	}
	// These call for no reply.
	w.send(`{"jsonrpc":"2.0","method":"notifications/unknown"}`)
	w.send(`{"jsonrpc":"2.0","id":99,"result":{}}`)
	equal(t, string(w.exchange(`{"jsonrpc":"2.0","id":"last","method":"ping"}`).ID), `"last"`)
	equal(t, w.finish(), "")
}

func TestStdioAnswersABatchInOneLine(t *testing.T) {
	w := newBed(t).wire()
	w.initialize("2025-03-26", "{}")
	w.send(`[{"jsonrpc":"2.0","method":"notifications/unknown"}]`)
	w.send(`[{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","method":"notifications/unknown"},` +
		`{"jsonrpc":"2.0","id":2,"method":"no/such"},{"jsonrpc":"2.0","id":3,"method":"tools/list"}]`)
	var replies []wireMessage
	w.readInto(&replies)
	codes := map[string]int64{}
	for _, reply := range replies {
		codes[string(reply.ID)] = reply.errorCode()
	}
	equal(t, codes, map[string]int64{"1": 0, "2": jsonrpc.CodeMethodNotFound, "3": 0})

	twice := w.exchange(`[{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","id":1,"method":"ping"}]`)
	equal(t, twice.errorCode(), jsonrpc.CodeInvalidRequest)
}

func TestStdioCarriesOnlyProtocol(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	b.write("a.txt", "text")
	b.API.Script(read("a.txt"), fakeapi.Say("two\nlines"))
	b.Env["DEBUG"] = "1"
	w := b.wire("--prewarm", "--extra-paths", b.Temp) // The second logs a warning.
	const calls = 3
	for id := range calls {
		w.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"gemini_prompt","arguments":{"prompt":"go"},"_meta":{"progressToken":%[1]d}}}`, id))
	}
	for answered := 0; answered < calls; {
		if message := w.read(); message.Method != "notifications/progress" {
			contains(t, string(message.Result), `"response":"two\nlines"`)
			answered++
		}
	}
	equal(t, w.finish(), "")
}
