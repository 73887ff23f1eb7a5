package geminicli

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/engine/geminicli/acp"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/toolbox"
	"gemini-bridge/internal/workspace"
)

const (
	// serverName is the toolbox's name as an MCP server. The policy file has it too.
	serverName = "bridge"
	// toolPrefix is what the CLI puts before the name of each of its tools.
	toolPrefix = "mcp_" + serverName + "_"
)

// toolServer offers each turn's toolbox to the CLI, over MCP on loopback. A token
// works only while its conversation has a turn. The zero value is ready, and
// starts to listen on first use.
type toolServer struct {
	mu     sync.Mutex
	server *http.Server
	url    string
	turns  map[string]*mcp.Server // by token
}

// toolHost is the turn behind a token.
type toolHost interface {
	// toolsListed says that the CLI has taken the tools.
	toolsListed()
	callTool(toolbox.Call) toolbox.Result
}

// offer lets the holder of token use the tools, until withdraw is called.
func (s *toolServer) offer(token string, tools []toolbox.Declaration, host toolHost) (address acp.Server, withdraw func(), err error) {
	server := newMCPServer(tools, host)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.server == nil {
		if err := s.listen(); err != nil {
			return address, nil, fault.New(fault.Unavailable, "cannot listen on loopback, where Gemini CLI reaches the bridge's tools: %w", err)
		}
	}
	s.turns[token] = server
	return acp.Server{Type: "http", Name: serverName, URL: s.url, Headers: []acp.Header{{Name: "Authorization", Value: "Bearer " + token}}}, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.turns, token)
	}, nil
}

func (s *toolServer) listen() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	// With no sessions, nothing outlives a request, so a token is checked on every one.
	protocol := mcp.NewStreamableHTTPHandler(s.serverFor, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, MaxRequestBodyBytes: 2 * workspace.MaxTextSize})
	s.url, s.turns = "http://"+listener.Addr().String()+"/mcp", map[string]*mcp.Server{}
	s.server = &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method != http.MethodPost:
			http.Error(w, "only POST is served", http.StatusMethodNotAllowed)
		case s.serverFor(r) == nil:
			// 401 would send the CLI to look for an OAuth server.
			http.Error(w, "this token has no turn in progress", http.StatusForbidden)
		default:
			protocol.ServeHTTP(w, r)
		}
	})}
	go func(server *http.Server) { _ = server.Serve(listener) }(s.server) // It ends only with close.
	return nil
}

func (s *toolServer) serverFor(r *http.Request) *mcp.Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turns[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
}

func (s *toolServer) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.server != nil {
		_ = s.server.Close()
	}
}

func newMCPServer(tools []toolbox.Declaration, host toolHost) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: serverName, Version: "1"}, &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
	for _, tool := range tools {
		described := &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: tool.ReadOnly}}
		server.AddTool(described, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return resultForCLI(host.callTool(toolbox.Call{Name: tool.Name, Arguments: withoutCLIArguments(request.Params.Arguments)})), nil
		})
	}
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == "tools/list" {
				host.toolsListed()
			}
			return next(ctx, method, request)
		}
	})
	return server
}

// withoutCLIArguments drops an argument that the CLI adds to every tool, and then passes on.
func withoutCLIArguments(arguments json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(arguments, &fields) != nil {
		return arguments
	}
	delete(fields, "wait_for_previous")
	rest, _ := json.Marshal(fields) // They came as JSON.
	return rest
}

// resultForCLI sets no isError, for which the CLI would repeat the call's whole
// arguments to the model, and quote the reason twice over as JSON.
func resultForCLI(result toolbox.Result) *mcp.CallToolResult {
	if result.Failed {
		result.Text = "Error: " + result.Text
	}
	content := []mcp.Content{&mcp.TextContent{Text: result.Text}}
	if result.Instructions != "" {
		content = append(content, &mcp.TextContent{Text: result.Instructions})
	}
	for _, media := range result.Media {
		content = append(content, &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "attachment:", MIMEType: media.MIMEType, Blob: media.Data}})
	}
	return &mcp.CallToolResult{Content: content}
}
