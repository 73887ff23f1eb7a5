package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	endpointPath = "/mcp"
	// sessionlessRevision is the first protocol revision with no handshake or session.
	sessionlessRevision = "2026-07-28"
	// sessionTimeout ends the session of a client that left without saying so.
	sessionTimeout = 24 * time.Hour
	// minRemoteToken is the shortest token that may face a network.
	minRemoteToken = 16
)

// HTTPOptions configure an [Endpoint].
type HTTPOptions struct {
	Address string // host:port; port 0 picks a free one
	Token   string // the bearer token that every request must carry
	// CertFile and KeyFile turn TLS on. Without them, Address must be loopback.
	CertFile, KeyFile string
}

// Endpoint is an open port for Streamable HTTP.
type Endpoint struct {
	listener net.Listener
	guard    guard
}

// Listen checks the options and opens the port. [Endpoint.Serve] closes it.
func Listen(opts HTTPOptions) (*Endpoint, error) {
	address, err := net.ResolveTCPAddr("tcp", opts.Address)
	if err != nil {
		return nil, fmt.Errorf("cannot use --http: %w. Give a host and a port, such as 127.0.0.1:8765", err)
	}
	certificate, err := opts.certificate()
	switch {
	case err != nil:
		return nil, err
	case opts.Token == "":
		return nil, errors.New("HTTP needs a token")
	case address.IP.IsLoopback():
	case certificate == nil:
		return nil, fmt.Errorf("other machines can reach %s, so it needs TLS. Add --tls-cert and --tls-key, or use 127.0.0.1:%d", opts.Address, address.Port)
	case len(opts.Token) < minRemoteToken:
		return nil, fmt.Errorf("other machines can reach %s, so its token needs at least %d characters. Choose a longer one", opts.Address, minRemoteToken)
	}

	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w. Choose another address for --http, or stop what uses this one", err)
	}
	e := &Endpoint{listener: listener, guard: guard{token: opts.Token}}
	if certificate != nil {
		e.listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{*certificate}})
		e.guard.certificate = certificate.Leaf
	}
	return e, nil
}

// certificate returns nil if TLS is off.
func (o HTTPOptions) certificate() (*tls.Certificate, error) {
	if o.CertFile == "" && o.KeyFile == "" {
		return nil, nil
	}
	if o.CertFile == "" || o.KeyFile == "" {
		return nil, errors.New("TLS needs both --tls-cert and --tls-key")
	}
	certificate, err := tls.LoadX509KeyPair(o.CertFile, o.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("cannot load the certificate: %w. --tls-cert and --tls-key must be a matching pair of PEM files", err)
	}
	return &certificate, nil
}

// URL returns the address to give to a client.
func (e *Endpoint) URL() string {
	return e.guard.scheme() + "://" + e.listener.Addr().String() + endpointPath
}

// Serve serves any number of clients until ctx ends. It then calls stopWork,
// which should end the calls in progress, and returns without waiting long for them.
func (e *Endpoint) Serve(ctx context.Context, server *mcp.Server, stopWork func()) error {
	routes := http.NewServeMux()
	routes.Handle(endpointPath, everyRevision(server))
	routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "MCP is served at "+endpointPath, http.StatusNotFound)
	})
	// A call may take any time, so only what comes before the guard has a limit.
	web := &http.Server{Handler: e.guard.protect(routes), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(e.listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	stopWork()
	flushing, stop := context.WithTimeout(context.WithoutCancel(ctx), flushGrace)
	defer stop()
	if web.Shutdown(flushing) != nil { // An event stream never ends by itself.
		return web.Close()
	}
	return nil
}

// everyRevision needs two of the SDK's handlers. Only the stateless one speaks
// the sessionless revisions, where hanging up cancels a call. The older ones
// cancel with a second request, which only a session can match to the first.
func everyRevision(server *mcp.Server) http.Handler {
	handler := func(stateless bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
			Stateless: stateless, PropagateRequestCancellation: stateless,
			SessionTimeout: sessionTimeout, MaxRequestBodyBytes: MaxMessageBytes,
			DisableLocalhostProtection: true, // The guard checks Host, and knows the certificate's names too.
		})
	}
	sessionless, withSessions := handler(true), handler(false)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Protocol-Version") >= sessionlessRevision {
			sessionless.ServeHTTP(w, r)
		} else {
			withSessions.ServeHTTP(w, r)
		}
	})
}
