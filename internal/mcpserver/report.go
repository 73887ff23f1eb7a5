package mcpserver

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/agent"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/job"
)

// Report is how a job, or any failure, is shown to the client.
type Report struct {
	Status job.Status `json:"status"`
	agent.Answer
	JobID      string       `json:"job_id,omitempty"`
	NextOffset int          `json:"next_offset,omitempty"`
	Error      *fault.Error `json:"error,omitempty"`
}

// failureResult reports an error to the model.
func failureResult(err error) *mcp.CallToolResult {
	return Report{Status: job.Failed, Error: shortFailure(err)}.Result()
}

// shortFailure returns err with a message that is short enough for a result.
func shortFailure(err error) *fault.Error {
	failure := fault.From(err)
	failure.Message = Clip(failure.Message, maxListBytes)
	return failure
}

// failedOutsideJob reports whether result is a [failureResult] for the error target.
func failedOutsideJob(result mcp.Result, target error) bool {
	called, _ := result.(*mcp.CallToolResult)
	if called == nil {
		return false
	}
	report, _ := called.StructuredContent.(Report)
	return report.JobID == "" && report.Error != nil && errors.Is(report.Error, target)
}

// reportOf returns the whole report of a job.
func reportOf(r Record) Report {
	report := Report{Status: r.Status, Answer: r.Result.Answer, JobID: r.ID, Error: r.Error}
	if r.Status == job.Running {
		report.Note = fmt.Sprintf("Still running. Call gemini_job with job_id %q to wait for the rest; do not repeat the request.", r.ID)
	}
	return report
}

// Result returns the report both as text and as structured content.
func (r Report) Result() *mcp.CallToolResult {
	result := TextResult(r.Text())
	result.StructuredContent, result.IsError = r, r.Error != nil
	return result
}

// Text returns the report in words, for clients that do not show the model structured content.
func (r Report) Text() string {
	var sections, facts []string
	if r.Error != nil {
		sections = append(sections, fmt.Sprintf("Error (%s): %s", r.Error.Kind, r.Error.Message))
	}
	if r.Response != "" && r.Status != job.Done {
		sections = append(sections, "The answer so far:")
	}
	sections = append(sections, r.Response)
	if r.Proposed != "" {
		sections = append(sections, "proposed:\n"+r.Proposed)
	}
	if r.Diff != "" {
		sections = append(sections, "diff:\n"+r.Diff)
	}

	if r.Verify != nil && r.Verify.ExitCode != 0 && r.Verify.Output != "" {
		sections = append(sections, "The end of what verify printed:\n"+strings.TrimSpace(r.Verify.Output))
	}
	add := func(label string, values ...string) {
		if values = slices.DeleteFunc(slices.Clone(values), func(v string) bool { return v == "" }); len(values) == 1 {
			facts = append(facts, label+": "+values[0])
		} else if len(values) > 1 {
			facts = append(facts, label+":\n- "+strings.Join(values, "\n- "))
		}
	}
	var sources []string
	for _, source := range r.Sources {
		sources = append(sources, source.Title+" ("+source.URL+")")
	}
	if r.Status != job.Done && r.JobID != "" {
		add("status", string(r.Status))
	}
	add("sources", sources...)
	written, held := r.changes()
	add("changed", written...)
	add("not written", held...)
	add("conflicts", r.Conflicts...)
	if v := r.Verify; v != nil {
		add("verify", fmt.Sprintf("%s exited with code %d on attempt %d", v.Command, v.ExitCode, v.Attempts))
	}
	add("denied", r.Denied...)
	add("skipped", r.Skipped...)
	add("masked", r.Masked...)
	add("session_id", r.SessionID)
	add("job_id", r.JobID)
	add("engine", string(r.Engine))
	add("tokens", counts(r.Models))
	add("usage", r.Usage.String())
	add("tools", counts(r.Tools))
	add("note", r.Note)
	if r.NextOffset > 0 {
		add("next_offset", fmt.Sprintf("%d (there is more: call gemini_job with this job_id and offset)", r.NextOffset))
	}
	sections = append(sections, strings.Join(facts, "\n"))
	return strings.Join(slices.DeleteFunc(sections, func(s string) bool { return s == "" }), "\n\n")
}

// changes describes each file that was written, and each that is only proposed.
func (r Report) changes() (written, held []string) {
	if len(r.Stat) == 0 {
		return r.Changed, nil // A job has no stat until it ends.
	}
	for _, stat := range r.Stat {
		if stat.Proposed {
			held = append(held, stat.String())
		} else {
			written = append(written, stat.String())
		}
	}
	return written, held
}

func counts(byName map[string]int) string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		entries = append(entries, fmt.Sprintf("%s %d", name, byName[name]))
	}
	return strings.Join(entries, ", ")
}
