package tools

import (
	"context"
	"maps"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/gemini"
	"gemini-bridge/internal/workspace"
)

type cliArguments struct {
	Prompt    string `json:"prompt" jsonschema:"The task or question. Gemini sees nothing of your conversation."`
	Cwd       string `json:"cwd" jsonschema:"Folder to work in."`
	Model     string `json:"model,omitempty" jsonschema:"auto, pro, flash, flash-lite or a full name."`
	SessionID string `json:"sessionId,omitempty" jsonschema:"Continues that conversation."`
}

type cliReport struct {
	SessionID *string        `json:"sessionId"` // null if no conversation began
	Response  string         `json:"response"`
	Models    map[string]int `json:"models"`
	Tools     map[string]int `json:"tools"`
	Denied    []string       `json:"denied,omitempty"`
	Error     *fault.Error   `json:"error,omitempty"`
}

func cliTools(s *Services) []tool {
	may := map[workspace.Access]string{
		workspace.Read: "read the folder and search the web",
		workspace.Edit: "read and change files in the folder and search the web, but not run commands",
		workspace.Full: "change files, search the web and run any command as the user",
	}
	return []tool{define(spec{
		name: "cli", title: "Send a task to Gemini CLI",
		description: "Send a task to Gemini and wait until it is done. It may " + may[s.MaxAccess] + ". " +
			"Returns the answer as text, and the structure {sessionId, response, models, tools, denied}.",
	}.actingAt(s.MaxAccess), func(ctx context.Context, c *call, args cliArguments) (*mcp.CallToolResult, error) {
		request := gemini.Request{Prompt: args.Prompt, Dir: args.Cwd, Model: args.Model, SessionID: args.SessionID, Access: c.MaxAccess}
		answer, err := c.awaitGemini(ctx, request, 0)
		return c.cliResult(answer, err), nil
	})}
}

func (c *call) cliResult(answer gemini.Answer, err error) *mcp.CallToolResult {
	report := cliReport{
		Response: clip(answer.Response, c.MaxOut), Denied: shortList(answer.Denied), Error: c.noteFailure(err),
		Models: map[string]int{}, Tools: map[string]int{}, // never null
	}
	maps.Copy(report.Models, answer.Models)
	maps.Copy(report.Tools, answer.Tools)
	if answer.SessionID != "" {
		report.SessionID = &answer.SessionID
	}

	result := textResult(report.Response)
	if err != nil {
		result = textResult(Report{Error: report.Error, Answer: gemini.Answer{Response: report.Response}}.Text())
	}
	// Some clients show only the text, and the answer may claim what was refused.
	if len(report.Denied) > 0 {
		result.Content = append(result.Content, &mcp.TextContent{Text: "denied:\n- " + strings.Join(report.Denied, "\n- ")})
	}
	result.StructuredContent, result.IsError = report, err != nil
	return result
}
