package tools

import (
	"cmp"
	"slices"
	"strings"
)

// advice is given only where its tool is listed, with its argument if it names one.
// A use goes into the first line of the instructions.
var advice = []struct{ tool, argument, use, text string }{
	{"gemini_prompt", "", "get a second opinion or a review from Google's Gemini", "To ask, or to have more read than fits in your context: gemini_prompt. It cannot change anything."},
	{"gemini_prompt", "attachments", "have it read large codebases", "Name files, folders or globs in attachments; do not paste them. To follow up, pass the result's session_id."},
	{"gemini_prompt_plus", "", "", "To send files along: gemini_prompt_plus."},
	{"gemini_task", "", "delegate edits", "To have files changed: gemini_task. Trust its changed and diff over what the response claims."},
	{"cli", "", "run Gemini CLI", "To run Gemini with all the access that the user allows: cli."},
	{"gemini_search", "", "search the web", "For current facts from the web: gemini_search."},
	{"WebFetch", "", "fetch pages", "To read a web page: WebFetch. To ask Gemini about pages: gemini_web_fetch."},
	{"nanobanana_image", "", "make and edit images", "To make or edit an image: nanobanana_image."},
	{"gemini_job", "", "", `If status is "running", the work goes on: call gemini_job with job_id until it ends. Do not repeat the request. gemini_cancel stops it.`},
	{"gemini_job", "", "", "If there is a next_offset, call gemini_job with job_id and that offset for the rest."},
	{"shell_exec", "", "run allowed commands", "To run a command that the user has allowed: shell_exec."},
	{"ReadFile", "", "work with files", "To read files yourself: ReadFile, ReadFolder, FindFiles, SearchText."},
	{"WriteFile", "", "", "To write files yourself: WriteFile, Edit."},
	{"gemini_mcp_list", "", "inspect Gemini CLI", "For Gemini CLI's own MCP servers and extensions: gemini_mcp_list, gemini_extensions_list."},
	{"gemini_status", "", "", "For the shared folders, the models and the set-up: gemini_status."},
}

// instructions tell a model when to use which of the tools. Clients load tools
// lazily, so these are all that it is sure to read, and Codex 0.177 shows it only
// the first line until it loads one.
func instructions(offered []tool) string {
	var uses, lines []string
	for _, a := range advice {
		if !slices.ContainsFunc(offered, func(t tool) bool {
			return t.name == a.tool && (a.argument == "" || t.schema.Properties[a.argument] != nil)
		}) {
			continue
		}
		if lines = append(lines, "- "+a.text); a.use != "" {
			uses = append(uses, a.use)
		}
	}
	return "On the user's machine: " + cmp.Or(strings.Join(uses, ", "), "run the listed tools") + ".\n\n" + strings.Join(lines, "\n") +
		"\n- Paths are those of the user's machine. An error says what to do next; if it names a setting, only the user can change that."
}
