package e2e

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
)

// webSite is never looked up or dialled: the test's own proxy answers for it.
const webSite = "http://site.onion"

// webProxy is a user's proxy, on loopback. It reaches nothing but the stand-in API.
type webProxy struct {
	*httptest.Server
	carriedAPI atomic.Bool
}

func newWebProxy(b *bed, site http.Handler) *webProxy {
	api := strings.TrimPrefix(b.API.URL, "http://")
	proxy := &webProxy{}
	proxy.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case "http://"+r.Host == webSite:
			site.ServeHTTP(w, r)
		case r.Host != api:
			b.t.Errorf("the proxy was asked for %s", r.Host)
		case r.Method == http.MethodConnect:
			proxy.carriedAPI.Store(true)
			tunnelTo(api, w)
		default:
			proxy.carriedAPI.Store(true)
			b.API.ServeHTTP(w, r)
		}
	}))
	b.t.Cleanup(proxy.Close)
	return proxy
}

func tunnelTo(address string, w http.ResponseWriter) {
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	client, _, _ := http.NewResponseController(w).Hijack()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
	_ = client.Close()
}

const webPDF = "%PDF-1.4\n\x00\x01 a paper"

// useWebSite gives the user a proxy that serves webSite.
func (b *bed) useWebSite() {
	site := http.NewServeMux()
	site.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<html><script>track()</script><h1>Tides</h1><p>See <a href="paper.pdf">the paper</a>.`)
	})
	site.HandleFunc("/paper.pdf", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, webPDF) })
	site.HandleFunc("/go", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
	})
	b.Env["HTTP_PROXY"] = newWebProxy(b, site).URL
}

const webPageAsMarkdown = "# Tides\n\nSee [the paper](" + webSite + "/paper.pdf)."

func webFetch(br *bridge, address string) (report args) {
	br.t.Helper()
	r := br.call("WebFetch", args{"url": address})
	must(br.t, json.Unmarshal([]byte(r.Text), &report))
	equal[any](br.t, report["ok"], !r.Raw.IsError)
	return report
}

func TestWebFetchGivesMarkdownOrSaysWhyNot(t *testing.T) {
	b := newBed(t)
	b.useWebSite()
	br := b.start("--toolsets", "web")
	moved := webSite + "/go?to=/page"
	equal(t, webFetch(br, moved), args{"url": moved, "ok": true, "status": 200.0, "content": webPageAsMarkdown, "error": nil})

	for address, want := range map[string]struct {
		status, content any
		phrase          string
	}{
		webSite + "/missing":   {404.0, "404 page not found\n", "404 Not Found"},
		webSite + "/paper.pdf": {200.0, nil, "gemini_web_fetch"},
		"file://" + b.Home:     {nil, nil, "not a web address"},
	} {
		report := webFetch(br, address)
		equal(t, []any{report["ok"], report["status"], report["content"]}, []any{false, want.status, want.content})
		contains(t, report["error"].(string), want.phrase)
	}

	cut := webFetch(b.start("--toolsets", "web", "--max-out", "7"), moved)
	contains(t, cut["content"].(string), "# Tides\n[cut: ")
}

func TestWebUsesTheProxySavedForGemini(t *testing.T) {
	b := newBed(t)
	b.useWebSite()
	b.write("~/.gemini/.env", "http_proxy="+b.Env["HTTP_PROXY"])
	delete(b.Env, "HTTP_PROXY")
	equal(t, webFetch(b.start("--toolsets", "web"), webSite+"/page")["content"], webPageAsMarkdown)
}

func TestWebRefusesTheMachineAlsoAfterARedirect(t *testing.T) {
	b := newBed(t)
	private := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the private server was reached") }))
	defer private.Close()
	b.useWebSite()
	br := b.start("--toolsets", "core,web", "--max-access", "full")

	for _, address := range []string{private.URL, webSite + "/go?to=" + private.URL, b.Env["HTTP_PROXY"]} {
		contains(t, webFetch(br, address)["error"].(string), "not on the public internet")
		br.wrappedFails("gemini_web_fetch", args{"prompt": "x", "urls": []string{webSite + "/page", address}}, "not on the public internet")
		br.fails("gemini_prompt", args{"prompt": "x", "attachments": []string{address}}, fault.Denied, "not on the public internet")
	}
	equal(t, len(b.Workers()), 0)
}

func TestWebPagesAreAttached(t *testing.T) {
	b := newBed(t)
	b.useWebSite()
	b.write("notes.txt", "my notes")
	b.start().fails("gemini_prompt", args{"prompt": "x", "attachments": []string{webSite + "/page"}}, fault.Denied, "--toolsets core,web")

	br := b.start("--toolsets", "core,web")
	br.wrappedFails("gemini_web_fetch", args{"prompt": "x", "urls": []string{}}, "one or more addresses")
	br.wrappedFails("gemini_web_fetch", args{"prompt": "x", "urls": []string{"notes.txt"}}, "notes.txt")
	br.wrappedFails("gemini_web_fetch", args{"prompt": "x", "urls": []string{webSite + "/missing"}}, "/missing", "404")

	equal(t, br.wrappedOK("gemini_web_fetch", args{"prompt": "Sum up.", "urls": []string{webSite + "/page", webSite + "/paper.pdf"}}).Stdout, "echo: Sum up.")
	contains(t, string(b.lastRequest().Body), "# Tides", "application/pdf", base64.StdEncoding.EncodeToString([]byte(webPDF)))

	br.ok("gemini_prompt", args{"prompt": "Compare.", "attachments": []string{"notes.txt", "http://me:hunter2@site.onion/page"}})
	contains(t, string(b.lastRequest().Body), "my notes", "Attached file: "+webSite+"/page", "# Tides")
	lacks(t, b.sentToModel(), "track()", "hunter2")
}

func TestWebSearchServesEveryModeFromGemini(t *testing.T) {
	b := newBed(t)
	b.API.Handle(searchingModel)
	br := b.start("--toolsets", "web", "--max-access", "read")
	r := br.ok("GoogleSearch", args{"query": "tides", "limit": 2, "mode": "gcs", "cse_id": "engine", "api_key": "hunter2"})
	equal(t, r.Text, `{"ok":true,"mode":"gemini_cli","answer":"the answer","results":[`+
		`{"title":"Page a","link":"https://example.com/a","snippet":""},{"title":"Page b","link":"https://example.com/b","snippet":""}]}`)
	lacks(t, b.sentToModel(), "hunter2")

	b.API.Script(fakeapi.Say("a guess"))
	contains(t, br.ok("GeminiGoogleSearch", args{"query": "tides"}).Text, `"results":[]`, "without searching")

	r = br.call("GoogleSearch", args{"query": " "})
	equal(t, r.Raw.IsError, true)
	contains(t, r.Text, `{"ok":false,"mode":"gemini_cli","error":"`)
}
