package webtools

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/tools/compat"
	"gemini-bridge/internal/web"
)

const defaultFetchTime = 15 * time.Second

type fetchArguments struct {
	URL      string  `json:"url" jsonschema:"A public http or https address."`
	TimeoutS float64 `json:"timeout_s,omitempty" jsonschema:"Time limit in seconds. Default: 15."`
}

// fetchReport always has every field. A field with no value is null.
type fetchReport struct {
	URL     string  `json:"url"`
	OK      bool    `json:"ok"`
	Status  *int    `json:"status"`
	Content *string `json:"content"`
	Error   *string `json:"error"`
}

func fetchTool(fetcher *web.Fetcher) mcpserver.Tool {
	return mcpserver.Define(mcpserver.Spec{
		Name: "WebFetch", Title: "Fetch a web page", ReadOnly: true, Idempotent: true, OpenWorld: true,
		Description: "Fetch a public page as text, without Gemini. HTML becomes Markdown. Local and private addresses are refused. " +
			"Returns JSON: {url, ok, status, content, error}.",
		Advice: []mcpserver.Advice{{
			Use:  "fetch pages",
			Text: "To read a web page: WebFetch. To ask Gemini about pages: gemini_web_fetch.",
		}},
	}, func(ctx context.Context, c *mcpserver.Call, args fetchArguments) (*mcp.CallToolResult, error) {
		var page web.Page
		limit, err := mcpserver.TimeLimit(args.TimeoutS, defaultFetchTime)
		if err == nil {
			page, err = fetcher.Get(ctx, args.URL, limit)
		}
		if err == nil && !page.IsText {
			err = fault.New(fault.Invalid, "this is not text, but %s. For an image or a PDF, use gemini_web_fetch", page.MediaType)
		}
		report := fetchReport{URL: args.URL, OK: err == nil}
		if page.Status != 0 {
			report.Status = &page.Status
		}
		if page.IsText {
			report.Content = new(mcpserver.Clip(string(page.Content), c.MaxOut()))
		}
		failure := c.NoteFailure(err)
		if failure != nil {
			report.Error = &failure.Message
		}
		return compat.ShapedResult(report, failure)
	})
}
