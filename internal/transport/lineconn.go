package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// lineConn is an MCP connection of one JSON message per line. Unlike the SDK's,
// it answers a malformed or oversized line with an error and carries on.
type lineConn struct {
	incoming   chan jsonrpc.Message
	inputEnded chan struct{}
	closed     chan struct{}
	close      sync.Once

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	pending map[jsonrpc.ID]*batch // the calls not yet answered
	writes  int                   // the answers on their way out
}

// batch gathers the answers to the calls of one line.
type batch struct {
	isArray    bool
	isSlow     bool // one of the calls may take any time
	unanswered int
	answers    [][]byte
}

func newLineConn(in io.Reader, out io.Writer) *lineConn {
	c := &lineConn{
		incoming: make(chan jsonrpc.Message), inputEnded: make(chan struct{}), closed: make(chan struct{}),
		out: out, pending: map[jsonrpc.ID]*batch{},
	}
	go c.readAll(in)
	return c
}

func (c *lineConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *lineConn) SessionID() string { return "" }

func (c *lineConn) Close() error {
	c.close.Do(func() { close(c.closed) })
	return nil
}

// Read does not report the end of input, at which the SDK would drop the
// answers that are still to come.
func (c *lineConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.incoming:
		return message, nil
	case <-c.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *lineConn) readAll(in io.Reader) {
	defer close(c.inputEnded)
	var session handshake
	for line := range readLines(in) {
		messages, isArray, refusal := line.decode()
		if refusal == nil {
			refusal = c.expect(messages, isArray)
		}
		if refusal != nil {
			_ = c.writeLine(refusal) // If the client is gone, so is its input.
			continue
		}
		for _, message := range messages {
			session.complete(message)
			select {
			case c.incoming <- message:
			case <-c.closed:
				return
			}
		}
	}
}

// expect notes the calls among messages, or refuses them all if one repeats the
// id of a call in progress.
func (c *lineConn) expect(messages []jsonrpc.Message, isArray bool) (refusal []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ids, isSlow := map[jsonrpc.ID]bool{}, false
	for _, message := range messages {
		if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
			if c.pending[request.ID] != nil || ids[request.ID] {
				return errorLine(nil, jsonrpc.CodeInvalidRequest, "a request with this id is in progress: give each its own")
			}
			ids[request.ID] = true
			isSlow = isSlow || request.Method == "tools/call" || request.Method == "subscriptions/listen"
		}
	}
	calls := &batch{isArray: isArray, isSlow: isSlow, unanswered: len(ids)}
	for id := range ids {
		c.pending[id] = calls
	}
	return nil
}

func (c *lineConn) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := encode(message)
	if err != nil {
		return err
	}
	c.mu.Lock()
	if response, ok := message.(*jsonrpc.Response); ok && c.pending[response.ID] != nil {
		line = c.pending[response.ID].answer(line)
		delete(c.pending, response.ID)
	}
	c.writes++
	c.mu.Unlock()

	if line != nil {
		err = c.writeLine(line)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writes--
	return err
}

// encode spares a result, which the SDK has just encoded, another scan.
func encode(message jsonrpc.Message) ([]byte, error) {
	response, ok := message.(*jsonrpc.Response)
	if !ok || response.Error != nil || len(response.Result) == 0 {
		return jsonrpc.EncodeMessage(message)
	}
	id, err := json.Marshal(response.ID.Raw())
	// With room for the line break.
	line := slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), id, []byte(`,"result":`), response.Result, []byte("}\n"))
	return line[:len(line)-1], err
}

// answer returns the line to send, or nil while other answers are missing.
func (b *batch) answer(line []byte) []byte {
	if !b.isArray {
		return line
	}
	b.answers = append(b.answers, line)
	if b.unanswered--; b.unanswered > 0 {
		return nil
	}
	return slices.Concat([]byte("["), bytes.Join(b.answers, []byte(",")), []byte("]"))
}

func (c *lineConn) writeLine(line []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := c.out.Write(append(line, '\n'))
	return err
}

// awaitAnswers returns when every call has been answered. It gives up on the
// calls that may take any time after slowLimit, and on the others after limit.
func (c *lineConn) awaitAnswers(slowLimit, limit time.Duration) {
	for began := time.Now(); time.Since(began) < limit; time.Sleep(time.Millisecond) {
		c.mu.Lock()
		isDue := c.writes > 0
		for _, calls := range c.pending {
			isDue = isDue || !calls.isSlow || time.Since(began) < slowLimit
		}
		c.mu.Unlock()
		if !isDue {
			return
		}
	}
}
