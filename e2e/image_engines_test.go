package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/testbed"
)

func TestImageKeys(t *testing.T) {
	b := newImageBed(t)
	delete(b.Env, "GEMINI_API_KEY")
	b.Env["GOOGLE_VERTEX_BASE_URL"] = b.API.URL
	b.write(".env", "GEMINI_API_KEY=the-projects-key")
	br := b.start("--image-model=models/chosen")
	br.fails(imageTool, drawing("x", "a.png"), fault.Auth, "images need an API key", "~/.gemini/.env")

	const direct, vertex = "/v1beta/models/chosen:generateContent", "/v1beta1/publishers/google/models/chosen:generateContent"
	var variables []string
	for _, step := range []struct{ add, key, path string }{
		{"GOOGLE_API_KEY=google", "google", direct},
		{"GEMINI_API_KEY=gemini", "gemini", direct},
		{"GOOGLE_GENAI_USE_VERTEXAI=True", "google", vertex},
		{"NANOBANANA_GEMINI_API_KEY=banana", "banana", direct},
		{"NANOBANANA_API_KEY=newest", "newest", direct},
	} {
		variables = append(variables, step.add)
		b.write("~/.gemini/.env", strings.Join(variables, "\n"))
		br.ok(imageTool, drawing("x", "a.png", "overwrite", true))
		equal(t, []string{b.lastRequest().Key, b.lastRequest().Path}, []string{step.key, step.path})
	}
}

