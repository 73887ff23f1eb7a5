package compat

import (
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/gemini"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/tools/runner"
	"gemini-bridge/internal/workspace"
)

// Prompt is a request to Gemini in the CLI's terms.
type Prompt struct {
	Text        string
	Attachments []string
	// SearchOnly makes Text a query for web search. The model then sees no files,
	// whatever the options say.
	SearchOnly bool

	Options  RunOptions
	Approval ApprovalOptions
}

// Run sends the prompt, waits for the answer and returns an [ExitResult]. The
// answer is stdout. Anything else that the caller should know about the run is stderr.
func (p Prompt) Run(ctx context.Context, c *mcpserver.Call, runs *runner.Runner) (*mcp.CallToolResult, error) {
	extra, err := p.Options.parseExtraArgs()
	if err != nil {
		return ExitResult(c, "", "", err)
	}
	answer, err := runs.Await(ctx, c, p.request(extra), p.Options.TimeoutS)
	stdout := mcpserver.Report{Status: job.Done, Answer: gemini.Answer{Response: answer.Response, Sources: answer.Sources}}
	return ExitResult(c, stdout.Text(), p.stderr(answer, extra), err)
}

func (p Prompt) request(extra extraArgs) gemini.Request {
	req := gemini.Request{
		Prompt: p.Text, Attachments: p.Attachments, SearchOnly: p.SearchOnly,
		Model: extra.model, Proxy: extra.proxy, Access: workspace.Read,
	}
	if !p.SearchOnly {
		req.Access, req.IncludeDirs = p.Approval.access(), slices.Concat(p.Options.IncludeDirs, extra.includeDirs)
	}
	return req
}

func (p Prompt) stderr(answer gemini.Answer, extra extraArgs) string {
	facts := gemini.Answer{
		Changed: mcpserver.ShortList(answer.Changed), Denied: mcpserver.ShortList(answer.Denied),
		Skipped: mcpserver.ShortList(answer.Skipped), Note: answer.Note,
	}
	if extra.debug {
		facts.SessionID, facts.Models, facts.Tools = answer.SessionID, answer.Models, answer.Tools
	}
	if p.Approval.Checkpointing || extra.checkpointing {
		facts.Note = strings.TrimSpace(facts.Note + " Gemini CLI no longer has a checkpointing option, so none was asked for.")
	}
	return mcpserver.Report{Answer: facts}.Text()
}
