package runner

import (
	"context"
	"time"

	"gemini-bridge/internal/agent"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/prompt"
	"gemini-bridge/internal/web"
)

// attachmentFetchTime limits the time to fetch all of a request's pages together.
const attachmentFetchTime = 30 * time.Second

// FetchesURLs reports whether an attachment may be a web address.
func (r *Runner) FetchesURLs() bool { return r.fetcher != nil }

// fetchAttachments turns the attachments that are web addresses into documents.
func (r *Runner) fetchAttachments(ctx context.Context, c *mcpserver.Call, req agent.Request) (agent.Request, error) {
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
	if !r.FetchesURLs() {
		return req, fault.New(fault.Denied, "an attachment is a web address, and fetching is off. The user can turn it on by adding web to --toolsets, as in --toolsets core,web")
	}
	c.Progress(ctx, "Fetching pages")
	pages, err := r.fetcher.GetAll(ctx, addresses, attachmentFetchTime)
	req.Attachments = files
	for _, page := range pages {
		req.Documents = append(req.Documents, prompt.Document{Name: page.URL, Content: page.Content})
	}
	return req, err
}
