package testbed

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Token is the bearer token of a bridge from [LaunchHTTP].
const Token = "stand-in-token-0123456789"

// LaunchHTTP is [Launch] for the bridge over HTTP. It adds a free loopback port
// and [Token] to cmd. Further clients pass [HTTPTransport] to [Connect].
func LaunchHTTP(ctx context.Context, cmd *exec.Cmd, options ...Option) (*Client, error) {
	cmd.Args = append(cmd.Args, "--http", "127.0.0.1:0")
	cmd.Env = append(cmd.Env, "GEMINI_BRIDGE_TOKEN="+Token)
	c, err := StartHTTP(cmd)
	if err != nil {
		return nil, err
	}
	if err := c.connect(ctx, HTTPTransport(c.URL), options); err != nil {
		return nil, fmt.Errorf("%w\n%s", errors.Join(err, c.Close()), &c.Stderr)
	}
	return c, nil
}

// StartHTTP starts a bridge that has --http, and waits until it listens. The
// Client has a URL but no Session. The caller must close it.
func StartHTTP(cmd *exec.Cmd) (*Client, error) {
	c := &Client{Cmd: cmd}
	cmd.Stderr, cmd.WaitDelay = &c.Stderr, time.Second
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	announcement := regexp.MustCompile(`Serving MCP at (\S+)\n`)
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if match := announcement.FindStringSubmatch(c.Stderr.String()); match != nil {
			c.URL = match[1]
			return c, nil
		}
	}
	return nil, errors.Join(c.Close(), fmt.Errorf("the bridge did not start to listen:\n%s", &c.Stderr))
}

// HTTPTransport leads to a bridge from [LaunchHTTP].
func HTTPTransport(url string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: WithToken{}}, MaxRetries: -1}
}

// WithToken is an [http.RoundTripper] that sends [Token].
type WithToken struct{}

// RoundTrip sends a copy of the request.
func (WithToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+Token)
	return http.DefaultTransport.RoundTrip(r)
}
