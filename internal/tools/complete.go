package tools

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/job"
)

// Complete waits for the job behind a result and returns its report whole, for
// a reader with no limit of time or size. Any other result comes back as it is.
func (s *Services) Complete(ctx context.Context, result *mcp.CallToolResult) (*mcp.CallToolResult, error) {
	var report Report
	structure, _ := json.Marshal(result.StructuredContent)
	_ = json.Unmarshal(structure, &report) // Another tool's structure has no job id.
	if report.JobID == "" || report.Status != job.Running && report.NextOffset == 0 {
		return result, nil
	}
	r, err := s.Jobs.Wait(ctx, report.JobID, func(string) {})
	if err != nil {
		return nil, err
	}
	if r.Result.Images != nil {
		return imageResult(r), nil
	}
	return reportOf(r).result(), nil
}
