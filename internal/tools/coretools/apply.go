package coretools

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/agent"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/workspace"
)

type applyArguments struct {
	JobID string `json:"job_id" jsonschema:"Of a gemini_task, from the last 30 days."`
	Undo  bool   `json:"undo,omitempty" jsonschema:"Take its changes back."`
}

func applyTool(service *agent.Service) mcpserver.Tool {
	return mcpserver.Define(mcpserver.Spec{
		Name: "gemini_apply", Title: "Apply or undo a task", Needs: workspace.Edit, Destructive: true, Idempotent: true,
		Description: "Write a task's proposed changes, or undo a task. It merges with later edits; on a conflict it changes nothing. What was undone can be applied again.",
		Advice:      []mcpserver.Advice{{Text: "To see changes before they are made, pass apply: false, then call gemini_apply. That also undoes a task."}},
	}, func(ctx context.Context, c *mcpserver.Call, args applyArguments) (*mcp.CallToolResult, error) {
		c.Audit.Access = string(workspace.Edit)
		answer, dir, err := service.Apply(ctx, args.JobID, args.Undo)
		if dir == "" {
			return nil, err
		}
		c.Audit.JobID, c.Audit.Folder = args.JobID, dir
		report := mcpserver.Report{Status: job.Done, Answer: answer, JobID: args.JobID, Error: c.NoteFailure(err)}
		if err != nil {
			report.Status = job.Failed
		}
		// The caller has had the patch, so only what is left for it to write comes again.
		report.Diff = ""
		if report, err = report.Page(mcpserver.Page{}); report.NextOffset > 0 {
			report.Proposed, report.NextOffset, report.Note = "", 0, answer.Note
			report.AddNote("That patch is long, so it is left out here. gemini_job has the task's own.")
		}
		return report.Result(), err
	})
}
