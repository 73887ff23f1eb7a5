package clitools

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/agent"
	"gemini-bridge/internal/audit"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/mcpserver"
)

func TestResultKeepsItsShapeAndShowsRefusalsInItsText(t *testing.T) {
	opts := mcpserver.Options{MaxOut: 4, Audit: audit.New(filepath.Join(t.TempDir(), "audit"))}
	var answer agent.Answer
	var failure error
	tool := mcpserver.Define(mcpserver.Spec{Name: "cli"}, func(_ context.Context, c *mcpserver.Call, _ struct{}) (*mcp.CallToolResult, error) {
		return cliResult(c, answer, failure), nil
	})
	clientEnd, serverEnd := mcp.NewInMemoryTransports()
	_, serverErr := mcpserver.NewServer(opts, mcpserver.Toolset{Tools: []mcpserver.Tool{tool}}).Connect(t.Context(), serverEnd, nil)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), clientEnd, nil)
	must(t, errors.Join(serverErr, err))
	defer func() { must(t, session.Close()) }()
	for _, c := range []struct {
		answer          agent.Answer
		failure         error
		text, structure string // the last block of text, and a part of the structure
	}{
		{agent.Answer{}, fault.New(fault.Auth, "no key"), "Error (auth): no key", `"models":{},"response":"","sessionId":null,"tools":{}`},
		{agent.Answer{SessionID: "s", Response: "part"}, fault.New(fault.Timeout, "slow"), "part", `"response":"part","sessionId":"s"`},
		{agent.Answer{Response: "I wrote it.", Denied: []string{"write: a"}}, nil, "denied:\n- write: a", `"response":"I wr\n[cut: 7 more characters]"`},
	} {
		answer, failure = c.answer, c.failure
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "cli"})
		must(t, err)
		structure, _ := json.Marshal(result.StructuredContent)
		text := result.Content[len(result.Content)-1].(*mcp.TextContent).Text
		if !strings.Contains(text, c.text) || !strings.Contains(string(structure), c.structure) || result.IsError != (c.failure != nil) {
			t.Errorf("%+v: got %q and %s", c, text, structure)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
