package mcpserver

import (
	"context"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fault"
)

func TestPanicIsAFailureAndTheSessionGoesOn(t *testing.T) {
	set := jobTools(WaitUntilDone, func(context.Context, *Job) (Outcome, error) { panic("in a job") })
	set.Tools = append(set.Tools, Define(Spec{Name: "broken"}, func(context.Context, *Call, noArguments) (*mcp.CallToolResult, error) {
		panic("in a handler")
	}))
	c := connect(t, NewServer(testOptions(t, t.TempDir()), set))
	for _, name := range []string{"broken", "start", "broken"} {
		r := c.call(name, nil)
		equal(t, r.isError, true)
		equal(t, r.Error.Kind, fault.Crashed)
	}
}

func TestArgumentsAreCoercedAndEveryCallIsLogged(t *testing.T) {
	type paintArguments struct {
		Color string `json:"color"`
		Brush string `json:"brush,omitempty"`
		Coats int    `json:"coats,omitempty"`
	}
	paint := Define(Spec{Name: "paint"}, func(_ context.Context, _ *Call, args paintArguments) (*mcp.CallToolResult, error) {
		return JSONResult(args)
	}).Choose("color", "red", "blue").Suggest("brush", "wide")
	dir := t.TempDir()
	c := connect(t, NewServer(testOptions(t, dir), Toolset{Tools: []Tool{paint}}))

	equal(t, c.call("paint", map[string]any{"color": "RED", "brush": "thin", "coats": "2"}).text, `{"color":"red","brush":"thin","coats":2}`)
	equal(t, c.call("paint", map[string]any{"color": "green"}).text, `Error (invalid): color must be one of ["red" "blue"], not "green"`)
	equal(t, auditLog(t, dir), []string{"call paint done", "call paint invalid"})
}
