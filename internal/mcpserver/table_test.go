package mcpserver

import (
	"strings"
	"testing"

	"gemini-bridge/internal/workspace"
)

func TestOptionsDecideTheToolsAndTheInstructions(t *testing.T) {
	tool := func(name, use string, needs workspace.Access) Tool {
		return Define[noArguments](Spec{Name: name, Title: use, Needs: needs, Advice: []Advice{{Use: use, Text: "Call " + name + "."}}}, nil)
	}
	toolsets := []Toolset{
		{Name: "first", Tools: []Tool{tool("ask", "ask once", ""), tool("edit", "edit", workspace.Edit), tool("run", "run", workspace.Full)}},
		{Name: "second", Tools: []Tool{tool("ask", "ask twice", "")}},
		{Name: "off", Tools: []Tool{tool("fetch", "fetch", "")}},
		{Tools: []Tool{tool("look", "look", "")}},
	}
	opts := testOptions(t, t.TempDir())
	opts.Toolsets = []string{"second", "first"}
	c := connect(t, NewServer(opts, toolsets...))

	var titles []string
	for listed, err := range c.Tools(t.Context(), nil) {
		must(t, err)
		titles = append(titles, listed.Title)
	}
	equal(t, titles, []string{"ask twice", "edit", "look"})
	lines := strings.Split(c.InitializeResult().Instructions, "\n")
	equal(t, lines[:len(lines)-1], []string{"On the user's machine: ask twice, edit, look.", "", "- Call ask.", "- Call edit.", "- Call look."})
	equal(t, ToolNames(toolsets...), []string{"ask", "edit", "run", "ask", "fetch", "look"})
}
