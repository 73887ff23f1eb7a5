package e2e

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/testbed"
	"gemini-bridge/internal/transport"
)

const httpInitialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`

// join connects one more client to a bridge that serves HTTP.
func (br *bridge) join(options ...testbed.Option) *bridge {
	br.t.Helper()
	client, err := testbed.Connect(br.t.Context(), testbed.HTTPTransport(br.URL), options...)
	must(br.t, err)
	br.t.Cleanup(func() { _ = client.Close() })
	return &bridge{client, br.t}
}

// listen starts a bridge on a free port, with no client.
func (b *bed) listen(flags ...string) *testbed.Client {
	b.t.Helper()
	server, err := testbed.StartHTTP(b.Command(binary, append([]string{"serve", "--http", "127.0.0.1:0"}, flags...)...))
	must(b.t, err)
	b.t.Cleanup(func() { must(b.t, server.Close()) })
	return server
}

type httpHeaders = map[string]string

// httpStatus posts a body and returns the status of the reply.
func httpStatus(t *testing.T, client *http.Client, url, body string, headers httpHeaders) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	must(t, err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	request.Host = headers["Host"]
	response, err := client.Do(request)
	must(t, err)
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}

func TestHTTPClientsOfEveryRevisionShareOneWorker(t *testing.T) {
	b := newBedOn(t, engine.CLI)
	first := b.startWith(testbed.LaunchHTTP, nil)
	session := first.ok("gemini_prompt", args{"prompt": "first"}).SessionID
	for _, revision := range mcp.SupportedProtocolVersions() {
		br := first.join(testbed.Revision(revision))
		equal(t, br.Session.InitializeResult().ProtocolVersion, revision)
		equal(t, br.ok("gemini_prompt", args{"prompt": revision, "session_id": session}).Response, "echo: "+revision)
	}
	workers := b.Workers()
	equal(t, len(workers), 1)
	environment := b.read("/proc/" + strconv.Itoa(workers[0]) + "/environ")
	lacks(t, environment+first.Stderr.String(), testbed.Token)
}

func TestHTTPProgressCancellationAndShutdown(t *testing.T) {
	b := newBed(t)
	b.write("notes.txt", "text")
	b.API.Script(read("notes.txt"), fakeapi.Say("partial").Until(t.Context().Done()))
	server := b.startWith(testbed.LaunchHTTP, []string{"--wait", "10m"})
	for i, revision := range []string{latestRevision, sessionRevision} {
		br := server.join(testbed.Revision(revision))
		ctx, cancel := context.WithCancel(t.Context())
		go func() { _, _ = br.Call(ctx, "gemini_prompt", args{"prompt": "slow"}) }()
		eventually(t, "progress while the call is open", func() bool { return len(br.Progress()) > 0 && len(b.API.Requests()) == 2*(i+1) })
		cancel()
		<-b.lastRequest().Gone
		eventually(t, "the job to end", func() bool { return strings.Count(br.ok("gemini_job", nil).Text, `"cancelled"`) == i+1 })
	}
	equal(t, server.Progress(), nil)

	id := server.ok("gemini_prompt", args{"prompt": "slow", "background": true}).JobID
	must(t, server.Close())
	eventually(t, "every process to end", func() bool { return len(b.Processes()) == 0 })
	equal(t, b.start().call("gemini_job", args{"job_id": id}).Status, job.Interrupted)
}

func TestHTTPGuard(t *testing.T) {
	b := newBed(t)
	b.Env["GEMINI_BRIDGE_TOKEN"] = testbed.Token
	url := b.listen().URL
	origin := strings.TrimSuffix(url, "/mcp")
	const bearer = "Bearer " + testbed.Token
	for want, cases := range map[int][]httpHeaders{
		http.StatusOK: {
			{"Authorization": bearer}, {"Authorization": "bearer  " + testbed.Token},
			{"Authorization": bearer, "Origin": origin},
			{"Authorization": bearer, "Host": "LOCALHOST:1"}, {"Authorization": bearer, "Host": "[::1]:1"},
		},
		http.StatusUnauthorized: {
			{}, {"Mcp-Protocol-Version": latestRevision}, {"Authorization": "Bearer"}, {"Authorization": testbed.Token},
			{"Authorization": bearer + "x"}, {"Authorization": bearer[:len(bearer)-1]}, {"Authorization": "Basic " + testbed.Token},
		},
		http.StatusForbidden: {
			{"Authorization": bearer, "Origin": "https://example.com"}, {"Authorization": bearer, "Origin": "null"},
			{"Authorization": bearer, "Origin": "http://127.0.0.1:1"},
			{"Authorization": bearer, "Host": "example.com"}, {"Authorization": bearer, "Host": "localhost.example.com"},
			{"Authorization": bearer, "Host": "example.com", "Origin": "http://example.com", "Mcp-Protocol-Version": latestRevision},
		},
	} {
		for _, headers := range cases {
			if got := httpStatus(t, http.DefaultClient, url, httpInitialize, headers); got != want {
				t.Errorf("%v: got status %d, want %d", headers, got, want)
			}
		}
	}

	client := &http.Client{Transport: testbed.WithToken{}}
	equal(t, httpStatus(t, client, origin+"/sse", httpInitialize, nil), http.StatusNotFound)
	for _, revision := range []string{latestRevision, sessionRevision} {
		headers := httpHeaders{"Mcp-Protocol-Version": revision}
		equal(t, httpStatus(t, client, url, "{", headers), http.StatusBadRequest)
		equal(t, httpStatus(t, client, url, strings.Repeat(" ", transport.MaxMessageBytes+1), headers), http.StatusRequestEntityTooLarge)
	}
	equal(t, httpStatus(t, client, url, httpInitialize+strings.Repeat(" ", 5<<20), nil), http.StatusOK)
}

func TestHTTPGeneratesAPrivateTokenOnce(t *testing.T) {
	b := newBed(t)
	b.Env["GEMINI_BRIDGE_STATE_DIR"] = b.path("state")
	file := b.path("state/http-token")
	first := b.listen()
	token := strings.TrimSpace(b.read(file))
	contains(t, first.Stderr.String(), file)
	lacks(t, first.Stderr.String(), token)
	info, err := os.Stat(file)
	must(t, err)
	equal(t, info.Mode().Perm(), 0o600)

	b.write(file, "\uFEFF"+token+"\r\n")
	for _, server := range []*testbed.Client{first, b.listen()} {
		equal(t, httpStatus(t, http.DefaultClient, server.URL, httpInitialize, httpHeaders{"Authorization": "Bearer " + token}), http.StatusOK)
		equal(t, httpStatus(t, http.DefaultClient, server.URL, httpInitialize, nil), http.StatusUnauthorized)
	}
	b.start().fails("gemini_prompt", args{"prompt": "x", "attachments": file}, fault.Denied, "secret")

	b.write(file, "\n")
	b.refusesToListen("must hold one token", "--http", "127.0.0.1:0")
	b.write(file, token)
	must(t, os.Chmod(file, 0o644))
	b.refusesToListen("other users may read", "--http", "127.0.0.1:0")
}

func (b *bed) refusesToListen(phrase string, flags ...string) {
	b.t.Helper()
	_, stderr, exitCode := b.run("", flags...)
	contains(b.t, stderr, phrase)
	equal(b.t, exitCode, 1)
}

func TestHTTPRefusesBadAddresses(t *testing.T) {
	b := newBed(t)
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		b.refusesToListen("needs TLS", "--http", address)
	}
	b.refusesToListen("such as 127.0.0.1:8765", "--http", "8765")
	b.refusesToListen("needs both", "--http", "127.0.0.1:0", "--tls-cert", "cert.pem")
	b.refusesToListen("matching pair", "--http", "127.0.0.1:0", "--tls-cert", "cert.pem", "--tls-key", "key.pem")
	b.refusesToListen("Choose another address", "--http", strings.TrimPrefix(b.API.URL, "http://"))
}

func TestHTTPWithTLS(t *testing.T) {
	b := newBed(t)
	// This lends its certificate, which names 127.0.0.1 and example.com, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	b.write("~/key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	b.write("~/cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	flags := []string{"--tls-cert", "~/cert.pem", "--tls-key", "~/key.pem"}

	b.Env["GEMINI_BRIDGE_TOKEN"] = "short"
	b.refusesToListen("at least 16 characters", append(flags, "--http", ":0")...)

	url := b.listen(flags...).URL
	contains(t, url, "https://")
	for host, want := range map[string]int{"": http.StatusOK, "example.com:8765": http.StatusOK, "example.org": http.StatusForbidden} {
		equal(t, httpStatus(t, lender.Client(), url, httpInitialize, httpHeaders{"Authorization": "Bearer short", "Host": host}), want)
	}
	equal(t, httpStatus(t, lender.Client(), url, httpInitialize, nil), http.StatusUnauthorized)
}

func TestHTTPOutlivesItsTerminalUnderNohup(t *testing.T) {
	b := newBed(t)
	client, err := testbed.LaunchHTTP(t.Context(), b.Command("nohup", binary))
	must(t, err)
	defer client.Close()
	must(t, client.Cmd.Process.Signal(syscall.SIGHUP))
	equal(t, (&bridge{client, t}).ok("gemini_prompt", args{"prompt": "there?"}).Response, "echo: there?")
}
