package account

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"
	"cloud.google.com/go/auth/httptransport"
	"google.golang.org/genai"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/store"
	"gemini-bridge/internal/workspace"
)

const cloudAdvice = "Run `gcloud auth application-default login`, or point GOOGLE_APPLICATION_CREDENTIALS at a service account's key"

// maxClients is far above the one account for text and one for images that a user has at a time.
const maxClients = 8

// Clients keeps a client for each account, so that calls share its connections and
// its access token. The zero value is ready, and safe for concurrent use.
type Clients struct {
	mu      sync.Mutex
	clients map[clientKey]*genai.Client
}

type clientKey struct {
	Account
	files string // changes when the user saves new credentials or certificates
}

// For returns the account's client. The client never repeats a request that Google has refused.
func (c *Clients) For(ctx context.Context, a Account) (*genai.Client, error) {
	key := clientKey{a, store.Stamp(a.credentialsFile, a.route.certificates)}
	c.mu.Lock()
	client := c.clients[key]
	c.mu.Unlock()
	if client != nil {
		return client, nil
	}
	client, err := a.newClient(ctx)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.clients == nil || len(c.clients) >= maxClients {
		c.clients = map[clientKey]*genai.Client{}
	}
	c.clients[key] = client
	return client, nil
}

func (a Account) newClient(ctx context.Context) (*genai.Client, error) {
	config := &genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: a.Key, Project: a.project, Location: a.location, HTTPClient: a.route.httpClient(),
		// Unlike the SDK's default of v1, v1beta also has the preview models. The CLI uses it too.
		HTTPOptions: genai.HTTPOptions{BaseURL: a.route.baseURL, APIVersion: cmp.Or(a.route.apiVersion, "v1beta"), Headers: a.route.header(a.Key)},
	}
	if a.vertex {
		config.Backend, config.HTTPOptions.APIVersion = genai.BackendVertexAI, cmp.Or(a.route.apiVersion, "v1beta1")
	}
	if a.Key == "" {
		if err := a.signIn(ctx, config); err != nil {
			return nil, fault.New(fault.Auth, "cannot sign in to %s: %q. %s", a.Source, a.Quote(err.Error()), cloudAdvice)
		}
	}
	client, err := genai.NewClient(ctx, config)
	if err != nil {
		// The SDK's own message prints the whole config, with the key.
		return nil, fault.New(fault.Auth, "Google's SDK does not accept the account (%s). Check the GOOGLE_ variables in ~/.gemini/.env", a.Source)
	}
	return client, nil
}

// signIn makes the config's HTTP client send Application Default Credentials.
func (a Account) signIn(ctx context.Context, config *genai.ClientConfig) (err error) {
	options := &credentials.DetectOptions{
		Scopes: []string{"https://www.googleapis.com/auth/cloud-platform"},
		Client: &http.Client{Transport: config.HTTPClient.Transport, Timeout: 30 * time.Second},
	}
	if a.credentialsFile != "" {
		text, err := workspace.ReadText(a.credentialsFile)
		if err != nil {
			return err
		}
		options.CredentialsJSON = []byte(text + "\n") // With none at all, the library would look elsewhere.
		// The library overlooks the token endpoint in a user's own credentials.
		var file struct {
			TokenURL string `json:"token_uri"`
		}
		_ = json.Unmarshal(options.CredentialsJSON, &file) // The library reports a malformed file.
		options.TokenURL = file.TokenURL
	}
	var found *auth.Credentials
	if found, err = credentials.DetectDefault(options); err != nil {
		return err
	}
	if project, _ := found.QuotaProjectID(ctx); project != "" {
		config.HTTPOptions.Headers.Set("X-Goog-User-Project", project)
	}
	config.Credentials = found
	return httptransport.AddAuthorizationMiddleware(config.HTTPClient, found)
}
