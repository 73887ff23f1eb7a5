// Package fakeapi is a stand-in for the Gemini API, on loopback. Tests, the
// benchmark and `make run` use it; the shipped binary does not contain it.
//
// It answers in the form that Google does, and refuses the conversations that
// Google refuses. It also serves Vertex AI's paths and a Code Assist sign-in.
package fakeapi

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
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
	rejected []error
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
// the caller comes back with tool results. The last one repeats.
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

// Rejected returns why requests were refused as malformed. Google would have refused them too.
func (s *Server) Rejected() []error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.rejected)
}

// AccessToken is the token that the stand-in's /token gives for any Google Cloud credentials.
const AccessToken = "stand-in-access-token"

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	request, err := readRequest(r)
	switch {
	case r.URL.Path == "/token":
		_, _ = io.WriteString(w, `{"access_token":"`+AccessToken+`","token_type":"Bearer","expires_in":3600}`)
	case request.Method == "loadCodeAssist":
		_, _ = io.WriteString(w, `{"currentTier":{"id":"standard-tier"},"cloudaicompanionProject":"stand-in"}`)
	case request.Method == "countTokens":
		_, _ = io.WriteString(w, `{"totalTokens":100}`)
	case !strings.HasSuffix(request.Method, "enerateContent"):
		_, _ = io.WriteString(w, `{}`)
	case err != nil:
		s.mu.Lock()
		s.rejected = append(s.rejected, err)
		s.mu.Unlock()
		Fail(http.StatusBadRequest, "INVALID_ARGUMENT", err.Error()).write(w, request)
	case strings.Contains(string(request.GenerationConfig), "complexity_score"): // the CLI's router, under model auto
		Say(`{"complexity_reasoning":"stand-in","complexity_score":10}`).write(w, request)
	case request.Usage.Prompt > Window:
		s.record(request)
		Fail(http.StatusBadRequest, "INVALID_ARGUMENT", fmt.Sprintf("The input token count exceeds the maximum number of tokens allowed (%d).", Window)).write(w, request)
	default:
		s.record(request)(request).write(w, request)
	}
}

// readRequest returns a Request even with an error, which says why Google would refuse it.
func readRequest(r *http.Request) (*Request, error) {
	request := &Request{Path: r.URL.Path, Key: r.Header.Get("X-Goog-Api-Key"), Header: r.Header, Gone: r.Context().Done()}
	request.Model, request.Method, _ = strings.Cut(path.Base(r.URL.Path), ":")
	var err error
	if request.Body, err = io.ReadAll(r.Body); err != nil {
		request.Method = "" // The caller has hung up.
		return request, err
	}
	if request.CodeAssist = request.Model == "v1internal"; request.CodeAssist {
		envelope := struct {
			Model   *string  `json:"model"`
			Request *Request `json:"request"`
		}{&request.Model, request}
		err = json.Unmarshal(request.Body, &envelope)
	} else {
		err = json.Unmarshal(request.Body, request)
	}
	if err != nil {
		return request, err
	}
	const answer, thoughts = 5, 3
	prompt := request.promptTokens()
	request.Usage = Usage{Prompt: prompt, Cached: prompt / 4, Answer: answer, Thoughts: thoughts, Total: prompt + answer + thoughts}
	return request, request.check()
}

func (s *Server) record(request *Request) Handler {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.forget {
		s.requests = append(s.requests, request)
	}
	return s.handler
}
