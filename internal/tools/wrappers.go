package tools

import (
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/gemini"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/workspace"
)

type wrappedPromptArguments struct {
	Prompt string `json:"prompt" jsonschema:"What to ask. Gemini sees nothing of your conversation."`
	runOptions
}

type promptPlusArguments struct {
	wrappedPromptArguments
	Attachments []string `json:"attachments,omitempty" jsonschema:"Files, folders or globs to send along: text, images, PDFs."`
	approvalOptions
}

type memoryPromptArguments struct {
	promptPlusArguments
	MemoryPaths []string `json:"memory_paths,omitempty" jsonschema:"Files of conventions and background, sent ahead of the attachments."`
}

type wrappedSearchArguments struct {
	Query string `json:"query" jsonschema:"What to find out."`
	runOptions
	approvalOptions
}

func wrapperTools(s *Services) []tool {
	return []tool{
		define(spec{
			name: "gemini_prompt", title: "Ask Gemini", readOnly: true, openWorld: true,
			description: "Ask Gemini and wait for its answer. It can read the folder and search the web, but cannot write or run anything." + returnsExitReport,
		}, func(ctx context.Context, c *call, args wrappedPromptArguments) (*mcp.CallToolResult, error) {
			return c.runWrapped(ctx, gemini.Request{Prompt: args.Prompt}, args.runOptions, approvalOptions{})
		}),

		define(spec{
			name: "gemini_prompt_plus", title: "Ask Gemini, with attachments",
			description: "Ask Gemini with files attached, and wait for its answer. It only reads, unless approval_mode asks for more." + returnsExitReport,
		}.actingAt(s.MaxAccess), func(ctx context.Context, c *call, args promptPlusArguments) (*mcp.CallToolResult, error) {
			request := gemini.Request{Prompt: args.Prompt, Attachments: withoutAtSigns(args.Attachments)}
			return c.runWrapped(ctx, request, args.runOptions, args.approvalOptions)
		}).chooseApprovalMode(),

		define(spec{
			name: "gemini_prompt_with_memory", title: "Ask Gemini, with standing context",
			description: "Ask Gemini with memory files as leading context, and wait for its answer. It only reads, unless approval_mode asks for more." + returnsExitReport,
		}.actingAt(s.MaxAccess), func(ctx context.Context, c *call, args memoryPromptArguments) (*mcp.CallToolResult, error) {
			return c.runWrapped(ctx, args.request(), args.runOptions, args.approvalOptions)
		}).chooseApprovalMode(),

		define(spec{
			name: "gemini_search", title: "Search the web with Gemini", readOnly: true, openWorld: true,
			description: "Search Google through Gemini, and wait for an answer with its sources. It sees no files, whatever include_dirs and approval_mode say." + returnsExitReport,
		}, func(ctx context.Context, c *call, args wrappedSearchArguments) (*mcp.CallToolResult, error) {
			return c.runWrapped(ctx, gemini.Request{Prompt: args.Query, SearchOnly: true}, args.runOptions, args.approvalOptions)
		}).chooseApprovalMode(),
	}
}

func (a memoryPromptArguments) request() gemini.Request {
	memory := withoutAtSigns(a.MemoryPaths)
	request := gemini.Request{Prompt: a.Prompt, Attachments: slices.Concat(memory, withoutAtSigns(a.Attachments))}
	if len(memory) > 0 && strings.TrimSpace(a.Prompt) != "" {
		request.Prompt = "These attached files are the project's memory, which you should follow: " + strings.Join(memory, ", ") + "\n\n" + a.Prompt
	}
	return request
}

// withoutAtSigns accepts paths in the CLI's own notation, @path.
func withoutAtSigns(names []string) (paths []string) {
	for _, name := range names {
		paths = append(paths, strings.TrimPrefix(name, "@"))
	}
	return paths
}

// runWrapped completes a request from the options, and plays it. The answer is
// stdout, and what else the caller should know of the run is stderr.
func (c *call) runWrapped(ctx context.Context, req gemini.Request, options runOptions, approval approvalOptions) (*mcp.CallToolResult, error) {
	extra, err := options.parseExtraArgs()
	if err != nil {
		return c.exitResult("", "", err)
	}
	req.Model, req.Proxy = extra.model, extra.proxy
	if req.Access = workspace.Read; !req.SearchOnly {
		req.Access, req.IncludeDirs = approval.access(), slices.Concat(options.IncludeDirs, extra.includeDirs)
	}
	answer, err := c.awaitGemini(ctx, req, options.TimeoutS)

	stdout := gemini.Answer{Response: answer.Response, Sources: answer.Sources}
	stderr := gemini.Answer{Changed: shortList(answer.Changed), Denied: shortList(answer.Denied), Skipped: shortList(answer.Skipped), Note: answer.Note}
	if extra.debug {
		stderr.SessionID, stderr.Models, stderr.Tools = answer.SessionID, answer.Models, answer.Tools
	}
	if approval.Checkpointing || extra.checkpointing {
		stderr.Note = strings.TrimSpace(stderr.Note + " Gemini CLI no longer has a checkpointing option, so none was asked for.")
	}
	return c.exitResult(Report{Status: job.Done, Answer: stdout}.Text(), Report{Answer: stderr}.Text(), err)
}
