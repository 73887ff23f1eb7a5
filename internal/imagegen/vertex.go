package imagegen

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/workspace"
)

const cloudAdvice = "Run `gcloud auth application-default login`, or point GOOGLE_APPLICATION_CREDENTIALS at a service account's key"

func asksForVertex(env proc.Env) bool {
	choice := cmp.Or(env["GOOGLE_GENAI_USE_ENTERPRISE"], env["GOOGLE_GENAI_USE_VERTEXAI"])
	return choice == "1" || strings.EqualFold(choice, "true")
}

// newVertexAPI signs in with a key (express mode) or, with none, with a project's credentials.
func (s *Service) newVertexAPI(env proc.Env) (*api, error) {
	location, project := "global", ""
	a := &api{http: s.http}
	if payer, found := findKey(env, "GOOGLE_API_KEY"); found {
		a.payer = account{source: "Vertex AI, with " + payer.source, key: payer.key}
	} else {
		id := cmp.Or(env["GOOGLE_CLOUD_PROJECT"], env["GOOGLE_CLOUD_PROJECT_ID"])
		if id == "" {
			return nil, fault.New(fault.Auth, "images on Vertex AI need a key or a project. Put GOOGLE_API_KEY, or GOOGLE_CLOUD_PROJECT and GOOGLE_CLOUD_LOCATION, in ~/.gemini/.env")
		}
		location = url.PathEscape(cmp.Or(env["GOOGLE_CLOUD_LOCATION"], location))
		project = "/projects/" + url.PathEscape(id) + "/locations/" + location
		if err := a.useCredentials(credentialsFile(s.opts.Home, env)); err != nil {
			return nil, err
		}
	}
	base := cmp.Or(env["GOOGLE_VERTEX_BASE_URL"], "https://"+vertexHost(location))
	a.models = strings.TrimRight(base, "/") + "/v1beta1" + project + "/publishers/google/models/"
	return a, nil
}

func vertexHost(location string) string {
	switch location {
	case "global":
		return "aiplatform.googleapis.com"
	case "us", "eu":
		return "aiplatform." + location + ".rep.googleapis.com"
	}
	return location + "-aiplatform.googleapis.com"
}

// credentialsFile is where Application Default Credentials are. The library's
// own search would miss a variable that is set in ~/.gemini/.env.
func credentialsFile(home string, env proc.Env) string {
	if file := env["GOOGLE_APPLICATION_CREDENTIALS"]; file != "" {
		return workspace.ExpandHome(file, home)
	}
	config := filepath.Join(home, ".config")
	if runtime.GOOS == "windows" {
		config = env["APPDATA"]
	}
	return filepath.Join(cmp.Or(env["CLOUDSDK_CONFIG"], filepath.Join(config, "gcloud")), "application_default_credentials.json")
}

func (a *api) useCredentials(file string) error {
	text, err := workspace.ReadText(file)
	if err != nil {
		return fault.New(fault.Auth, "images on Vertex AI need Google Cloud credentials: %w. %s", err, cloudAdvice)
	}
	var kind struct {
		Type         google.CredentialsType `json:"type"`
		QuotaProject string                 `json:"quota_project_id"`
	}
	_ = json.Unmarshal([]byte(text), &kind) // The library reports a malformed file.
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Transport: a.http.Transport, Timeout: 30 * time.Second})
	credentials, err := google.CredentialsFromJSONWithType(ctx, []byte(text), kind.Type, "https://www.googleapis.com/auth/cloud-platform")
	if err != nil {
		return fault.New(fault.Auth, "%s holds no usable Google Cloud credentials: %w. %s", file, err, cloudAdvice)
	}
	a.payer.source, a.tokens, a.quotaProject = "Vertex AI, with "+file, credentials.TokenSource, kind.QuotaProject
	return nil
}
