package tools

import (
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/imagegen"
	"gemini-bridge/internal/job"
)

// imageResult is an ordinary report until the job has ended with a picture.
// Then it has previews and no structured content, beside which Codex drops
// images and Claude Code drops text.
func imageResult(r record) *mcp.CallToolResult {
	batch, report := r.Result.Images, reportOf(r)
	if len(batch.Pictures) > 0 {
		report.Response = describeBatch(batch)
	} else if batch.Engine != "" && r.Status != job.Running {
		report.Note = fmt.Sprintf("engine %s, model %s", batch.Engine, batch.Model)
	}
	result := report.result()
	if r.Status == job.Running || len(batch.Pictures) == 0 {
		return result
	}
	result.StructuredContent = nil
	for _, picture := range batch.Pictures {
		result.Content = append(result.Content, &mcp.ImageContent{MIMEType: "image/jpeg", Data: picture.Preview})
	}
	return result
}

func describeBatch(batch *imagegen.Batch) string {
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if batch.Requested > 1 {
		add("Made %d of %d pictures.", len(batch.Pictures), batch.Requested)
	}
	for _, picture := range batch.Pictures {
		add("Saved %s (%dx%d, %d bytes)", picture.Path, picture.Width, picture.Height, picture.Bytes)
		if picture.Words != "" {
			add("  The model said: %q", picture.Words)
		}
	}
	for _, failure := range batch.Failures {
		add("Failed %s (%s): %s", failure.Path, failure.Error.Kind, failure.Error.Message)
	}
	add("engine: %s\nmodel: %s", batch.Engine, batch.Model)
	return strings.Join(lines, "\n")
}
