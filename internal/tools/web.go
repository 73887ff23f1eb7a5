package tools

import (
	"context"

	"gemini-bridge/internal/gemini"
)

func webTools(*Services) []tool { return nil }

func (c *call) fetchAttachments(_ context.Context, req gemini.Request) (gemini.Request, error) {
	return req, nil
}
