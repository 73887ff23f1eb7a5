package filetools

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/audit"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/store"
	"gemini-bridge/internal/workspace"
)

func TestWhatDoesNotFitIsCountedApartFromTheJSON(t *testing.T) {
	root := t.TempDir()
	for i := range 30 {
		must(t, store.WriteAtomic(filepath.Join(root, "keys", fmt.Sprint(i, ".key")), []byte("hit"), 0o600))
	}
	must(t, os.WriteFile(filepath.Join(root, "long"), []byte("\uFEFF"+strings.Repeat("你", 50)+"\r\nhit\r\n"), 0o600))
	ws, err := workspace.New(workspace.Options{Roots: []string{root}})
	must(t, err)
	opts := mcpserver.Options{Toolsets: []string{"files"}, MaxOut: 10, Audit: audit.New(filepath.Join(t.TempDir(), "audit"))}
	clientEnd, serverEnd := mcp.NewInMemoryTransports()
	_, serverErr := mcpserver.NewServer(opts, New(ws)).Connect(t.Context(), serverEnd, nil)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), clientEnd, nil)
	must(t, errors.Join(serverErr, err))
	defer func() { must(t, session.Close()) }()
	for _, c := range []struct{ tool, arguments, list, note string }{
		{"ReadManyFiles", `{"paths":["gone","long","a","b"]}`, `":"你你你你你你你你你你\n[cut: these are the first 10 characters`, "the last 2 of the paths"},
		{"SearchText", `{"pattern":".","path":"long"}`, `[{"line":1,"text":"你你你你你你你你你你\n[cut: 40 more characters]"}]`, "full after 1 lines"},
		{"SearchText", `{"pattern":"^HIT$","path":".","case_insensitive":true}`, `"line":2,"text":"hit"}]`, "skipped 30, such as"},
		{"ReadFolder", `{"path":"keys"}`, `[]`, "full after 0 entries"},
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: json.RawMessage(c.arguments)})
		must(t, err)
		list, note := result.Content[0].(*mcp.TextContent).Text, result.Content[len(result.Content)-1].(*mcp.TextContent).Text
		if !json.Valid([]byte(list)) || !strings.Contains(list, c.list) || !strings.Contains(note, c.note) || strings.Count(note, ".key") > 20 {
			t.Errorf("%s %s: got %s and %s", c.tool, c.arguments, list, note)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
