package e2e

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/mcpserver"
)

const tasksExtension = "io.modelcontextprotocol/tasks"

var withTasks = args{"extensions": args{tasksExtension: args{}}}

// mcpTask is a task as the extension's specification has it, or a tool's own result.
type mcpTask struct {
	ResultType, TaskID, Status, StatusMessage string
	CreatedAt, LastUpdatedAt                  time.Time
	TTLMs, PollIntervalMs                     int64
	StructuredContent                         mcpserver.Report
	Result                                    *struct {
		IsError           bool
		StructuredContent mcpserver.Report
	}
}

func (w *wire) task(capabilities args, method string, params args) (task mcpTask) {
	w.t.Helper()
	reply := w.request(capabilities, method, params)
	if reply.Error != nil {
		w.t.Fatalf("%s: %v", method, reply.Error)
	}
	must(w.t, json.Unmarshal(reply.Result, &task))
	return task
}

func (w *wire) promptAsTask(prompt string) mcpTask {
	w.t.Helper()
	return w.task(withTasks, "tools/call", args{"name": "gemini_prompt", "arguments": args{"prompt": prompt}})
}

func (w *wire) endOfTask(id string) (task mcpTask) {
	w.t.Helper()
	eventually(w.t, "the task to end", func() bool {
		task = w.task(withTasks, "tasks/get", args{"taskId": id})
		return task.Status != "working"
	})
	return task
}

func TestTasksCarrySlowJobs(t *testing.T) {
	b := newBed(t)
	release := make(chan struct{})
	b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
		switch r.Prompt() {
		case "slow":
			return fakeapi.Say(countingText(7_000)).Until(release)
		case "failing":
			return fakeapi.Fail(http.StatusBadRequest, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.").Until(release)
		}
		return fakeapi.Say("partial").Until(t.Context().Done())
	})
	w := b.wire("--wait", "50ms")
	contains(t, string(w.request(withTasks, "server/discover", args{}).Result), `"extensions":{"`+tasksExtension+`":{}}`)

	slow, failing, cancelled, abandoned := w.promptAsTask("slow"), w.promptAsTask("failing"), w.promptAsTask("endless"), w.promptAsTask("endless")
	equal(t, []string{slow.ResultType, slow.Status}, []string{"task", "working"})
	equal(t, slow.TTLMs > 0 && slow.PollIntervalMs > 0 && !slow.CreatedAt.IsZero() && !slow.LastUpdatedAt.Before(slow.CreatedAt), true)
	eventually(t, "the requests", func() bool { return len(b.API.Requests()) == 4 })
	polled := w.task(withTasks, "tasks/get", args{"taskId": slow.TaskID})
	equal(t, []string{polled.ResultType, polled.Status}, []string{"complete", "working"})
	equal(t, polled.StatusMessage != "" && polled.Result == nil, true)

	equal(t, w.task(withTasks, "tasks/update", args{"taskId": slow.TaskID, "inputResponses": args{"unasked": args{}}}).ResultType, "complete")
	equal(t, w.task(withTasks, "tasks/cancel", args{"taskId": cancelled.TaskID}).ResultType, "complete")
	equal(t, w.endOfTask(cancelled.TaskID).Status, "cancelled")

	close(release)
	failed := w.endOfTask(failing.TaskID)
	equal(t, failed.Status, "completed")
	equal(t, failed.Result.IsError, true)
	equal(t, failed.Result.StructuredContent.Error.Kind, fault.Auth)
	equal(t, w.endOfTask(slow.TaskID).Status, "completed")

	// A declaration holds for its own request only.
	plain := w.task(args{}, "tools/call", args{"name": "gemini_prompt", "arguments": args{"prompt": "endless"}})
	equal(t, plain.ResultType, "complete")
	equal(t, plain.StructuredContent.Status, job.Running)

	w.finish()
	w = b.wire()
	page := w.endOfTask(slow.TaskID).Result.StructuredContent
	rest := w.task(withTasks, "tools/call", args{"name": "gemini_job", "arguments": args{"job_id": page.JobID, "offset": page.NextOffset}})
	equal(t, page.Response+rest.StructuredContent.Response, countingText(7_000))
	equal(t, w.endOfTask(abandoned.TaskID).Result.StructuredContent.Status, job.Interrupted)
}

func TestTasksAreNotMadeOfQuickCalls(t *testing.T) {
	quick := newBed(t).wire().promptAsTask("quick")
	equal(t, quick.ResultType, "complete")
	equal(t, quick.StructuredContent.Response, "echo: quick")
}

func TestTasksRefuseUnknownIDsAndUndeclaredRequests(t *testing.T) {
	w := newBed(t).wire()
	for _, method := range []string{"tasks/get", "tasks/cancel", "tasks/update"} {
		for _, id := range []string{"", "20270101-000000000-abcdefgh", "../../config"} {
			equal(t, w.request(withTasks, method, args{"taskId": id}).errorCode(), jsonrpc.CodeInvalidParams)
		}
		undeclared := w.request(args{}, method, args{"taskId": "x"})
		equal(t, undeclared.errorCode(), mcp.CodeMissingRequiredClientCapabilities)
		contains(t, string(undeclared.Error.Data), "requiredCapabilities", tasksExtension)
		equal(t, w.exchange(`{"jsonrpc":"2.0","id":1,"method":"`+method+`"}`).errorCode(), mcp.CodeMissingRequiredClientCapabilities)
	}
}
