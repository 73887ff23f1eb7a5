package tools

import (
	"context"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/gemini"
	"gemini-bridge/internal/web"
)

const (
	defaultFetchTime = 15 * time.Second
	// attachmentFetchTime is for all of a request's pages together.
	attachmentFetchTime = 30 * time.Second
)

func webTools(s *Services) []tool {
	return []tool{askAboutPagesTool(s), googleSearchTool("GoogleSearch"), googleSearchTool("GeminiGoogleSearch"), webFetchTool()}
}

type webFetchArguments struct {
	URL      string  `json:"url" jsonschema:"A public http or https address."`
	TimeoutS float64 `json:"timeout_s,omitempty" jsonschema:"Time limit in seconds. Default: 15."`
}

// webFetchReport has null for what there is none of.
type webFetchReport struct {
	URL     string  `json:"url"`
	OK      bool    `json:"ok"`
	Status  *int    `json:"status"`
	Content *string `json:"content"`
	Error   *string `json:"error"`
}

func webFetchTool() tool {
	return define(spec{
		name: "WebFetch", title: "Fetch a web page", readOnly: true, idempotent: true, openWorld: true,
		description: "Fetch a public page as text, without Gemini. HTML becomes Markdown. Local and private addresses are refused. " +
			"Returns JSON: {url, ok, status, content, error}.",
	}, func(ctx context.Context, c *call, args webFetchArguments) (*mcp.CallToolResult, error) {
		var page web.Page
		limit, err := timeLimit(args.TimeoutS, defaultFetchTime)
		if err == nil {
			page, err = c.Web.Get(ctx, args.URL, limit)
		}
		if err == nil && !page.IsText {
			err = fault.New(fault.Invalid, "this is not text, but %s. For an image or a PDF, use gemini_web_fetch", page.MediaType)
		}
		report := webFetchReport{URL: args.URL, OK: err == nil}
		if page.Status != 0 {
			report.Status = &page.Status
		}
		if page.IsText {
			report.Content = new(clip(string(page.Content), c.MaxOut))
		}
		failed := c.noteFailure(err)
		if failed != nil {
			report.Error = &failed.Message
		}
		return shapedResult(report, failed)
	})
}

type askAboutPagesArguments struct {
	wrappedPromptArguments
	URLs []string `json:"urls" jsonschema:"Up to 20 public http or https addresses: pages, images, PDFs."`
	approvalOptions
}

func askAboutPagesTool(s *Services) tool {
	return define(spec{
		name: "gemini_web_fetch", title: "Ask Gemini about web pages",
		description: "Fetch public pages, attach them to a prompt, and wait for Gemini's answer. It only reads, unless approval_mode asks for more." + returnsExitReport,
	}.actingAt(s.MaxAccess), func(ctx context.Context, c *call, args askAboutPagesArguments) (*mcp.CallToolResult, error) {
		// Among attachments, anything else would name a file.
		if len(args.URLs) == 0 || slices.ContainsFunc(args.URLs, func(address string) bool { return !web.IsURL(address) }) {
			return c.exitResult("", "", fault.New(fault.Invalid, "urls must be one or more addresses that start with http:// or https://, not %.200q", args.URLs))
		}
		return c.runWrapped(ctx, gemini.Request{Prompt: args.Prompt, Attachments: args.URLs}, args.runOptions, args.approvalOptions)
	}).chooseApprovalMode()
}

// fetchAttachments turns the attachments that are web addresses into documents.
func (c *call) fetchAttachments(ctx context.Context, req gemini.Request) (gemini.Request, error) {
	var files, addresses []string
	for _, name := range req.Attachments {
		if web.IsURL(name) {
			addresses = append(addresses, name)
		} else {
			files = append(files, name)
		}
	}
	if len(addresses) == 0 {
		return req, nil
	}
	if c.Web == nil {
		return req, fault.New(fault.Denied, "an attachment is a web address, and fetching is off. The user can turn it on by adding web to --toolsets, as in --toolsets core,web")
	}
	c.progress(ctx, "Fetching pages")
	pages, err := c.Web.GetAll(ctx, addresses, attachmentFetchTime)
	req.Attachments = files
	for _, page := range pages {
		req.Documents = append(req.Documents, gemini.Document{Name: page.URL, Content: page.Content})
	}
	return req, err
}
