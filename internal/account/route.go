package account

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path"
	"regexp"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"gemini-bridge/internal/proc"
)

// route is how requests get to Google. It comes from the variables that Gemini CLI obeys.
type route struct {
	baseURL, apiVersion string
	proxies             httpproxy.Config
	certificates        string // a file of further authorities to trust
	headers             string
	keyAsBearer         bool
}

func routeOf(env proc.Env, baseURLVariable string) route {
	return route{
		baseURL: env[baseURLVariable], apiVersion: env["GOOGLE_GENAI_API_VERSION"], proxies: Proxies(env), certificates: env["NODE_EXTRA_CA_CERTS"],
		headers: env["GEMINI_CLI_CUSTOM_HEADERS"], keyAsBearer: env["GEMINI_API_KEY_AUTH_MECHANISM"] == "bearer",
	}
}

// Proxies returns the proxies that the variables name, in either letter case.
func Proxies(env proc.Env) httpproxy.Config {
	get := func(name string) string { return cmp.Or(env[name], env[strings.ToLower(name)]) }
	return httpproxy.Config{HTTPProxy: get("HTTP_PROXY"), HTTPSProxy: get("HTTPS_PROXY"), NoProxy: get("NO_PROXY")}
}

// httpClient follows no redirect, which would send the key elsewhere.
func (r route) httpClient() *http.Client {
	// As in the CLI, either proxy serves Google's addresses.
	r.proxies.HTTPSProxy = cmp.Or(r.proxies.HTTPSProxy, r.proxies.HTTPProxy)
	proxy := r.proxies.ProxyFunc()
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = func(request *http.Request) (*url.URL, error) { return proxy(request.URL) }
	transport.MaxIdleConnsPerHost = 64
	// A model may think for minutes, so only a ping can tell a dead connection from a quiet one.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 30 * time.Second}
	if r.certificates != "" {
		transport.TLSClientConfig = &tls.Config{RootCAs: r.authorities()}
	}
	return &http.Client{Transport: logged{transport}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// authorities only warns of a file that it cannot use, as Node does.
func (r route) authorities() *x509.CertPool {
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	if content, err := os.ReadFile(r.certificates); err != nil || !pool.AppendCertsFromPEM(content) {
		slog.Warn("NODE_EXTRA_CA_CERTS names no file of certificates", "file", r.certificates)
	}
	return pool
}

// headerStart finds each "Name:" in a list of headers with commas between them.
var headerStart = regexp.MustCompile(`(?:^|,)\s*([\w-]+)\s*:`)

func (r route) header(key string) http.Header {
	header := http.Header{}
	values := headerStart.Split(r.headers, -1)
	for i, match := range headerStart.FindAllStringSubmatch(r.headers, -1) {
		header.Set(match[1], strings.TrimSpace(values[i+1]))
	}
	if r.keyAsBearer && key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
	return header
}

// logged writes a line for each request at the debug level. It leaves out the
// query, the headers and the bodies, which hold keys and content.
type logged struct{ next http.RoundTripper }

func (l logged) RoundTrip(request *http.Request) (*http.Response, error) {
	began := time.Now()
	response, err := l.next.RoundTrip(request)
	status := "no answer"
	if err == nil {
		status = response.Status
	}
	slog.Debug("request", "host", request.URL.Host, "call", path.Base(request.URL.Path), "bytes", request.ContentLength, "status", status, "after", time.Since(began))
	return response, err
}
