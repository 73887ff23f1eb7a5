package web

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gemini-bridge/internal/fault"
)

// site is never looked up or dialled: the test's own proxy answers for it.
const site = "http://site.onion"

// serve returns a Fetcher whose proxy for site is handler, and the proxy's own address.
func serve(t *testing.T, handler http.HandlerFunc) (*Fetcher, string) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return New(Options{Proxy: func(r *http.Request) (*url.URL, error) {
		if r.URL.Host == "site.onion" {
			return url.Parse(server.URL)
		}
		return nil, nil
	}}), server.URL
}

func wantFailure(t *testing.T, err error, kind fault.Kind, phrase string) {
	t.Helper()
	if !fault.Is(err, kind) || !strings.Contains(err.Error(), phrase) {
		t.Errorf("want %s with %q, got %v", kind, phrase, err)
	}
}

func TestTextIsDecoded(t *testing.T) {
	lateAccent := `{"a":"` + strings.Repeat("x", 2000) + `é"}`
	for _, c := range []struct{ contentType, body, want string }{
		{"text/plain; charset=ISO-8859-1", "caf\xe9", "café"},
		{"text/html", "<meta charset=shift_jis><p>\x93\xfa\x96\x7b", "日本"},
		{"TEXT/HTML; charset=utf-8", "\ufeff<h1>é</h1>\r\n", "# é"},
		{"text/plain", "\xff\xfeh\x00i\x00", "hi"},
		{"text/plain", "<b>as is</b>", "<b>as is</b>"},
		{"text/plain", "BMW and \x01", "BMW and \x01"},
		{"application/json", lateAccent, lateAccent},
		{"text/plain", "é" + lateAccent + "\xff", "é" + lateAccent + "\ufffd"},
		{"", "<html><b>sniffed", "**sniffed**"},
		{"text/plain", "", ""},
	} {
		f, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.contentType)
			_, _ = io.WriteString(w, c.body)
		})
		if page, err := f.Get(t.Context(), site, time.Minute); err != nil || !page.IsText || string(page.Content) != c.want {
			t.Errorf("%s %.40q: got %.40q, %v", c.contentType, c.body, page.Content, err)
		}
	}
}

func TestOwnMachineIsRefusedAtEveryHop(t *testing.T) {
	var direct atomic.Int32
	f, proxy := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Host == "" {
			direct.Add(1)
		}
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
	})
	via := func(address string) string { return site + "/?to=" + url.QueryEscape(address) }
	for _, address := range []string{proxy, strings.Replace(proxy, "127.0.0.1", "[::ffff:127.0.0.1]", 1), via(proxy), via(via(proxy))} {
		_, err := f.Get(t.Context(), address, time.Minute)
		wantFailure(t, err, fault.Denied, "not on the public internet")
	}
	_, err := f.Get(t.Context(), via("file:///nowhere"), time.Minute)
	wantFailure(t, err, fault.Denied, "only http and https")
	if direct.Load() > 0 {
		t.Error("a request reached the loopback server")
	}
}

func TestLimits(t *testing.T) {
	var bomb bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&bomb, gzip.BestSpeed)
	_, _ = packer.Write(make([]byte, maxBodyBytes+1))
	_ = packer.Close()
	f, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/bomb":
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = w.Write(bomb.Bytes())
		case "/announced":
			w.Header().Set("Content-Length", "99999999999")
		case "/broken":
			w.Header().Set("Content-Length", "10")
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/stalled":
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		case "/app":
			_, _ = io.WriteString(w, "<html><script>render()</script>")
		case "/large":
			_, _ = w.Write(make([]byte, maxAllBytes/2+1))
		default:
			http.Error(w, "later", http.StatusServiceUnavailable)
		}
	})
	for path, want := range map[string]struct {
		kind   fault.Kind
		phrase string
	}{
		"/bomb": {fault.TooLarge, "15 MB"}, "/announced": {fault.TooLarge, "15 MB"}, "/broken": {fault.Unavailable, "broke off"},
		"/loop": {fault.Invalid, "10 times"}, "/busy": {fault.Unavailable, "503"},
	} {
		_, err := f.Get(t.Context(), site+path, time.Minute)
		wantFailure(t, err, want.kind, want.phrase)
	}
	_, err := f.Get(t.Context(), site+"/stalled", 50*time.Millisecond)
	wantFailure(t, err, fault.Timeout, "50ms")
	_, err = f.GetAll(t.Context(), []string{site + "/large", site + "/large"}, time.Minute)
	wantFailure(t, err, fault.TooLarge, "20 MB")
	_, err = f.GetAll(t.Context(), []string{site + "/app"}, time.Minute)
	wantFailure(t, err, fault.Invalid, "needs scripts")
	_, err = f.GetAll(t.Context(), slices.Repeat([]string{site}, maxPages+1), time.Minute)
	wantFailure(t, err, fault.TooLarge, "limit is 20")
	_, err = f.GetAll(t.Context(), []string{site + "/stalled", site + "/busy"}, time.Minute)
	wantFailure(t, err, fault.Unavailable, "/busy")
}

func TestSecretsInAnAddressGoNoFurther(t *testing.T) {
	f, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/first" {
			http.Redirect(w, r, "/second", http.StatusFound)
			return
		}
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(http.StatusNotFound)
		_, _ = io.WriteString(w, "<a href=next>from "+r.Referer()+"</a>")
	})
	page, err := f.Get(t.Context(), "http://me:hunter2@site.onion/first", time.Minute)
	wantFailure(t, err, fault.Invalid, "cannot fetch "+site+"/first: the server answered 404")
	if want := "[from](" + site + "/next)"; string(page.Content) != want || page.URL != site+"/first" {
		t.Errorf("got %s from %s", page.Content, page.URL)
	}
}
