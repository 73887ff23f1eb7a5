package compat

import (
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/agent"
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
	// AsCLI is for a tool whose callers expect Gemini CLI itself; see [agent.Request].
	AsCLI bool
}

// Run sends the prompt, waits for the answer and returns an [ExitResult]. The
// answer is stdout. Anything else that the caller should know about the run is stderr.
func (p Prompt) Run(ctx context.Context, c *mcpserver.Call, runs *runner.Runner) (*mcp.CallToolResult, error) {
	extra, err := p.Options.parseExtraArgs()
	if err != nil {
		return ExitResult(c, "", "", err)
	}
	answer, err := runs.Await(ctx, c, p.request(extra), p.Options.TimeoutS)
	stdout := mcpserver.Report{Status: job.Done, Answer: agent.Answer{Response: answer.Response, Sources: answer.Sources}}
	return ExitResult(c, stdout.Text(), p.stderr(answer, extra), err)
}

func (p Prompt) request(extra extraArgs) agent.Request {
	req := agent.Request{
		Prompt: p.Text, Attachments: p.Attachments, SearchOnly: p.SearchOnly,
		Model: extra.model, Proxy: extra.proxy, Access: workspace.Read, AsCLI: p.AsCLI,
	}
	if !p.SearchOnly {
		req.Access, req.IncludeDirs = p.Approval.access(), slices.Concat(p.Options.IncludeDirs, extra.includeDirs)
	}
	return req
}

func (p Prompt) stderr(answer agent.Answer, extra extraArgs) string {
	facts := agent.Answer{
		Changed: mcpserver.ShortList(answer.Changed), Denied: mcpserver.ShortList(answer.Denied),
		Skipped: mcpserver.ShortList(answer.Skipped), Masked: mcpserver.ShortList(answer.Masked), Note: answer.Note,
	}
	if extra.debug {
		facts.SessionID, facts.Engine, facts.Models, facts.Tools = answer.SessionID, answer.Engine, answer.Models, answer.Tools
	}
	if p.Approval.Checkpointing || extra.checkpointing {
		facts.Note = strings.TrimSpace(facts.Note + " Gemini CLI no longer has a checkpointing option, so none was asked for.")
	}
	return mcpserver.Report{Answer: facts}.Text()
}
