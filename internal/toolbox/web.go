package toolbox

import (
	"context"
	"strings"
	"time"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/prompt"
	"gemini-bridge/internal/workspace"
)

// WebSearch is the name of the tool that searches the web, on either engine.
const WebSearch = "web_search"

const fetchTimeLimit = 30 * time.Second

type webSearchArguments struct {
	Query string `json:"query"`
}

func (a webSearchArguments) subject() string { return a.Query }

func webSearchTool() tool {
	return define(tool{
		Declaration: Declaration{Name: WebSearch, ReadOnly: true, Description: "Search Google for current facts. Returns an answer with numbered sources."},
		needs:       workspace.Read, standsFor: []geminiconfig.Tool{geminiconfig.WebSearch},
	}, (*invocation).webSearch)
}

func (c *invocation) webSearch(ctx context.Context, args webSearchArguments) (Result, error) {
	if strings.TrimSpace(args.Query) == "" {
		return Result{}, fault.New(fault.Invalid, "query is empty. Say what to find out")
	}
	if c.Scope.Policy.Check(geminiconfig.WebSearch, geminiconfig.Arguments{"query": args.Query}) != nil {
		return Result{}, errPolicy
	}
	answer, err := c.SearchWeb(ctx, args.Query)
	return Result{Text: answer}, err
}

type fetchArguments struct {
	URL string `json:"url"`
}

func (a fetchArguments) subject() string { return a.URL }

func fetchTool() tool {
	return define(tool{
		Declaration: Declaration{Name: "fetch", ReadOnly: true, Description: "Fetch a public web page as Markdown, or an image or a PDF."},
		needs:       workspace.Full, standsFor: []geminiconfig.Tool{geminiconfig.WebFetch},
	}, (*invocation).fetch)
}

func (c *invocation) fetch(ctx context.Context, args fetchArguments) (Result, error) {
	if c.Scope.Policy.Check(geminiconfig.WebFetch, geminiconfig.Arguments{"url": args.URL, "prompt": args.URL}) != nil {
		return Result{}, errPolicy
	}
	page, err := c.Web.Get(ctx, args.URL, fetchTimeLimit)
	if err != nil {
		return Result{}, err
	}
	part, _, err := c.Outbox.Open(page.URL, page.Content)
	switch {
	case err != nil:
		return Result{}, fault.New(fault.Invalid, "the page is %s, and you can read only text, images and PDFs", page.MediaType)
	case part.IsMedia():
		return Result{Text: "The page is attached, as " + part.MIMEType + ".", Media: []prompt.Part{part}}, nil
	}
	return Result{Text: clip(part.Text, maxReadBytes, "For the rest, save the page with run, and read the file.")}, nil
}
