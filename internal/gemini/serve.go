package gemini

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/coder/acp-go-sdk"
	"github.com/segmentio/encoding/json"

	"gemini-bridge/internal/proc"
)

// serve answers the CLI's requests. Outside a turn, the answer is always no.
func (w *worker) serve(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	var request struct {
		SessionID string   `json:"sessionId"`
		ToolCall  toolCall `json:"toolCall"`
		Path      string   `json:"path"`
		Content   string   `json:"content"`
	}
	err := json.Unmarshal(params, &request)
	t, inTurn := w.listenerOf(request.SessionID).(*turn)
	if err != nil || !inTurn {
		return nil, acp.NewInvalidParams("no turn is in progress")
	}
	switch method {
	case acp.ClientMethodSessionRequestPermission:
		option := acp.PermissionOptionId(t.permit(request.ToolCall))
		return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(option)}, nil
	case acp.ClientMethodFsReadTextFile:
		content, err := t.gate.readForEdit(request.Path)
		w.allowTimeFor(content)
		if errors.Is(err, fs.ErrNotExist) {
			return acp.ReadTextFileResponse{}, w.missingFile()
		}
		return acp.ReadTextFileResponse{Content: content}, toRequestError(err)
	case acp.ClientMethodFsWriteTextFile:
		w.allowTimeFor(request.Content)
		return acp.WriteTextFileResponse{}, toRequestError(t.write(request.Path, request.Content))
	}
	return nil, acp.NewMethodNotFound(method)
}

func toRequestError(err error) *acp.RequestError {
	const internalError = -32603
	if err == nil {
		return nil
	}
	return &acp.RequestError{Code: internalError, Message: err.Error()}
}

// missingFile is the answer to a read of a file that is yet to be made.
//
// CLI 0.72 cannot read the message of an error object, so it takes the file for
// unreadable and will not create it. It does understand a bare string, which
// [bareNotFound] sends. How a later version reads either is unknown, so that is
// told of an empty file, which write_file is sure to cope with.
func (w *worker) missingFile() *acp.RequestError {
	if proc.CompareVersions(w.version, "0.73") >= 0 {
		return nil
	}
	return &acp.RequestError{Code: -32002, Message: "Resource not found"}
}

// bareNotFound passes messages on, one for each Write. See [worker.missingFile].
type bareNotFound struct{ io.Writer }

func (b bareNotFound) Write(message []byte) (int, error) {
	line := message
	if head, found := bytes.CutSuffix(message, []byte(`"error":{"code":-32002,"message":"Resource not found"}}`+"\n")); found {
		line = append(bytes.Clone(head), `"error":"Resource not found"}`+"\n"...)
	}
	_, err := b.Writer.Write(line)
	return len(message), err
}
