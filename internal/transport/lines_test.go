package transport

import (
	"bytes"
	"encoding/json"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const lastRequest = `{"jsonrpc":"2.0","id":"last of all","method":"ping"}`

var seedLines = []string{
	`{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{}}`,
	`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"x","_meta":null}}`,
	`{"jsonrpc":"2.0","id":2,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}`,
	`{"jsonrpc":"2.0","id":3,"method":"initialize","params":null}`,
	`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`,
	`[{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","id":2,"method":"ping"}]`,
	`{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":""}}`,
	`{"id":-1,"method":5}`, `{"x":1,"id":"a.b"}`, "\uFEFF[]\r", `null`, `[[`, "\x00\xff",
}

// checkSurvives serves input and then one good request. That must be answered,
// and each line written must be JSON-RPC.
func checkSurvives(t *testing.T, input string) {
	t.Helper()
	if strings.Contains(input, "last of all") {
		return // It could take or cancel the id of the last request.
	}
	outEnd, out := io.Pipe()
	served := make(chan error)
	go func() {
		server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
		err := Stdio(t.Context(), server, strings.NewReader(input+"\n"+lastRequest), out, func() {})
		_ = out.Close()
		served <- err
	}()
	written, _ := io.ReadAll(outEnd)
	if err := <-served; err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(written) {
		if !json.Valid(line) || !bytes.HasPrefix(bytes.TrimPrefix(line, []byte("[")), []byte(`{"jsonrpc":"2.0"`)) {
			t.Errorf("%q led to the line %q", input, line)
		}
	}
	if !bytes.Contains(written, []byte(`"id":"last of all"`)) {
		t.Errorf("after %q, a good request got no answer: %q", input, written)
	}
}

func FuzzStdio(f *testing.F) {
	for _, line := range seedLines {
		f.Add(line)
	}
	f.Fuzz(checkSurvives)
}

func TestStdioSurvivesSplicedLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() string { return seedLines[random.IntN(len(seedLines))] }
	for range 200 {
		head, tail := pick(), pick()
		checkSurvives(t, pick()+"\n"+head[:random.IntN(len(head)+1)]+tail[random.IntN(len(tail)+1):]+"\n"+pick())
	}
}

func TestLinesUpToTheLimitArriveWhole(t *testing.T) {
	full := strings.Repeat("x", MaxMessageBytes)
	input := full + "\r\n" + full + full + "\n" + "short"
	lines := slices.Collect(readLines(iotest.HalfReader(strings.NewReader(input))))
	if len(lines) != 3 {
		t.Fatalf("got %d lines, want 3", len(lines))
	}
	if lines[0].oversized || string(lines[0].text) != full {
		t.Error("a line at the limit did not arrive whole")
	}
	if !lines[1].oversized || len(lines[1].text) > 1024 {
		t.Errorf("a line past the limit kept %d bytes", len(lines[1].text))
	}
	if lines[2].oversized || string(lines[2].text) != "short" {
		t.Errorf("the next line is %.20q", lines[2].text)
	}
}
