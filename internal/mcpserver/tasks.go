package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/job"
)

// tasksExtension lets the client wait for a slow job, so that the model does not
// have to poll. A task is a job, and has the same id.
const tasksExtension = "io.modelcontextprotocol/tasks"

const taskPollEvery = time.Second

// taskRequest is the parameters of each tasks/ method.
type taskRequest struct {
	mcp.ParamsBase
	TaskID string `json:"taskId"`
}

// taskReply is the answer to tasks/cancel and tasks/update.
type taskReply struct {
	mcp.ResultBase
	ResultType string `json:"resultType"`
}

// taskState is the answer to tasks/get, and to a call that becomes a task.
type taskState struct {
	taskReply
	TaskID         string              `json:"taskId"`
	Status         string              `json:"status"`
	StatusMessage  string              `json:"statusMessage,omitempty"`
	CreatedAt      time.Time           `json:"createdAt"`
	LastUpdatedAt  time.Time           `json:"lastUpdatedAt"`
	TTLMS          int64               `json:"ttlMs"`
	PollIntervalMS int64               `json:"pollIntervalMs"`
	Result         *mcp.CallToolResult `json:"result,omitempty"`
}

func (s *server) serveTasks(server *mcp.Server) {
	server.AddReceivingMiddleware(s.handOverAsTasks)
	err := errors.Join(
		addTaskMethod(server, "tasks/get", s.task),
		addTaskMethod(server, "tasks/cancel", func(_ context.Context, id string) (*taskReply, error) {
			return &taskReply{ResultType: "complete"}, s.Jobs.Cancel(id)
		}),
		// A job never asks for input. The extension says to ignore input that was not asked for.
		addTaskMethod(server, "tasks/update", func(_ context.Context, id string) (*taskReply, error) {
			_, err := s.Jobs.Get(id)
			return &taskReply{ResultType: "complete"}, err
		}),
	)
	if err != nil {
		panic(err) // It fails only for a method that the SDK defines itself.
	}
}

func addTaskMethod[R mcp.Result](server *mcp.Server, method string, handle func(ctx context.Context, id string) (R, error)) error {
	return mcp.AddReceivingCustomMethod(server, method, func(ctx context.Context, session *mcp.ServerSession, params *taskRequest) (reply R, err error) {
		if params == nil || !declaresTasks(&mcp.ServerRequest[*taskRequest]{Session: session, Params: params}) {
			return reply, &jsonrpc.Error{
				Code: mcp.CodeMissingRequiredClientCapabilities, Message: "the request must declare the extension " + tasksExtension,
				Data: json.RawMessage(`{"requiredCapabilities":{"extensions":{"` + tasksExtension + `":{}}}}`),
			}
		}
		if reply, err = handle(ctx, params.TaskID); fault.Is(err, fault.Invalid) {
			err = &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
		}
		return reply, err
	})
}

func declaresTasks[P mcp.Params](request *mcp.ServerRequest[P]) bool {
	capabilities := request.ClientCapabilities()
	return isSessionless(request) && capabilities != nil && capabilities.Extensions[tasksExtension] != nil
}

// handOverAsTasks is middleware that answers with a task when a call leaves its job running.
func (s *server) handOverAsTasks(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if call, isCall := request.(*mcp.CallToolRequest); !isCall || !declaresTasks(call) {
			return next(ctx, method, request)
		}
		ctx, left := watchHandover(ctx)
		result, err := next(ctx, method, request)
		if left.jobID == "" {
			return result, err
		}
		task, err := s.task(ctx, left.jobID)
		if err != nil {
			return nil, err
		}
		// Only tasks/get may return the result, even if the job has just ended.
		task.ResultType, task.Status, task.Result = "task", "working", nil
		return task, nil
	}
}

// task returns a job as it stands. A job that failed is a completed task whose
// result is an error: the status "failed" is for errors of the protocol.
func (s *server) task(ctx context.Context, id string) (*taskState, error) {
	task := &taskState{
		taskReply: taskReply{ResultType: "complete"}, TaskID: id,
		TTLMS: job.Retention.Milliseconds(), PollIntervalMS: taskPollEvery.Milliseconds(),
	}
	ctx, stop := context.WithTimeout(ctx, 0) // Wait is used only to learn the current activity.
	defer stop()
	r, err := s.Jobs.Wait(ctx, id, func(activity string) { task.StatusMessage = activity })
	if err != nil {
		return nil, err
	}
	task.CreatedAt, task.LastUpdatedAt = r.Started, r.Finished
	if r.Finished.IsZero() {
		task.LastUpdatedAt = time.Now().UTC()
	}
	switch r.Status {
	case job.Running:
		task.Status = "working"
	case job.Cancelled:
		task.Status, task.StatusMessage = "cancelled", "gemini_job with this id as job_id shows what it had done."
	default:
		task.Status, task.StatusMessage = "completed", ""
		task.Result, err = s.render(r, 0)
	}
	return task, err
}
