package transport

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// MaxMessageBytes bounds one message from a client.
const MaxMessageBytes = 16 << 20

// line is one line of input. Of an oversized one, only the two ends are kept.
type line struct {
	text      []byte
	oversized bool
}

// readLines yields the lines of in that are not blank.
func readLines(in io.Reader) iter.Seq[line] {
	const keptEnd = 256
	reader := bufio.NewReaderSize(in, 64<<10)
	return func(yield func(line) bool) {
		for current := (line{}); ; {
			piece, err := reader.ReadSlice('\n')
			current.text = append(current.text, piece...)
			if current.oversized = current.oversized || len(current.text) > MaxMessageBytes+len("\r\n"); current.oversized {
				current.text = slices.Concat(current.text[:keptEnd], current.text[len(current.text)-keptEnd:])
			}
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			current.text = bytes.TrimSpace(bytes.TrimPrefix(current.text, []byte("\uFEFF")))
			if len(current.text) > 0 && !yield(current) || err != nil {
				return
			}
			current = line{}
		}
	}
}

// decode returns the line's messages, or else the error to send back.
func (l line) decode() (messages []jsonrpc.Message, isArray bool, refusal []byte) {
	if l.oversized {
		return nil, false, errorLine(l.id(), jsonrpc.CodeInvalidRequest,
			fmt.Sprintf("the message is over the limit of %d MiB: pass files by name, in attachments", MaxMessageBytes>>20))
	}
	if !json.Valid(l.text) { // It also bounds the depth, for the faster parsers that follow.
		return nil, false, errorLine(nil, jsonrpc.CodeParseError, "the line is not JSON: send one JSON-RPC message per line")
	}
	items := []json.RawMessage{l.text}
	if isArray = l.text[0] == '['; isArray && (json.Unmarshal(l.text, &items) != nil || len(items) == 0) {
		return nil, false, errorLine(nil, jsonrpc.CodeInvalidRequest, "the batch is empty")
	}
	for _, item := range items {
		message, err := jsonrpc.DecodeMessage(item)
		if err != nil {
			return nil, false, errorLine(l.id(), jsonrpc.CodeInvalidRequest, fmt.Sprintf("the line is not a JSON-RPC 2.0 message: %.200v", err))
		}
		messages = append(messages, message)
	}
	return messages, isArray, nil
}

// id finds a request's id without parsing it, so that the client need not wait
// for a time-out. Clients put it before the parameters, or last.
func (l line) id() json.RawMessage {
	const field = `"id"\s*:\s*(0|-?[1-9]\d*|"[\w.:-]*")\s*`
	for _, pattern := range []string{`^\{[^{\[]*?` + field + `[,}]`, `,\s*` + field + `\}$`} {
		if match := regexp.MustCompile(pattern).FindSubmatch(l.text); match != nil {
			return match[1]
		}
	}
	return nil
}

func errorLine(id json.RawMessage, code int64, message string) []byte {
	encoded, _ := json.Marshal(struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Error   jsonrpc.Error   `json:"error"`
	}{"2.0", id, jsonrpc.Error{Code: code, Message: message}})
	return encoded
}
