package e2e

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
)

func TestOnlyAWholeAnswerIsDone(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("a.txt", "x")
		br := b.start()
		for reason, kind := range map[string]fault.Kind{"MAX_TOKENS": fault.TooLarge, "SAFETY": fault.Blocked, "RECITATION": fault.Blocked} {
			for _, before := range [][]fakeapi.Reply{nil, {read("a.txt")}} {
				b.API.Script(append(before, fakeapi.Say("half an ans").Ending(reason))...)
				r := br.fails("gemini_prompt", args{"prompt": "x"}, kind, reason, "The answer so far")
				equal(t, r.Response, "half an ans")

				b.API.Handle(fakeapi.Echo)
				br.ok("gemini_prompt", args{"prompt": "go on", "session_id": r.SessionID})
				contains(t, string(b.lastRequest().Body), "half an ans")
			}
		}
	})
}

func TestMalformedCallIsAFailure(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.API.Script(fakeapi.Say("I will write it now.").Ending("MALFORMED_FUNCTION_CALL"))
		r := b.start().fails("gemini_task", args{"prompt": "x"}, fault.Blocked, "MALFORMED_FUNCTION_CALL")
		equal(t, r.Response, "I will write it now.")
		equal(t, r.Usage.Requests, len(b.API.Requests()))
		equal(t, r.Usage.Requests <= 4, true)
	})
}

func TestBlockedAndEmptyAnswers(t *testing.T) {
	onBothEngines(t, func(_ *testing.T, b *bed) {
		br := b.start()
		for _, reply := range []fakeapi.Reply{{BlockReason: "SAFETY"}, {FinishReason: "SAFETY"}, {}} {
			b.API.Script(reply)
			b.failsSafely(br, fault.Blocked, "no answer", "Reword")
		}
	})
}

func TestRetryReplacesABrokenStream(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		br := b.start()
		for i, retry := range []fakeapi.Reply{fakeapi.Say("the whole answer"), write("a.txt", "once")} {
			var attempts atomic.Int32
			b.steps(func(*fakeapi.Request) fakeapi.Reply {
				if attempts.Add(1) == 1 {
					return fakeapi.Reply{Parts: fakeapi.Say("a false start").Parts, Cut: true}
				}
				return retry
			}, does(fakeapi.Say("the whole answer")))
			r := br.ok("gemini_task", args{"prompt": "x"})
			equal(t, r.Response, "the whole answer")
			equal(t, r.Usage.Requests, 2+i)
		}
	})
}

func TestBrokenStreamIsNoAnswerAndRepeatsNoEdit(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("a.txt", "x")
		br := b.start()
		b.API.Script(fakeapi.Reply{Parts: fakeapi.Say("half an ans").Parts, Drop: true})
		equal(t, br.fails("gemini_prompt", args{"prompt": "x"}, fault.Unavailable).Response, "half an ans")
		// After a tool call, the CLI takes a stream that just stops for a whole one.
		b.API.Script(edit("a.txt", "x", "x+"), fakeapi.Reply{Parts: fakeapi.Say("half an ans").Parts, Cut: true})
		equal(t, br.fails("gemini_task", args{"prompt": "x"}, fault.Unavailable, "before the answer was complete").Response, "half an ans")
		equal(t, b.read("a.txt"), "x+")
	})
}

func TestNoTextIsDroppedAsNarration(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		const warning = "I will not touch the migration, because it drops a table."
		b.API.Script(together(fakeapi.Say(warning), write("a.txt", "x")), fakeapi.Say("Done."))
		equal(t, b.start().ok("gemini_task", args{"prompt": "x"}).Response, warning+"\n\nDone.")
	})
}

func TestSilenceAfterEditsIsNoted(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.API.Script(write("a.txt", "x"), fakeapi.Reply{})
		r := b.start().ok("gemini_task", args{"prompt": "x"})
		equal(t, r.Changed, []string{"a.txt"})
		contains(t, r.Note, "said nothing")
	})
}

func TestGooglesDelayIsHonoured(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		arrivals := make(chan time.Time, 2)
		b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply {
			if arrivals <- time.Now(); len(arrivals) == 1 {
				return fakeapi.RateLimited("3s")
			}
			return fakeapi.Echo(r)
		})
		r := b.start().ok("gemini_prompt", args{"prompt": "hi"})
		equal(t, r.Usage.Requests, 2)
		if first, second := <-arrivals, <-arrivals; second.Sub(first) < 3*time.Second {
			t.Errorf("the request came again after %s", second.Sub(first))
		}
	})
}

func TestRunThatGoesInCirclesIsStopped(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.write("a.txt", "a")
		b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply { return []fakeapi.Reply{read("a.txt"), search("b")}[r.Step()%2] })
		br := b.start()
		r := br.fails("gemini_prompt", args{"prompt": "x"}, fault.Blocked, "repeating", "session_id")
		equal(t, len(b.API.Requests()) < 12, true)
		b.API.Handle(fakeapi.Echo)
		br.ok("gemini_prompt", args{"prompt": "stop that", "session_id": r.SessionID})
	})
}

func TestRunStopsAtItsLimitOfRequests(t *testing.T) {
	onBothEngines(t, func(t *testing.T, b *bed) {
		b.API.Handle(func(r *fakeapi.Request) fakeapi.Reply { return search(fmt.Sprint("pattern ", r.Step())) })
		br := b.start("--wait", "10m")
		r := br.fails("gemini_prompt", args{"prompt": "x"}, fault.TooLarge, "200 requests", "session_id")
		// The CLI may have sent one more before it hears of the stop.
		if sent := len(b.API.Requests()); sent < engine.MaxRequests || sent > engine.MaxRequests+1 {
			t.Errorf("it sent %d requests", sent)
		}
		b.API.Handle(fakeapi.Echo)
		br.ok("gemini_prompt", args{"prompt": "go on", "session_id": r.SessionID})
		contains(t, string(b.lastRequest().Body), "pattern 199")
	})
}
