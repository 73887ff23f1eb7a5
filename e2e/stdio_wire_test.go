package e2e

import (
	"bufio"
	"encoding/json"
	"io"
	"os/exec"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	latestRevision  = "2026-07-28"
	sessionRevision = "2025-06-18"
)

// wire is a bridge on stdio, for lines that no client library would send.
type wire struct {
	t   *testing.T
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// wireMessage is any JSON-RPC message.
type wireMessage struct {
	JSONRPC, Method string
	ID, Result      json.RawMessage
	Error           *jsonrpc.Error
}

func (b *bed) wire(flags ...string) *wire {
	b.t.Helper()
	cmd := b.Command(binary, flags...)
	in, err := cmd.StdinPipe()
	must(b.t, err)
	out, err := cmd.StdoutPipe()
	must(b.t, err)
	must(b.t, cmd.Start())
	stuck := time.AfterFunc(3*time.Minute, func() { _ = cmd.Process.Kill() })
	w := &wire{b.t, cmd, in, bufio.NewReader(out)}
	b.t.Cleanup(func() {
		w.finish()
		stuck.Stop()
	})
	return w
}

// finish ends the input, and returns the output that had not been read.
func (w *wire) finish() string {
	w.t.Helper()
	if w.cmd.ProcessState != nil {
		return ""
	}
	_ = w.in.Close()
	rest, err := io.ReadAll(w.out)
	must(w.t, err)
	must(w.t, w.cmd.Wait())
	return string(rest)
}

func (w *wire) send(line string) {
	w.t.Helper()
	_, err := io.WriteString(w.in, line+"\n")
	must(w.t, err)
}

func (w *wire) readInto(value any) {
	w.t.Helper()
	line, err := w.out.ReadBytes('\n')
	must(w.t, err)
	if err := json.Unmarshal(line, value); err != nil {
		w.t.Fatalf("%v in this line of stdout: %.500s", err, line)
	}
}

func (w *wire) read() (message wireMessage) {
	w.t.Helper()
	w.readInto(&message)
	equal(w.t, message.JSONRPC, "2.0")
	return message
}

func (w *wire) exchange(line string) wireMessage {
	w.t.Helper()
	w.send(line)
	return w.read()
}

// request is an exchange in the latest revision, by a client with these capabilities.
func (w *wire) request(capabilities args, method string, params args) wireMessage {
	w.t.Helper()
	params["_meta"] = args{mcp.MetaKeyProtocolVersion: latestRevision, mcp.MetaKeyClientCapabilities: capabilities}
	line, err := json.Marshal(args{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	must(w.t, err)
	return w.exchange(string(line))
}

// initialize opens a session, with capabilities given as JSON.
func (w *wire) initialize(revision, capabilities string) {
	w.t.Helper()
	reply := w.exchange(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"` + revision +
		`","capabilities":` + capabilities + `,"clientInfo":{"name":"wire","version":"1"}}}`)
	contains(w.t, string(reply.Result), revision)
	w.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
}

func (m wireMessage) errorCode() int64 {
	if m.Error == nil {
		return 0
	}
	return m.Error.Code
}