func TestImageOnVertexWithCloudCredentials(t *testing.T) {
	b := newImageBed(t)
	cloud := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/token" && r.FormValue("refresh_token") == "refresh":
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"access_token": "access", "token_type": "Bearer", "expires_in": 3600}`)
		case r.Header.Get("Authorization") == "Bearer access" && r.Header.Get("X-Goog-User-Project") == "payer":
			b.API.ServeHTTP(w, r)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer cloud.Close()
	b.write("~/.gemini/settings.json", strings.Replace(testbed.Settings, "gemini-api-key", "vertex-ai", 1))
	b.write("~/.gemini/.env", "GOOGLE_CLOUD_PROJECT=mine\nGOOGLE_CLOUD_LOCATION=europe-west4\nGOOGLE_VERTEX_BASE_URL="+cloud.URL)
	br := b.start()
	br.fails(imageTool, drawing("x", "a.png"), fault.Auth, "gcloud auth application-default login")

	b.write("~/.config/gcloud/application_default_credentials.json", fmt.Sprintf(
		`{"type": "authorized_user", "client_id": "id", "client_secret": "s", "refresh_token": "refresh", "quota_project_id": "payer", "token_uri": %q}`, cloud.URL+"/token"))
	br.ok(imageTool, drawing("x", "a.png", "model", "m"))
	equal(t, b.lastRequest().Path, "/v1beta1/projects/mine/locations/europe-west4/publishers/google/models/m:generateContent")
	equal(t, b.lastRequest().Key, "")
}

func TestImageKeyFollowsNoRedirect(t *testing.T) {
	b := newImageBed(t)
	gateway := httptest.NewServer(http.RedirectHandler(b.API.URL+"/v1beta/models/m:generateContent", http.StatusTemporaryRedirect))
	defer gateway.Close()
	b.Env["GOOGLE_GEMINI_BASE_URL"] = gateway.URL
	b.start().fails(imageTool, drawing("x", "a.png"), fault.Unavailable, "307")
	equal(t, len(b.API.Requests()), 0)
}

func TestImageThroughTheExtension(t *testing.T) {
	b := newImageBed(t)
	const key = "the-extensions-own-key"
	delete(b.Env, "GEMINI_API_KEY")
	dir, err := b.InstallNanoBanana(key)
	must(t, err)
	br := b.start("--wait=5m")

	large := fakeapi.Skyline(400, 300, 1) // more than a pipe holds, when it is logged
	b.API.Script(fakeapi.Show(fakeapi.JPEG(large)))
	b.write("in.png", string(pictureOf("input")))
	r := br.ok(imageTool, drawing("add rain", "a.png", "input_images", "in.png", "count", 2))
	contains(t, r.Text, "engine: extension", "model: gemini-nano-banana-2.1")
	equal(t, imageKind(t, []byte(b.read("a-2.png"))), "png 400x300")
	equal(t, []string{b.lastRequest().Key, b.lastRequest().Model}, []string{key, "gemini-nano-banana-2.1"})
	equal(t, b.lastRequest().Contents[0].Parts[1].InlineData.Data, pictureOf("input"))

	br.fails(imageTool, drawing("x", "b.png", "aspect_ratio", "16:9"), fault.Invalid, "aspect_ratio")
	br.fails(imageTool, drawing("x", "b.png", "size", "4K"), fault.Invalid, "size")
	br.fails(imageTool, drawing("x", "b.png", "input_images", []string{"in.png", "in.png"}), fault.Invalid, "input_images")
	equal(t, len(b.API.Requests()), 2)

	b.API.Script(fakeapi.Say("No."))
	br.fails(imageTool, drawing("add rain", "b.png"), fault.Blocked, "no picture")
	br.fails(imageTool, drawing("add rain", "b.png", "input_images", "in.png"), fault.Blocked, "no picture")
	b.API.Script(fakeapi.Fail(404, "NOT_FOUND", "no such model for "+key))
	lacks(t, br.fails(imageTool, drawing("x", "b.png"), fault.Model, "--image-model").Text, key)
	equal(t, len(b.API.Requests()), 5)

	drawEightAtOnce(b, br)

	must(t, os.Remove(filepath.Join(dir, "server.cjs")))
	br.fails(imageTool, drawing("x", "b.png"), fault.Crashed, "Cannot find module")
	equal(t, []bool{b.exists("b.png"), b.exists("nanobanana-output")}, []bool{false, false})
	left, _ := filepath.Glob(filepath.Join(b.Temp, "gemini-bridge-*"))
	equal(t, left, nil)
}

func TestImageExtensionTakesNoProgramFromTheProject(t *testing.T) {
	b := newImageBed(t)
	node, err := exec.LookPath("node")
	must(t, err)
	b.write("~/ran", "")
	b.hostProgram(".venv/bin/node", fmt.Sprintf(`echo "$@" >>%q; exec %q "$@"`, b.path("~/ran"), node))
	_, err = b.InstallNanoBanana("a-key")
	must(t, err)
	b.start("--image-engine=extension").ok(imageTool, drawing("x", "a.png"))
	lacks(t, b.read("~/ran"), "server.cjs")
}

func TestImageExtensionsNewKeyServesAfterAUsedUpOne(t *testing.T) {
	b := newImageBed(t)
	b.API.Script(fakeapi.Fail(429, "RESOURCE_EXHAUSTED", "out of quota"))
	br := b.start("--image-engine=extension")
	for _, key := range []string{"first-key", "second-key"} {
		_, err := b.InstallNanoBanana(key)
		must(t, err)
		br.fails(imageTool, drawing("x", "a.png"), fault.Quota)
		equal(t, b.lastRequest().Key, key)
	}
}

func TestImageEngineSetting(t *testing.T) {
	b := newImageBed(t)
	br := b.start("--image-engine=extension", "--wait=20ms")
	draw := func(name string) result { return br.call(imageTool, drawing("x", name)) }
	contains(t, br.awaitEnd(draw("a.png").JobID).Text, "(not_installed)", "gemini extensions install")

	_, err := b.InstallNanoBanana("")
	must(t, err)
	b.API.Script(fakeapi.Reply{}.Until(make(chan struct{})))
	id := draw("a.png").JobID
	eventually(t, "the extension's request", func() bool { return len(b.API.Requests()) == 1 })
	equal(t, b.lastRequest().Key, testbed.Key)
	br.ok("gemini_cancel", args{"job_id": id})
	<-b.lastRequest().Gone

	_, err = b.InstallNanoBanana("the-extensions-own-key")
	must(t, err)
	delete(b.Env, "GEMINI_API_KEY")
	b.start("--image-engine=api").fails(imageTool, drawing("x", "b.png"), fault.Auth, "images need an API key")
}
