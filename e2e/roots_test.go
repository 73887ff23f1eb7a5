//nolint:staticcheck // MCP deprecated roots in 2026-07-28, but today's clients offer them.
package e2e

import (
	"context"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/testbed"
)

// offeredRoots are a client's roots, and a count of how often it was asked for them.
type offeredRoots struct {
	uris  []string
	asked atomic.Int64
}

func rootURI(dir string) string { return (&url.URL{Scheme: "file", Path: dir}).String() }

func (o *offeredRoots) offer(c *testbed.Client) {
	for _, uri := range o.uris {
		c.MCP.AddRoots(&mcp.Root{URI: uri})
	}
	c.MCP.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == "roots/list" {
				o.asked.Add(1)
			}
			return next(ctx, method, request)
		}
	})
}

// sharedFolders starts no CLI if the bridge has the flags [withoutCLI].
func (br *bridge) sharedFolders() []string {
	br.t.Helper()
	var status struct{ Roots []string }
	must(br.t, br.call("gemini_status", nil).Decode(&status))
	return status.Roots
}

var withoutCLI = []string{"--gemini", "/nonexistent/gemini"}

func TestRootsFollowTheClient(t *testing.T) {
	for _, revision := range []string{latestRevision, sessionRevision} {
		t.Run(revision, func(t *testing.T) {
			b := newBed(t)
			first, second := b.path("~/my app 100%"), b.path("~/other")
			b.write(first+"/a.txt", "from the first")
			b.write(second+"/b.txt", "from the second")
			roots := &offeredRoots{uris: []string{rootURI(first)}}
			br := b.startWith(testbed.Launch, nil, testbed.Revision(revision), roots.offer)
			br.toolNames()
			equal(t, roots.asked.Load(), 0)

			session := br.ok("gemini_prompt", args{"prompt": "x", "cwd": first, "attachments": "a.txt"}).SessionID
			contains(t, b.sentToModel(), "from the first")
			const calls = 20
			for range calls {
				br.ok("gemini_job", nil)
			}
			if asked := roots.asked.Load(); asked > 2 { // Twice if the machine is slow enough for the answer to age.
				t.Errorf("%d calls asked for the roots %d times", calls, asked)
			}
			br.fails("gemini_prompt", args{"prompt": "x", "cwd": second}, fault.Denied, "--root")

			br.MCP.RemoveRoots(rootURI(first))
			br.MCP.AddRoots(&mcp.Root{URI: rootURI(second)})
			br.fails("gemini_prompt", args{"prompt": "x", "cwd": second, "attachments": "missing.txt"}, fault.Invalid, "does not exist")
			br.fails("gemini_prompt", args{"prompt": "x", "attachments": first + "/a.txt"}, fault.Denied, b.Project+", "+second)
			br.fails("gemini_prompt", args{"prompt": "x", "session_id": session}, fault.Denied, "--root")
			equal(t, len(b.API.Requests()), 1)
		})
	}
}

func TestRootsThatAreNoProjectAreNotShared(t *testing.T) {
	b := newBed(t)
	b.write("~/app/file", "")
	b.write("~/remote/file", "")
	b.link("~/app/home", b.Home)
	roots := &offeredRoots{uris: []string{
		"file:///", rootURI(b.Home), rootURI(b.Dir), "file:///etc", rootURI(b.path("~/app/home")), rootURI(b.path("~/app") + "/.."),
		rootURI(b.path("~/missing")), rootURI(b.path("~/app/file")), "file:app", "file://", "%",
		"file://server" + b.path("~/remote"), "vscode-remote://ssh" + b.path("~/remote"),
		"file://localhost" + b.path("~/app") + "/",
	}}
	b.Project = "/" // as a desktop app launches it
	for _, revision := range []string{latestRevision, sessionRevision} {
		br := b.startWith(testbed.Launch, withoutCLI, testbed.Revision(revision), roots.offer)
		var together sync.WaitGroup
		for range 4 {
			together.Go(func() { equal(t, br.sharedFolders(), []string{b.path("~/app")}) })
		}
		together.Wait()
		must(t, br.Close())
		contains(t, br.Stderr.String(), "is not shared", "folder="+b.Home+" ")
	}
}

func TestRootsOfTheClientYieldToSettingsAndHTTP(t *testing.T) {
	b := newBed(t)
	b.write("~/app/file", "")
	roots := &offeredRoots{uris: []string{rootURI(b.path("~/app"))}}
	for _, revision := range []string{latestRevision, sessionRevision} {
		configured := b.startWith(testbed.Launch, append([]string{"--root", b.Project}, withoutCLI...), testbed.Revision(revision), roots.offer)
		equal(t, configured.sharedFolders(), []string{b.Project})
		equal(t, b.startWith(testbed.LaunchHTTP, withoutCLI, testbed.Revision(revision), roots.offer).sharedFolders(), []string{b.Project})
	}
	equal(t, roots.asked.Load(), 0)
}

func TestRootsThatNeverComeDoNotFailTheCall(t *testing.T) {
	b := newBed(t)
	const call = `{"jsonrpc":"2.0","id":"call","method":"tools/call","params":{"name":"gemini_job"}}`
	refusing, silent, rootless := b.wire(), b.wire(), b.wire()

	refusing.initialize(sessionRevision, `{"roots":{}}`)
	question := refusing.exchange(call)
	equal(t, question.Method, "roots/list")
	contains(t, string(refusing.exchange(`{"jsonrpc":"2.0","id":`+string(question.ID)+`,"error":{"code":-32601,"message":"no"}}`).Result), "jobs")
	contains(t, string(refusing.exchange(call).Result), "jobs")

	silent.initialize(sessionRevision, `{"roots":{}}`)
	reply := silent.exchange(call)
	for reply.Method != "" {
		reply = silent.read()
	}
	contains(t, string(reply.Result), "jobs")

	contains(t, string(rootless.request(args{}, "tools/call", args{"name": "gemini_job"}).Result), "jobs")
}

func TestRootsStandInForCoworkPaths(t *testing.T) {
	b := newBed(t)
	b.write("~/work/site/index.html", "the host's page")
	b.write("~/work/twin/x", "")
	b.write("~/play/twin/x", "")
	b.write("~/work/private.txt", "")
	br := b.start("--root", "~/work/site", "--root", "~/work/twin", "--root", "~/play/twin")
	for _, mount := range []string{"/sessions/calm-bold-fermi/mnt/", "/home/no-such-user/mnt/"} {
		br.ok("gemini_prompt", args{"prompt": "x", "cwd": mount + "site", "attachments": mount + "site/*.html"})
		contains(t, string(b.lastRequest().Body), "the host's page")
		br.fails("gemini_prompt", args{"prompt": "x", "cwd": mount + "twin"}, fault.Denied, "Cowork", "2 of the shared folders", "on the host")
		br.fails("gemini_prompt", args{"prompt": "x", "attachments": mount + "uploads/a.pdf"}, fault.Denied, "Cowork", "on the host")
		br.fails("gemini_prompt", args{"prompt": "x", "attachments": mount + "site/../private.txt"}, fault.Denied)
	}
}
