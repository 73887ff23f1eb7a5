package imagegen

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/segmentio/encoding/json"
	"golang.org/x/oauth2"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
)

// maxReplyBytes has room for a 4K picture and the drafts that may come before it.
const maxReplyBytes = 256 << 20

// api is the engine that calls generateContent itself. Google's SDK would pass
// each picture through encoding/json three times, which costs more than all
// the rest of its delivery.
type api struct {
	payer  account
	http   *http.Client
	models string // the URL that a model's name completes

	// For Vertex AI with Google Cloud credentials:
	tokens       oauth2.TokenSource
	quotaProject string
}

// newAPI puts a key that is meant for images before the user's general sign-in.
func (s *Service) newAPI(env proc.Env) (*api, error) {
	payer, found := findKey(env, imageKeyVariables...)
	if !found && (asksForVertex(env) || s.opts.SignsInToVertex()) {
		return s.newVertexAPI(env)
	}
	if !found {
		if payer, found = findKey(env, generalKeyVariables...); !found {
			return nil, errNoKey
		}
	}
	// Unlike v1, v1beta also has the preview models.
	base := cmp.Or(env["GOOGLE_GEMINI_BASE_URL"], "https://generativelanguage.googleapis.com")
	return &api{payer: payer, http: s.http, models: strings.TrimRight(base, "/") + "/v1beta/models/"}, nil
}

// newHTTPClient follows no redirect, which would send the key elsewhere.
func newHTTPClient(proxy func(*http.Request) (*url.URL, error)) *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = proxy
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

func (*api) name() string        { return engineAPI }
func (a *api) account() account  { return a.payer }
func (*api) accepts(order) error { return nil }

func (a *api) draw(ctx context.Context, o order) (drawing, error) {
	request, err := a.newRequest(ctx, o)
	if err != nil {
		return drawing{}, err
	}
	status, body, err := a.send(request)
	if err != nil {
		return drawing{}, a.payer.rejection(o.model, 0, err.Error())
	}
	var r reply
	err = json.Unmarshal(body, &r)
	switch {
	case status != http.StatusOK:
		return drawing{}, a.payer.rejection(o.model, status, cmp.Or(r.Error.Message, fmt.Sprint(status, " ", http.StatusText(status))))
	case err != nil:
		return drawing{}, a.payer.rejection(o.model, 0, "the reply is not the API's JSON")
	}
	return a.read(r)
}

func (a *api) newRequest(ctx context.Context, o order) (*http.Request, error) {
	body, err := json.Marshal(newQuestion(o))
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.models+o.model+":generateContent", bytes.NewReader(body))
	if err != nil {
		return nil, fault.New(fault.Invalid, "the API's address is not a URL. Correct or unset GOOGLE_GEMINI_BASE_URL or GOOGLE_VERTEX_BASE_URL")
	}
	request.Header.Set("Content-Type", "application/json")
	if a.tokens == nil {
		request.Header.Set("X-Goog-Api-Key", a.payer.key)
		return request, nil
	}
	token, err := a.tokens.Token()
	if err != nil {
		return nil, fault.New(fault.Auth, "cannot sign in to %s: %q. %s", a.payer.source, a.payer.quote(err.Error()), cloudAdvice)
	}
	token.SetAuthHeader(request)
	if a.quotaProject != "" {
		request.Header.Set("X-Goog-User-Project", a.quotaProject)
	}
	return request, nil
}

func (a *api) send(request *http.Request) (status int, body []byte, err error) {
	response, err := a.http.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return 0, nil, withURL.Err // A gateway's URL may hold a secret.
	} else if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	if len(body) > maxReplyBytes {
		err = fmt.Errorf("the reply passed the limit of %d MB", maxReplyBytes>>20)
	}
	return response.StatusCode, body, err
}

// read takes the last picture that is not a draft from the model's thinking.
func (a *api) read(r reply) (drawing, error) {
	var first candidate
	if len(r.Candidates) > 0 {
		first = r.Candidates[0]
	}
	d := drawing{tokens: r.UsageMetadata.TotalTokenCount}
	var words strings.Builder
	for _, p := range slices.DeleteFunc(first.Content.Parts, func(p part) bool { return p.Thought }) {
		words.WriteString(p.Text)
		if p.InlineData != nil && len(p.InlineData.Data) > 0 {
			d.data = p.InlineData.Data
		}
	}
	if d.words = a.payer.quote(words.String()); d.data != nil {
		return d, nil
	}
	why := ""
	if reason := cmp.Or(r.PromptFeedback.BlockReason, first.FinishReason); reason != "" && reason != "STOP" {
		why = fmt.Sprintf(" (%.60s)", reason)
	}
	if said := cmp.Or(d.words, a.payer.quote(cmp.Or(first.FinishMessage, r.PromptFeedback.BlockReasonMessage))); said != "" {
		why += fmt.Sprintf(", and said: %q", said)
	}
	return d, noPicture(why)
}
