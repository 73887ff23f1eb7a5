// Package clitools is the cli toolset. Its one tool sends a task to Gemini with
// all the access that the user allows, and waits until it is done.
package clitools

import (
	"context"
	"maps"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/agent"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/tools/compat"
	"gemini-bridge/internal/tools/runner"
	"gemini-bridge/internal/workspace"
)

// Name is the toolset's name in the settings.
const Name = "cli"

// New returns the toolset. Its tool always runs with maxAccess.
func New(runs *runner.Runner, maxAccess workspace.Access) mcpserver.Toolset {
	return mcpserver.Toolset{Name: Name, Tools: []mcpserver.Tool{cliTool(runs, maxAccess)}}
}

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

func cliTool(runs *runner.Runner, maxAccess workspace.Access) mcpserver.Tool {
	may := map[workspace.Access]string{
		workspace.Read: "read the folder and search the web",
		workspace.Edit: "read and change files in the folder and search the web, but not run commands",
		workspace.Full: "change files, search the web and run any command as the user",
	}
	return mcpserver.Define(compat.ActingAt(maxAccess, mcpserver.Spec{
		Name: "cli", Title: "Send a task to Gemini CLI",
		Description: "Send a task to Gemini and wait until it is done. It may " + may[maxAccess] + ". " +
			"Returns the answer as text, and the structure {sessionId, response, models, tools, denied}.",
		Advice: []mcpserver.Advice{{
			Use:  "run Gemini CLI",
			Text: "To run Gemini with all the access that the user allows: cli.",
		}},
	}), func(ctx context.Context, c *mcpserver.Call, args cliArguments) (*mcp.CallToolResult, error) {
		request := agent.Request{Prompt: args.Prompt, Dir: args.Cwd, Model: args.Model, SessionID: args.SessionID, Access: maxAccess, AsCLI: true}
		answer, err := runs.Await(ctx, c, request, 0)
		return cliResult(c, answer, err), nil
	})
}

func cliResult(c *mcpserver.Call, answer agent.Answer, err error) *mcp.CallToolResult {
	report := cliReport{
		Response: mcpserver.Clip(answer.Response, c.MaxOut()), Denied: mcpserver.ShortList(answer.Denied), Error: c.NoteFailure(err),
		Models: map[string]int{}, Tools: map[string]int{}, // These must never be null.
	}
	maps.Copy(report.Models, answer.Models)
	maps.Copy(report.Tools, answer.Tools)
	if answer.SessionID != "" {
		report.SessionID = &answer.SessionID
	}

	result := mcpserver.TextResult(report.Response)
	if err != nil {
		result = mcpserver.TextResult(mcpserver.Report{Error: report.Error, Answer: agent.Answer{Response: report.Response}}.Text())
	}
	// The answer may claim work that was refused, and some clients show only the text.
	// So the refusals go in the text too.
	if len(report.Denied) > 0 {
		result.Content = append(result.Content, &mcp.TextContent{Text: "denied:\n- " + strings.Join(report.Denied, "\n- ")})
	}
	result.StructuredContent, result.IsError = report, err != nil
	return result
}
