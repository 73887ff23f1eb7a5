package engine

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/fault"
)

func newProgress() *Progress {
	return &Progress{Doing: func(string) {}, Prices: account.Models{"priced": {Input: 1, Output: 1}}}
}

func TestAnswerHasEveryReplyButTheDiscardedOnes(t *testing.T) {
	p := newProgress()
	for _, step := range []struct {
		text string
		then func()
	}{{"first\n", p.EndReply}, {" \n", p.EndReply}, {"broken", p.DiscardReply}, {"  last\n", func() {}}} {
		if err := p.Write(step.text); err != nil {
			t.Fatal(err)
		}
		step.then()
	}
	if got := p.Snapshot().Text; got != "first\n\n  last\n" {
		t.Errorf("got %q", got)
	}
	if err := p.Write(strings.Repeat("x", maxResponse-len("  last\n"))); !fault.Is(err, fault.TooLarge) {
		t.Errorf("earlier replies do not count towards the limit: got %v", err)
	}
}

func TestCostIsWholeOrAbsent(t *testing.T) {
	for _, c := range []struct {
		model  string
		tokens int
		billed bool
		usd    float64
	}{{"priced", 1000, true, 0.002}, {"unknown", 0, true, 0.001}, {"unknown", 1, true, 0}, {"priced", 1, false, 0}} {
		p := newProgress()
		p.Spend("priced", account.Usage{Requests: 1, Input: 1000}, true)
		p.Spend(c.model, account.Usage{Requests: 1, Thinking: c.tokens}, c.billed)
		if got := p.Snapshot().Usage; got.USD != c.usd || got.Requests != 2 {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestParallelSearchesShareOneAccount(t *testing.T) {
	p := newProgress()
	var searches sync.WaitGroup
	for i := range MaxRequests - 1 {
		searches.Go(func() {
			source := Source{URL: fmt.Sprint(i % 7)}
			p.Spend("priced", account.Usage{Requests: 1}, true)
			p.Note("Once.")
			if number := p.Cite(source); p.Snapshot().Sources[number-1] != source {
				t.Errorf("%v has the number %d", source, number)
			}
		})
	}
	searches.Wait()
	if s := p.Snapshot(); len(s.Sources) != 7 || len(s.Notes) != 1 || p.CheckRequests(0) != nil || p.CheckRequests(1) == nil {
		t.Errorf("got %+v", s)
	}
}
