package tools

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

// tasksExtension lets the client wait for a slow job, where otherwise the model
// polls with gemini_job. A task is a job, under the same id.
const tasksExtension = "io.modelcontextprotocol/tasks"

const taskPollEvery = time.Second

// taskRequest is the parameters of each tasks/ method.
type taskRequest struct {
	mcp.ParamsBase
	TaskID string `json:"taskId"`
}

// taskReply is an acknowledgement, and the start of a [taskState].
type taskReply struct {
	mcp.ResultBase
	ResultType string `json:"resultType"`
}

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

func (s *Services) serveTasks(server *mcp.Server) {
	server.AddReceivingMiddleware(s.handOverAsTasks)
	err := errors.Join(
		addTaskMethod(server, "tasks/get", s.task),
		addTaskMethod(server, "tasks/cancel", func(_ context.Context, id string) (*taskReply, error) {
			return &taskReply{ResultType: "complete"}, s.Jobs.Cancel(id)
		}),
		// A job never asks for input, and answers to nothing are to be ignored.
		addTaskMethod(server, "tasks/update", func(_ context.Context, id string) (*taskReply, error) {
			_, err := s.Jobs.Get(id)
			return &taskReply{ResultType: "complete"}, err
		}),
	)
	if err != nil {
		panic(err) // The names are not the SDK's own.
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

// handOverAsTasks answers with a task where a call leaves its job running.
func (s *Services) handOverAsTasks(next mcp.MethodHandler) mcp.MethodHandler {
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
		// Even if the job has just ended, its result is for tasks/get to give.
		task.ResultType, task.Status, task.Result = "task", "working", nil
		return task, nil
	}
}

// task returns a job as it stands. A job that failed is a completed task whose
// result is an error: the status "failed" is for errors of the protocol.
func (s *Services) task(ctx context.Context, id string) (*taskState, error) {
	task := &taskState{
		taskReply: taskReply{ResultType: "complete"}, TaskID: id,
		TTLMS: job.Retention.Milliseconds(), PollIntervalMS: taskPollEvery.Milliseconds(),
	}
	ctx, stop := context.WithTimeout(ctx, notAtAll)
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
		task.Result, err = jobResult(r, 0)
	}
	return task, err
}
