package gemini

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/coder/acp-go-sdk"
	"github.com/segmentio/encoding/json"
)

// maxLine bounds one message from the CLI, such as a replayed attachment.
const maxLine = 128 << 20

// listener receives a session's updates, in order, on the reading goroutine.
type listener interface{ update(update) }

// update is the part of a session/update that the bridge uses.
type update struct {
	Kind    string          `json:"sessionUpdate"`
	Content json.RawMessage `json:"content"`
	toolCall
	Meta struct {
		Retry bool `json:"retry"` // the stream broke, and the model starts again
	} `json:"_meta"`
}

// text returns a chunk's text, or the message of a tool call that failed.
func (u update) text() string {
	var chunk block
	var results []struct {
		Content block `json:"content"`
	}
	if json.Unmarshal(u.Content, &chunk) != nil && json.Unmarshal(u.Content, &results) == nil && len(results) > 0 {
		return results[0].Content.Text
	}
	return chunk.Text
}

type toolCall struct {
	ID        string `json:"toolCallId"`
	Title     string `json:"title"`
	Status    string `json:"status"`
	Locations []struct {
		Path string `json:"path"`
	} `json:"locations"`
}

// block is a piece of a prompt: text, or an image or PDF. The ACP library's own
// type is encoded and decoded several times on its way out.
type block struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	MIMEType string `json:"mimeType,omitempty"`
	Data     []byte `json:"data,omitempty"`
}

type promptRequest struct {
	SessionID string  `json:"sessionId"`
	Prompt    []block `json:"prompt"`
}

type promptReply struct {
	StopReason acp.StopReason `json:"stopReason"`
	Meta       struct {
		Quota struct {
			ModelUsage []struct {
				Model  string `json:"model"`
				Tokens struct {
					Input  int `json:"input_tokens"`
					Output int `json:"output_tokens"`
				} `json:"token_count"`
			} `json:"model_usage"`
		} `json:"quota"`
	} `json:"_meta"`
}

// tokensByModel mends CLI 0.72, which names the model for a turn's first request
// only, and books the later ones under the alias that was asked for.
func (r promptReply) tokensByModel() map[string]int {
	tokens := map[string]int{}
	model := ""
	for _, usage := range r.Meta.Quota.ModelUsage {
		if model == "" || !slices.Contains([]string{"auto", "pro", "flash", "flash-lite"}, usage.Model) {
			model = usage.Model
		}
		tokens[model] += usage.Tokens.Input + usage.Tokens.Output
	}
	return tokens
}

// listen routes a session's updates and requests to l until stop is called.
func (w *worker) listen(sessionID string, l listener) (stop func()) {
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

func (w *worker) listenerOf(sessionID string) listener {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.listeners[sessionID]
}

// divertUpdates delivers session updates itself, and returns a reader of the
// other messages. The ACP library would queue updates, and hang up when a long
// replay or a fast stream gets 1,024 ahead, or when one passes 10 MB.
func (w *worker) divertUpdates(stdout io.Reader) io.Reader {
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
func (w *worker) divert(line []byte) bool {
	var message struct {
		Method string `json:"method"`
		Params struct {
			SessionID string `json:"sessionId"`
			Update    update `json:"update"`
		} `json:"params"`
	}
	if !bytes.HasPrefix(line, []byte("{")) {
		// With a Google login chosen but absent, the CLI prints this and waits for ever.
		if bytes.Contains(line, []byte("to authorize the application")) {
			w.lose(errNotSignedIn)
		}
		return true
	}
	if json.Unmarshal(line, &message) != nil || message.Method != acp.ClientMethodSessionUpdate {
		return false
	}
	if l := w.listenerOf(message.Params.SessionID); l != nil {
		l.update(message.Params.Update)
	}
	return true
}

// isLocal reports whether the ACP library made the error, not the CLI: the pipe
// broke, or a reply made no sense. The CLI puts its reasons under "details".
func isLocal(err *acp.RequestError) bool {
	return bytes.HasPrefix(err.Data, []byte(`{"error":`))
}
