package coretools

import (
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/agent"
	"gemini-bridge/internal/imagegen"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/mcpserver"
)

// imageKind is the result of a job that makes pictures.
var imageKind = mcpserver.Kind[imagegen.Batch]{Key: "images", Render: renderImages}

func imageOutcome(batch imagegen.Batch) mcpserver.Outcome {
	var answer agent.Answer
	if batch.Tokens > 0 {
		answer.Models = map[string]int{batch.Model: batch.Tokens}
	}
	return imageKind.Outcome(answer, batch)
}

// renderImages returns an ordinary report until the job has ended with a picture.
// From then on the result has previews and no structured content. If it had both,
// Codex would drop the previews and Claude Code would drop the text.
func renderImages(report mcpserver.Report, batch imagegen.Batch, _ mcpserver.Page) (*mcp.CallToolResult, error) {
	if len(batch.Pictures) > 0 {
		report.Response = describeBatch(batch)
	} else if batch.Engine != "" && report.Status != job.Running {
		report.Note = fmt.Sprintf("engine %s, model %s", batch.Engine, batch.Model)
	}
	result := report.Result()
	if report.Status == job.Running || len(batch.Pictures) == 0 {
		return result, nil
	}
	result.StructuredContent = nil
	for _, picture := range batch.Pictures {
		result.Content = append(result.Content, &mcp.ImageContent{MIMEType: "image/jpeg", Data: picture.Preview})
	}
	return result, nil
}

func describeBatch(batch imagegen.Batch) string {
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
