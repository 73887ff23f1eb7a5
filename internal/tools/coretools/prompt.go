package coretools

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/agent"
	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/tools/runner"
	"gemini-bridge/internal/workspace"
)

type promptArguments struct {
	Prompt      string        `json:"prompt" jsonschema:"What to ask. Gemini sees nothing of your conversation."`
	Cwd         string        `json:"cwd,omitempty" jsonschema:"Folder to work in. Default: the first shared folder."`
	Model       string        `json:"model,omitempty" jsonschema:"flash (default), pro, flash-lite or a full name."`
	Effort      engine.Effort `json:"effort,omitempty" jsonschema:"How hard Gemini thinks. Lower is faster and cheaper."`
	SessionID   string        `json:"session_id,omitempty" jsonschema:"Continues that conversation."`
	Attachments []string      `json:"attachments,omitempty" jsonschema:"Files, folders or globs to send along: text, images, PDFs."`
	IncludeDirs []string      `json:"include_dirs,omitempty" jsonschema:"More folders that Gemini may use."`
	TimeoutS    float64       `json:"timeout_s,omitempty" jsonschema:"Time limit in seconds."`
	Background  bool          `json:"background,omitempty" jsonschema:"Return a job_id at once."`
}

func (a promptArguments) request(access workspace.Access) agent.Request {
	return agent.Request{
		Prompt: a.Prompt, Model: a.Model, Effort: a.Effort, SessionID: a.SessionID, Access: access,
		Dir: a.Cwd, IncludeDirs: a.IncludeDirs, Attachments: a.Attachments,
	}
}

func (a promptArguments) jobOptions() mcpserver.JobOptions {
	opts := mcpserver.JobOptions{TimeoutS: a.TimeoutS}
	if a.Background {
		opts.Wait = mcpserver.WaitNotAtAll
	}
	return opts
}

func promptTool(runs *runner.Runner) mcpserver.Tool {
	t := mcpserver.Define(mcpserver.Spec{
		Name: "gemini_prompt", Title: "Ask Gemini", ReadOnly: true, OpenWorld: true,
		Description: "Ask Gemini for an answer, a review or an analysis, of up to about 4 MB of attached files. " +
			"It can read and search the folder and search the web, but cannot write or run anything.",
		Advice: []mcpserver.Advice{{
			Use:  "get a second opinion or a review from Google's Gemini",
			Text: "To ask, or to have more read than fits in your context: gemini_prompt. It cannot change anything.",
		}, {
			Use:  "have it read large codebases",
			Text: "Name files, folders or globs in attachments; do not paste them. To follow up, pass the result's session_id.",
		}},
	}, func(ctx context.Context, c *mcpserver.Call, args promptArguments) (*mcp.CallToolResult, error) {
		return runs.Ask(ctx, c, args.request(workspace.Read), args.jobOptions())
	}).Choose("effort", engine.Efforts...)
	return explainURLs(t, runs)
}

// explainURLs tells the model that attachments may be web addresses, if they may.
func explainURLs(t mcpserver.Tool, runs *runner.Runner) mcpserver.Tool {
	if runs.FetchesURLs() {
		return t.Explain("attachments", "Also public http(s) URLs.")
	}
	return t
}
