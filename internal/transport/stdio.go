// Package transport carries an MCP server over stdio or HTTP.
package transport

import (
	"context"
	"io"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Clients kill the bridge 500 ms after they close its input. These two waits and
// stopping the work must fit in that.
const (
	// answerGrace lets a request that was piped in, as by echo, be answered.
	answerGrace = 100 * time.Millisecond
	// flushGrace lets the calls that were interrupted say so.
	flushGrace = 50 * time.Millisecond
)

// listGrace is for requests that start no work, such as tools/list. They get their
// answer on a busy machine too, and a client that is quitting has none open.
const listGrace = 5 * time.Second

// Stdio serves one client until in or ctx ends. It then calls stopWork, which
// should end the calls in progress, and returns without waiting long for them.
func Stdio(ctx context.Context, server *mcp.Server, in io.Reader, out io.Writer, stopWork func()) error {
	conn := newLineConn(in, out)
	if _, err := server.Connect(context.WithoutCancel(ctx), conn, nil); err != nil {
		return err
	}
	limit := flushGrace
	select {
	case <-ctx.Done():
	case <-conn.closed:
	case <-conn.inputEnded:
		conn.awaitAnswers(answerGrace, answerGrace)
		limit = listGrace
	}
	stopWork()
	conn.awaitAnswers(flushGrace, limit)
	return conn.Close()
}
