package fakeapi

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestConversationsThatGoogleRefuses(t *testing.T) {
	user := func(parts ...string) string { return `{"role":"user","parts":[` + strings.Join(parts, ",") + `]}` }
	model := func(parts ...string) string { return strings.Replace(user(parts...), "user", "model", 1) }
	call := func(id, signature string) string {
		return fmt.Sprintf(`{"functionCall":{"id":%q,"name":"read"},"thoughtSignature":%q}`, id, signature)
	}
	answer := func(id string) string { return fmt.Sprintf(`{"functionResponse":{"id":%q,"name":"read"}}`, id) }
	const text = `{"text":"hi"}`
	asks, calls := user(text), model(call("1", newSignature()), call("2", ""))
	for name, c := range map[string]struct {
		contents       []string
		tools, refusal string
	}{
		"parallel calls":           {contents: []string{asks, calls, user(answer("1"), answer("2"))}},
		"no role":                  {contents: []string{`{"parts":[` + text + `]}`}},
		"the documented stand-in":  {contents: []string{asks, model(call("1", skipSignature)), user(answer("1"))}},
		"an old unsigned call":     {contents: []string{asks, model(call("1", "")), user(answer("1")), model(text), asks}},
		"nothing":                  {refusal: "not specified"},
		"the model last":           {contents: []string{asks, model(text)}, refusal: "ending with a model turn"},
		"the model first":          {contents: []string{model(text), asks}, refusal: "alternate"},
		"the user twice":           {contents: []string{asks, asks}, refusal: "alternate"},
		"no parts":                 {contents: []string{user()}, refusal: "oneof"},
		"a lone signature":         {contents: []string{asks, model(text, `{"text":"","thoughtSignature":"`+newSignature()+`"}`), asks}, refusal: "oneof"},
		"an unanswered call":       {contents: []string{asks, calls, user(answer("1"))}, refusal: "function response"},
		"answers out of order":     {contents: []string{asks, calls, user(answer("2"), answer("1"))}, refusal: "function response"},
		"an answer to no call":     {contents: []string{user(answer("1"))}, refusal: "function response"},
		"unsigned in this turn":    {contents: []string{asks, model(call("0", "")), user(answer("0")), calls, user(answer("1"), answer("2"))}, refusal: "missing a thought_signature"},
		"another's signature":      {contents: []string{asks, model(call("1", "b3RoZXI=")), user(answer("1"))}, refusal: "corrupted"},
		"search beside a function": {contents: []string{asks}, tools: `{"googleSearch":{}},{"functionDeclarations":[{"name":"read"}]}`, refusal: "cannot be combined"},
	} {
		server, response := &Server{handler: Echo}, httptest.NewRecorder()
		body := fmt.Sprintf(`{"contents":[%s],"tools":[%s]}`, strings.Join(c.contents, ","), c.tools)
		server.ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/v1beta/models/m:streamGenerateContent", strings.NewReader(body)))
		refused := c.refusal != ""
		if (response.Code == http.StatusBadRequest) != refused || (len(server.Rejected()) == 1) != refused || !strings.Contains(response.Body.String(), c.refusal) {
			t.Errorf("%s: got %d %s", name, response.Code, response.Body)
		}
	}
}
