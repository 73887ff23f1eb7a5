package e2e

import (
	"testing"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
)

// groundedModel answers a grounded request with two passages, each from a page of
// its own. Asked to search, it does, and passes on what it is told.
func groundedModel(r *fakeapi.Request) fakeapi.Reply {
	switch {
	case r.IsSearch():
		reply := fakeapi.Say("Go née 2009. ", "It is compiled.")
		reply.Sources = []fakeapi.Source{
			{Title: "Go (language)", URI: "https://go.example/a_(b)", Supports: "It is compiled."}, {Title: "History", URI: "https://history.example", Supports: "Go née 2009."},
		}
		return reply
	case r.Step() == 0:
		return fakeapi.Call("web_search", args{"query": "Go"})
	}
	return fakeapi.Say(r.ToolResults()[0])
}

var groundedSources = []engine.Source{{Title: "Go (language)", URL: "https://go.example/a_(b)"}, {Title: "History", URL: "https://history.example"}}

func TestSearchCitesItsSources(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("private-name.txt", secret)
		b.write("GEMINI.md", secret)
		b.write("~/.gemini/GEMINI.md", secret)
		b.API.Handle(groundedModel)
		br := b.start()
		r := br.ok("gemini_search", args{"query": "/what is Go?"})
		contains(t, r.Response, "Go née 2009.[2] It is compiled.[1]")
		equal(t, r.Sources, groundedSources)
		equal(t, r.Tools, map[string]int{"web_search": 1})
		equal(t, r.Note, "")
		contains(t, r.Text, "https://history.example")
		lacks(t, b.sentToModel(), secret, "private-name", b.Project)

		limit := map[engine.Name]struct{ requests, bytes int }{engine.API: {1, 2000}, engine.CLI: {3, 12_000}}[b.engine]
		if requests, size := len(b.API.Requests()), len(b.sentToModel()); requests > limit.requests || size > limit.bytes {
			t.Errorf("the search took %d requests and %d bytes", requests, size)
		}
		r.Usage.USD = 0
		equal(t, r.Usage, usageOf(b.API.Requests()))

		b.API.Handle(fakeapi.Echo)
		r = br.ok("gemini_search", args{"query": "2+2"})
		contains(t, r.Text, "without searching")
		equal(t, r.Sources, nil)
	})
}

func TestModelMaySearchTheWeb(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.API.Handle(groundedModel)
		r := b.start().ok("gemini_prompt", args{"prompt": "What is Go?"})
		contains(t, r.Response, "It is compiled.[1]", "[2] History")
		equal(t, r.Sources, groundedSources)
		r.Usage.USD = 0
		equal(t, r.Usage, usageOf(b.API.Requests()))
	})
}

func TestFailingSearchIsNoStorm(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		br := b.start()
		for kind, failure := range map[fault.Kind]fakeapi.Reply{fault.Model: fakeapi.Fail(404, "NOT_FOUND", "models/x is not found"), fault.Quota: fakeapi.DailyQuota()} {
			b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
				if r.IsSearch() {
					return failure
				}
				return groundedModel(r)
			})
			if sent := len(b.requestsDuring(func() { br.fails("gemini_search", args{"query": "Go"}, kind) })); sent > 15 {
				t.Errorf("a search that failed with %s took %d requests", kind, sent)
			}
		}
		b.API.Handle(groundedModel)
		equal(t, br.ok("gemini_search", args{"query": "Go"}).Sources, groundedSources)
	})
}
