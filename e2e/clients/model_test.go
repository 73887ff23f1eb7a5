//go:build clients

package clients

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/jpeg"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/testbed"
)

type object = map[string]any

// sight is what a client's model was shown as the result of a tool call.
type sight struct {
	text   string
	images [][]byte
}

// toolCall is a model's call to a tool of the bridge.
type toolCall struct {
	tool      string
	arguments object
}

// model stands in for a client's model. It makes the planned calls in order, and
// follows a running job with gemini_job, as the bridge's instructions say.
type model struct {
	plan []toolCall
	// release lets Gemini end its slow answer. The model does so when it asks after that job.
	release func()

	mu       sync.Mutex
	requests []string
	results  []sight // the final one of each planned call
}

const (
	answer     = "The sky is green."
	slowAnswer = "That took a while."
)

// newModel also scripts Gemini, whose answer to "slow" waits for the model's release.
func (b *bed) newModel(plan ...toolCall) *model {
	release := make(chan struct{})
	m := &model{plan: plan, release: sync.OnceFunc(func() { close(release) })}
	must(b.t, testbed.WriteFile(filepath.Join(b.Project, "notes.txt"), answer))
	b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
		switch {
		case strings.Contains(r.Model, "banana"):
			return fakeapi.Show(fakeapi.PNG(fakeapi.Skyline(320, 180, 1)))
		case r.Prompt() == "slow":
			return fakeapi.Say(slowAnswer).Until(release)
		case r.Step() == 0:
			return fakeapi.Call("read", object{"file_path": "notes.txt"})
		}
		return fakeapi.Say(r.ToolResults()[0])
	})
	return m
}

var (
	ask     = toolCall{"gemini_prompt", object{"prompt": "What do the notes say?", "model": "flash"}}
	askSlow = toolCall{"gemini_prompt", object{"prompt": "slow", "model": "flash"}}
	draw    = toolCall{"nanobanana_image", object{"description": "a skyline", "output_path": "skyline.png"}}

	runningJob = regexp.MustCompile(`Still running\. Call gemini_job with job_id \\*"([\w-]+)`)
)

// next returns the call that follows these results, or nil at the end of the plan.
func (m *model) next(sights []sight) *toolCall {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.results = nil
	var follow *toolCall
	for _, s := range sights {
		if running := runningJob.FindStringSubmatch(s.text); running != nil {
			follow = &toolCall{"gemini_job", object{"job_id": running[1]}}
		} else {
			follow, m.results = nil, append(m.results, s)
		}
	}
	if follow != nil {
		if m.plan[len(m.results)].arguments["prompt"] == "slow" {
			m.release()
		}
		return follow
	}
	if len(m.results) < len(m.plan) {
		return &m.plan[len(m.results)]
	}
	return nil
}

// serve starts a model API. Each request to path is answered with the events that reply returns.
func (b *bed) serve(m *model, path string, reply func(body []byte) ([]object, error)) (url string) {
	routes := http.NewServeMux()
	routes.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // Half a body does not parse.
		m.mu.Lock()
		m.requests = append(m.requests, string(body))
		m.mu.Unlock()
		events, err := reply(body)
		if err != nil {
			b.t.Errorf("cannot read the client's request: %v", err)
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events {
			_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], encode(event))
		}
	})
	server := httptest.NewServer(routes)
	b.t.Cleanup(server.Close)
	return server.URL
}

func encode(value object) string {
	encoded, _ := json.Marshal(value) // It holds only plain data.
	return string(encoded)
}

// heard returns all that the client sent to the model.
func (m *model) heard() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Join(m.requests, "\n")
}

// sights returns the final result of each planned call.
func (m *model) sights(t *testing.T) []sight {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.results) != len(m.plan) {
		t.Fatalf("the model saw %d results, want %d: %.2000v", len(m.results), len(m.plan), m.results)
	}
	return m.results
}

// checkTour checks what the model saw for the plan [ask], [askSlow], [draw].
func (b *bed) checkTour(m *model) {
	b.t.Helper()
	contains(b.t, m.heard(), "a second opinion", "make and edit images")
	results := m.sights(b.t)
	asked, waited, drawn := results[0], results[1], results[2]
	contains(b.t, asked.text, answer, "session_id")
	contains(b.t, waited.text, slowAnswer)
	contains(b.t, drawn.text, "Saved "+filepath.Join(b.Project, "skyline.png"))
	if len(drawn.images) != 1 {
		b.t.Fatalf("the model saw %d images, want 1", len(drawn.images))
	}
	size, err := jpeg.DecodeConfig(bytes.NewReader(drawn.images[0]))
	if err != nil || size.Width != 320 || size.Height != 180 {
		b.t.Errorf("the model saw an image of %dx%d (%v), want 320x180", size.Width, size.Height, err)
	}
}
