package mcpserver

import (
	"cmp"
	"strings"
)

// Advice is one line of the server's instructions. It is given only when its tool
// is listed, so it may name another tool only if that is always listed with it.
type Advice struct {
	// Use is an optional phrase for the first line, such as "search the web".
	Use string
	// Text says when and how to use the tool, in whole sentences.
	Text string
}

// instructions tell a model when to use which tool. Clients load tools lazily, so
// the instructions are the only text that the model is sure to read. The first
// line sums up all the uses, because Codex 0.177 shows no more until it loads a tool.
func instructions(offered []Tool) string {
	var uses, lines []string
	for _, t := range offered {
		for _, advice := range t.Advice {
			lines = append(lines, "- "+advice.Text)
			if advice.Use != "" {
				uses = append(uses, advice.Use)
			}
		}
	}
	return "On the user's machine: " + cmp.Or(strings.Join(uses, ", "), "run the listed tools") + ".\n\n" + strings.Join(lines, "\n") +
		"\n- Paths are those of the user's machine. An error says what to do next; if it names a setting, only the user can change that."
}
