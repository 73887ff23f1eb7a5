package testbed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/proc"
)

// Args are a tool call's arguments.
type Args = map[string]any

// Client is an MCP client of one server. It is safe for concurrent use.
type Client struct {
	Session *mcp.ClientSession
	MCP     *mcp.Client
	Cmd     *exec.Cmd // nil if it came from [Connect]
	Stdin   io.Closer // nil unless it came from [Launch]
	URL     string    // empty unless it came from [LaunchHTTP]
	Stderr  proc.Tail

	revision string

	mu       sync.Mutex
	progress []string
	calls    int
	closed   sync.Once
	closeErr error
}

// Option prepares a Client before it connects.
type Option func(*Client)

// Revision makes a Client speak that protocol revision instead of the latest.
func Revision(revision string) Option { return func(c *Client) { c.revision = revision } }

// Launch starts a server and connects to it over stdio. The caller must close it.
func Launch(ctx context.Context, cmd *exec.Cmd, options ...Option) (*Client, error) {
	c := &Client{Cmd: cmd}
	cmd.Stderr, cmd.WaitDelay = &c.Stderr, time.Second
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	c.Stdin = stdin
	if err := c.connect(ctx, &mcp.IOTransport{Reader: stdout, Writer: stdin}, options); err != nil {
		return nil, fmt.Errorf("%w\n%s", errors.Join(err, c.Close()), &c.Stderr)
	}
	return c, nil
}

// Connect connects to a server that is already running. The caller must close it.
func Connect(ctx context.Context, transport mcp.Transport, options ...Option) (*Client, error) {
	c := &Client{}
	return c, c.connect(ctx, transport, options)
}

func (c *Client) connect(ctx context.Context, transport mcp.Transport, options []Option) (err error) {
	c.MCP = mcp.NewClient(&mcp.Implementation{Name: "testbed", Version: "1"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.progress = append(c.progress, r.Params.Message)
		},
	})
	for _, option := range options {
		option(c)
	}
	c.Session, err = c.MCP.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: c.revision})
	return err
}

// Close disconnects. A server that the Client launched is told to stop, and
// waited for. Closing twice is safe.
func (c *Client) Close() error {
	c.closed.Do(func() {
		if c.Cmd != nil {
			if c.Stdin != nil {
				_ = c.Stdin.Close()
			} else {
				_ = c.Cmd.Process.Signal(syscall.SIGTERM)
			}
			defer time.AfterFunc(5*time.Second, func() { _ = c.Cmd.Process.Kill() }).Stop()
			c.closeErr = c.Cmd.Wait()
		}
		if c.Session != nil {
			_ = c.Session.Close()
		}
	})
	return c.closeErr
}

// Progress returns the progress messages received so far.
func (c *Client) Progress() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.progress)
}

// Result is a tool's result, taken apart.
type Result struct {
	mcpserver.Report        // zero if the tool gave none
	Text             string // the text blocks
	Raw              *mcp.CallToolResult
}

// Call calls a tool. A failure of the tool is a Result, not an error.
func (c *Client) Call(ctx context.Context, tool string, args Args) (Result, error) {
	params := &mcp.CallToolParams{Name: tool, Arguments: args}
	c.mu.Lock()
	c.calls++
	params.SetProgressToken(c.calls)
	c.mu.Unlock()
	raw, err := c.Session.CallTool(ctx, params)
	if err != nil {
		return Result{}, err
	}
	result := Result{Raw: raw}
	var texts []string
	for _, content := range raw.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	result.Text = strings.Join(texts, "\n")
	_ = result.Decode(&result.Report) // Other tools have other structures.
	return result, nil
}

// Decode reads the structured content into a value.
func (r Result) Decode(into any) error {
	encoded, err := json.Marshal(r.Raw.StructuredContent)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}
