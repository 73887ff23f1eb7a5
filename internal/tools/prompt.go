package tools

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/gemini"
	"gemini-bridge/internal/workspace"
)

type promptArguments struct {
	Prompt      string   `json:"prompt" jsonschema:"What to ask. Gemini sees nothing of your conversation."`
	Cwd         string   `json:"cwd,omitempty" jsonschema:"Folder to work in. Default: the first shared folder."`
	Model       string   `json:"model,omitempty" jsonschema:"auto, pro, flash, flash-lite or a full name."`
	SessionID   string   `json:"session_id,omitempty" jsonschema:"Continues that conversation."`
	Attachments []string `json:"attachments,omitempty" jsonschema:"Files, folders or globs to send along: text, images, PDFs."`
	IncludeDirs []string `json:"include_dirs,omitempty" jsonschema:"More folders that Gemini may use."`
	TimeoutS    float64  `json:"timeout_s,omitempty" jsonschema:"Time limit in seconds."`
	Background  bool     `json:"background,omitempty" jsonschema:"Return a job_id at once."`
}

func (a promptArguments) request(access workspace.Access) gemini.Request {
	return gemini.Request{
		Prompt: a.Prompt, Model: a.Model, SessionID: a.SessionID, Access: access,
		Dir: a.Cwd, IncludeDirs: a.IncludeDirs, Attachments: a.Attachments,
	}
}

func promptTool() tool {
	return define(spec{
		name: "gemini_prompt", title: "Ask Gemini", readOnly: true, openWorld: true,
		description: "Ask Gemini for an answer, a review or an analysis, of up to about 4 MB of attached files. " +
			"It can read and search the folder and search the web, but cannot write or run anything.",
	}, func(ctx context.Context, c *call, args promptArguments) (*mcp.CallToolResult, error) {
		return c.askGemini(ctx, args.request(workspace.Read), args.TimeoutS, args.Background)
	})
}
