package cli

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func TestWordsBecomeArguments(t *testing.T) {
	got, err := parseArguments([]string{"prompt=a=b, c", "empty=", "list=2", "list=1"})
	equal(t, []any{got, err}, []any{map[string]any{"prompt": "a=b, c", "empty": "", "list": []string{"2", "1"}}, nil})
	_, err = parseArguments([]string{"prompt=two", "words"})
	equal(t, strings.Contains(fmt.Sprint(err), `"words" is not key=value`), true)
}

func TestAPipeGetsAResultsBytesAsTheyAre(t *testing.T) {
	result := &mcp.CallToolResult{IsError: true, StructuredContent: []string{"<a>"}, Content: []mcp.Content{
		&mcp.TextContent{Text: "\x1b[1ma\r\n"}, &mcp.ImageContent{}, &mcp.TextContent{Text: "b"},
	}}
	for asJSON, want := range map[bool]string{false: "\x1b[1ma\r\nb\n", true: "[\n  \"<a>\"\n]\n"} {
		var out strings.Builder
		equal(t, printResult(&out, result, asJSON), errReported)
		equal(t, out.String(), want)
	}
}

func TestProgressFillsExactlyOneLine(t *testing.T) {
	for text, want := range map[string]string{"": "     ", "a\r\n\tb": "a b  ", "\x1b[2J\u009b\a": "[2J  ", "你好吗": "你好 ", "ééééééé": "ééééé"} {
		equal(t, fill(text, 5), want)
	}
}
