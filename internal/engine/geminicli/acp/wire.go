package acp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

// maxLine bounds one message from the CLI, such as a replayed attachment.
const maxLine = 128 << 20

// ErrNotSignedIn is why a worker is lost whose user has chosen a Google login, but has none.
var ErrNotSignedIn = errors.New("not signed in")

// Listener follows one session.
type Listener interface {
	// Updated gets the session's updates, in order. It must not wait for anything,
	// since all the worker's sessions wait for it.
	Updated(Update)
	// Permits answers the CLI's question whether a tool may run. It may take its time.
	Permits(ToolCall) bool
	// Logged gets each line that the worker writes to stderr, whichever session caused it.
	Logged(line string)
}

// Update is the part of a session/update that the bridge uses.
type Update struct {
	Kind string `json:"sessionUpdate"`
	ToolCall
	Used int `json:"used"` // the tokens of a request and its answer
	Meta struct {
		Retry bool `json:"retry"` // the stream broke, and the model starts again
	} `json:"_meta"`
}

// ToolCall is a call as the CLI announces it.
type ToolCall struct {
	ID        string          `json:"toolCallId"`
	Title     string          `json:"title"`
	Status    string          `json:"status"`
	ToolKind  string          `json:"kind"`
	Content   json.RawMessage `json:"content"`
	Locations []struct {
		Path string `json:"path"`
	} `json:"locations"`
	// OnceOnly is whether the CLI, asking about the call, offers no way to allow it always.
	OnceOnly bool `json:"-"`
}

// Tool returns the tool's name, which the CLI puts in front of the call's id.
func (c ToolCall) Tool() string {
	name, _, _ := strings.Cut(c.ID, "__")
	return name
}

// Path returns the file that the call is about, or "".
func (c ToolCall) Path() string {
	if len(c.Locations) == 0 {
		return ""
	}
	return c.Locations[0].Path
}

// Text returns a chunk's text, or the message of a tool call that failed.
func (c ToolCall) Text() string {
	var chunk Block
	var results []struct {
		Content Block `json:"content"`
	}
	if json.Unmarshal(c.Content, &chunk) != nil && json.Unmarshal(c.Content, &results) == nil && len(results) > 0 {
		return results[0].Content.Text
	}
	return chunk.Text
}

// Edit returns a file's text before and after a call that writes it. Both are "" for any other call.
func (c ToolCall) Edit() (before, after string) {
	var diffs []struct {
		Before string `json:"oldText"`
		After  string `json:"newText"`
	}
	if json.Unmarshal(c.Content, &diffs) != nil || len(diffs) == 0 {
		return "", ""
	}
	return diffs[0].Before, diffs[0].After
}

// Block is a piece of a prompt: text, or an image or PDF. The ACP library's own
// type is encoded and decoded several times on its way out.
type Block struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	MIMEType string `json:"mimeType,omitempty"`
	Data     []byte `json:"data,omitempty"`
}

type promptRequest struct {
	SessionID string  `json:"sessionId"`
	Prompt    []Block `json:"prompt"`
}

type promptReply struct {
	StopReason sdk.StopReason `json:"stopReason"`
}

// Listen routes a session's updates and questions to l until stop is called.
func (w *Worker) Listen(sessionID string, l Listener) (stop func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.listeners[sessionID] = l
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.listeners[sessionID] == l {
			delete(w.listeners, sessionID)
		}
	}
}

func (w *Worker) listenerOf(sessionID string) Listener {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.listeners[sessionID]
}

// serve answers the CLI's questions. With no listener, the answer is no. It is never
// one of the "always" options, so the next call asks again.
func (w *Worker) serve(_ context.Context, method string, params json.RawMessage) (any, *RequestError) {
	var question struct {
		SessionID string                 `json:"sessionId"`
		ToolCall  ToolCall               `json:"toolCall"`
		Options   []sdk.PermissionOption `json:"options"`
	}
	if method != sdk.ClientMethodSessionRequestPermission || json.Unmarshal(params, &question) != nil {
		return nil, sdk.NewMethodNotFound(method)
	}
	question.ToolCall.OnceOnly = !slices.ContainsFunc(question.Options, func(o sdk.PermissionOption) bool { return o.Kind == sdk.PermissionOptionKindAllowAlways })
	option := sdk.PermissionOptionId("cancel")
	if l := w.listenerOf(question.SessionID); l != nil && l.Permits(question.ToolCall) {
		option = "proceed_once"
	}
	return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(option)}, nil
}

// divertUpdates delivers session updates itself, and returns a reader of the
// other messages. The ACP library would queue updates, and hang up when a long
// replay or a fast stream gets 1,024 ahead, or when one passes 10 MB.
func (w *Worker) divertUpdates(stdout io.Reader) io.Reader {
	rest, forward := io.Pipe()
	context.AfterFunc(w.life, func() { _ = rest.Close() })
	go func() {
		lines := bufio.NewScanner(stdout)
		lines.Buffer(nil, maxLine)
		for lines.Scan() {
			if line := lines.Bytes(); !w.divert(line) {
				_, _ = forward.Write(line)
				_, _ = io.WriteString(forward, "\n")
			}
		}
		_ = forward.CloseWithError(lines.Err())
	}()
	return rest
}

// divert handles a line and returns true, unless it is a request or a reply.
func (w *Worker) divert(line []byte) bool {
	var message struct {
		Method string `json:"method"`
		Params struct {
			SessionID string `json:"sessionId"`
			Update    Update `json:"update"`
		} `json:"params"`
	}
	if !bytes.HasPrefix(line, []byte("{")) {
		// With a Google login chosen but absent, the CLI prints this and waits for ever.
		if bytes.Contains(line, []byte("to authorize the application")) {
			w.lose(ErrNotSignedIn)
		}
		return true
	}
	if json.Unmarshal(line, &message) != nil || message.Method != sdk.ClientMethodSessionUpdate {
		return false
	}
	if l := w.listenerOf(message.Params.SessionID); l != nil {
		l.Updated(message.Params.Update)
	}
	return true
}
