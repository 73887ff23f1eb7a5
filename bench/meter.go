package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"sync"

	"gemini-bridge/internal/fakeapi"
)

// meter stands in front of the API and keeps the body of every request. The stand-in's
// own record leaves out some that the user pays for, such as those of the CLI's router.
type meter struct {
	api http.Handler

	mu   sync.Mutex
	sent traffic
}

func (m *meter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // The stand-in refuses a body that is cut.
	m.mu.Lock()
	m.sent = append(m.sent, body)
	m.mu.Unlock()
	r.Body = io.NopCloser(bytes.NewReader(body))
	m.api.ServeHTTP(w, r)
}

// take returns what was sent since the last time.
func (m *meter) take() (sent traffic) {
	m.mu.Lock()
	defer m.mu.Unlock()
	sent, m.sent = m.sent, nil
	return sent
}

// traffic is the bodies of some requests.
type traffic [][]byte

func (t traffic) bytes() (total int) {
	for _, body := range t {
		total += len(body)
	}
	return total
}

func (t traffic) String() string { return count(len(t), "request") + ", " + size(t.bytes()) }

// atMost judges the traffic, whose bytes must stay under a limit.
func (t traffic) atMost(requests, bytes int) verdict {
	return verdict{t.String(), count(requests, "request") + ", under " + size(bytes), len(t) <= requests && t.bytes() < bytes}
}

// last returns the request that brought the answer.
func (t traffic) last() *fakeapi.Request {
	r := &fakeapi.Request{Body: t[len(t)-1]}
	_ = json.Unmarshal(r.Body, r) // The stand-in has accepted it.
	return r
}

// continues reports whether a request begins with all of an earlier one, which lets Google serve that part from its cache.
func continues(later, earlier *fakeapi.Request) bool {
	return bytes.Equal(later.Tools, earlier.Tools) && reflect.DeepEqual(later.System, earlier.System) &&
		len(later.Contents) > len(earlier.Contents) && reflect.DeepEqual(later.Contents[:len(earlier.Contents)], earlier.Contents)
}
