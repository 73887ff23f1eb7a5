// Package fakeapi is a stand-in for the Gemini API, on loopback. Tests, the
// benchmark and `make run` use it; the shipped binary does not contain it.
package fakeapi

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// Handler decides the reply to a request for content.
type Handler func(*Request) Reply

// Server is a running stand-in. It is safe for concurrent use.
type Server struct {
	URL  string
	http *httptest.Server

	mu       sync.Mutex
	handler  Handler
	requests []*Request
	forget   bool
}

// Start returns a Server that answers with [Echo].
func Start() *Server {
	s := &Server{handler: Echo}
	s.http = httptest.NewServer(s)
	s.URL = s.http.URL
	return s
}

// Close ends the replies in progress and stops listening.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// Handle replaces the handler.
func (s *Server) Handle(handler Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handler = handler
}

// Script answers each prompt with the replies in order, one for each time that
// the CLI comes back with tool results. The last one repeats.
func (s *Server) Script(replies ...Reply) {
	s.Handle(func(r *Request) Reply { return replies[min(r.Step(), len(replies)-1)] })
}

// Requests returns the requests that reached the handler so far.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Forget stops the recording of requests, for a long run.
func (s *Server) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests, s.forget = nil, true
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	request := &Request{Path: r.URL.Path, Key: r.Header.Get("X-Goog-Api-Key"), Body: body, Gone: r.Context().Done()}
	if err != nil || json.Unmarshal(body, request) != nil {
		http.Error(w, "the body is not JSON", http.StatusBadRequest)
		return
	}
	request.Model, request.Method, _ = strings.Cut(r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:], ":")
	w.Header().Set("Content-Type", "application/json")
	switch {
	case request.Method == "countTokens":
		_, _ = io.WriteString(w, `{"totalTokens":100}`)
	case strings.Contains(string(request.GenerationConfig), "complexity_score"): // the CLI's router, under model auto
		Say(`{"complexity_reasoning":"stand-in","complexity_score":10}`).write(w, request)
	default:
		s.record(request)(request).write(w, request)
	}
}

func (s *Server) record(request *Request) Handler {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.forget {
		s.requests = append(s.requests, request)
	}
	return s.handler
}
