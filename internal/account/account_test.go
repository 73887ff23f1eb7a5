package account

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"google.golang.org/genai"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/proc"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func configOf(t *testing.T, env proc.Env) *geminiconfig.Config {
	home := t.TempDir()
	config, err := geminiconfig.Load(home, env.With(proc.Env{"HOME": home, "GEMINI_CLI_SYSTEM_SETTINGS_PATH": filepath.Join(home, "none")}))
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestWhoPays(t *testing.T) {
	const vertexKey = "Vertex AI, with GOOGLE_API_KEY"
	for _, c := range []struct {
		env          proc.Env
		text, images string // "" is a refusal
	}{
		{proc.Env{"GEMINI_API_KEY": "a", "GOOGLE_API_KEY": "b"}, "GEMINI_API_KEY", "GEMINI_API_KEY"},
		{proc.Env{"GEMINI_API_KEY": "${GEMINI_API_KEY}", "GOOGLE_API_KEY": "b"}, "GOOGLE_API_KEY", "GOOGLE_API_KEY"},
		{proc.Env{"GEMINI_API_KEY": " \n", "NANOBANANA_API_KEY": "c"}, "", "NANOBANANA_API_KEY"},
		{proc.Env{"GOOGLE_GENAI_USE_VERTEXAI": "true", "GEMINI_API_KEY": "a", "GOOGLE_API_KEY": "b"}, vertexKey, vertexKey},
		{proc.Env{"GOOGLE_GENAI_USE_VERTEXAI": "true", "GEMINI_API_KEY": "a"}, "", ""},
	} {
		text, textErr := ForText(configOf(t, c.env))
		images, _ := ForImages(configOf(t, c.env))
		equal(t, []any{text.Source, images.Source, fault.Is(textErr, fault.Auth)}, []any{c.text, c.images, c.text == ""})
	}
}

// ask sends one request as the user of env, and returns the failure that they would see.
func ask(t *testing.T, clients *Clients, env proc.Env) error {
	a, err := ForText(configOf(t, env))
	equal(t, err, nil)
	client, err := clients.For(t.Context(), a)
	if err != nil {
		return err
	}
	if _, err = client.Models.GenerateContent(t.Context(), "some-model", genai.Text("hi"), nil); err != nil {
		return a.Explain(FailureOf(err), "some-model", TextAdvice)
	}
	return nil
}

func TestGatewayGetsTheUsersHeadersAndVersion(t *testing.T) {
	api := fakeapi.Start()
	defer api.Close()
	equal(t, ask(t, &Clients{}, proc.Env{
		"GEMINI_API_KEY": " typed\r\n", "GOOGLE_GEMINI_BASE_URL": api.URL + "/gateway/", "GOOGLE_GENAI_API_VERSION": "v1",
		"GEMINI_CLI_CUSTOM_HEADERS": "X-Team: a,b , X-Link:http://x", "GEMINI_API_KEY_AUTH_MECHANISM": "bearer",
	}), nil)
	r := api.Requests()[0]
	equal(t, []string{r.Path, r.Key, r.Header.Get("X-Team"), r.Header.Get("X-Link"), r.Header.Get("Authorization")},
		[]string{"/gateway/v1/models/some-model:generateContent", "typed", "a,b", "http://x", "Bearer typed"})
}

func TestMendedCredentialsServeTheNextCall(t *testing.T) {
	api, clients, file := fakeapi.Start(), &Clients{}, filepath.Join(t.TempDir(), "cloud.json")
	defer api.Close()
	t.Setenv("GCE_METADATA_HOST", strings.TrimPrefix(api.URL, "http://"))
	env := proc.Env{"GOOGLE_GENAI_USE_VERTEXAI": "true", "GOOGLE_CLOUD_PROJECT": "p", "GOOGLE_VERTEX_BASE_URL": api.URL, "GOOGLE_APPLICATION_CREDENTIALS": file}
	equal(t, os.WriteFile(file, nil, 0o600), nil)
	equal(t, fault.Is(ask(t, clients, env), fault.Auth), true)
	for _, project := range []string{"first", "the-second"} {
		equal(t, os.WriteFile(file, fmt.Appendf(nil, "\uFEFF"+`{"type": "external_account_authorized_user", "token_url": "%s/token",
			"client_id": "x", "client_secret": "x", "refresh_token": "x", "quota_project_id": %q}`, api.URL, project), 0o600), nil)
		equal(t, ask(t, clients, env), nil)
		header := api.Requests()[len(api.Requests())-1].Header
		equal(t, []string{header.Get("Authorization"), header.Get("X-Goog-User-Project")}, []string{"Bearer " + fakeapi.AccessToken, project})
	}
}

func TestCompanyCertificateIsTrustedOnceItIsNamed(t *testing.T) {
	api, file := fakeapi.Start(), filepath.Join(t.TempDir(), "company.pem")
	defer api.Close()
	front := httptest.NewTLSServer(api)
	defer front.Close()
	env := proc.Env{"GEMINI_API_KEY": "typed", "GOOGLE_GEMINI_BASE_URL": front.URL}
	if err := ask(t, &Clients{}, env); !strings.Contains(fmt.Sprint(err), "NODE_EXTRA_CA_CERTS") {
		t.Errorf("got %v", err)
	}
	equal(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}), 0o600), nil)
	equal(t, ask(t, &Clients{}, env.With(proc.Env{"NODE_EXTRA_CA_CERTS": file})), nil)
}
