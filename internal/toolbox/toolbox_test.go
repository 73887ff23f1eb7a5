package toolbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
)

func searchWeb(query string) Call { return callOf(WebSearch, args{"query": query}) }

func (p *project) callAll(ctx context.Context, calls ...Call) (texts []string) {
	p.CallAll(ctx, calls, func(i int, result Result) {
		equal(p.t, i, len(texts))
		texts = append(texts, result.Text)
	})
	return texts
}

func TestReadsRunTogetherAndChangesInTheirOrder(t *testing.T) {
	p := newProject(t, files{"a": "1"}, false)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	meeting := make(chan string)
	p.SearchWeb = func(ctx context.Context, query string) (string, error) {
		select { // A search ends only if another runs at the same time.
		case meeting <- query:
		case <-meeting:
		case <-ctx.Done():
		}
		return query, ctx.Err()
	}
	equal(t, p.callAll(ctx, searchWeb("x"), read("a"), searchWeb("y"), edit("a", "1", "2"), edit("a", "2", "3"), read("a"), searchWeb("v"), searchWeb("w")),
		[]string{"x", "1\t1\n", "y", "Edited a.", "Edited a.", "1\t3\n", "v", "w"})
}

func TestCallsAfterACancelAreAnsweredButNotRun(t *testing.T) {
	p := newProject(t, files{"a": "1"}, false)
	ctx, cancel := context.WithCancel(t.Context())
	p.SearchWeb = func(context.Context, string) (string, error) {
		cancel()
		return "found", nil
	}
	texts := p.callAll(ctx, edit("a", "1", "2"), searchWeb("x"), remove("a"))
	equal(t, []any{strings.Contains(texts[2], "was not run"), p.content()}, []any{true, files{"a": "2"}})
}

// Gemini CLI makes each call in a request of its own, so even edits can overlap.
func TestOverlappingEditsOfOneFileAllLand(t *testing.T) {
	p := newProject(t, files{"a": "a b c d e f g h"}, false)
	var calls sync.WaitGroup
	for letter := range strings.FieldsSeq("a b c d e f g h") {
		calls.Go(func() { p.Call(t.Context(), edit("a", letter, strings.ToUpper(letter))) })
	}
	calls.Wait()
	equal(t, p.content(), files{"a": "A B C D E F G H"})
}

func TestOnlyACircleThatBringsNothingNewIsStopped(t *testing.T) {
	p := newProject(t, files{"a": "", "b": ""}, false)
	for i := range 3 * maxRepeats {
		p.save(files{"a": fmt.Sprint(i)})
		p.callAll(t.Context(), read("a"), read("b"))
	}
	equal(t, p.CheckProgress(), nil)
	for range maxRepeats {
		p.callAll(t.Context(), read("a"), read("b"))
	}
	equal(t, fault.Is(p.CheckProgress(), fault.Blocked), true)
}

func TestLongOutputIsMaskedBeforeItIsCut(t *testing.T) {
	p, random := newProject(t, files{"a": ""}, false), fmt.Sprintf("%.18x", sha256.Sum256(nil))
	start := strings.Repeat("é", maxStreamBytes/10-10) + " ghp" + "_" + random + "\n" // The cut falls inside the token.
	text := p.CommandOutput(proc.Output{Stdout: proc.Capture{Kept: []byte(start + strings.Repeat("é\xff\n", maxStreamBytes) + "the end")}})
	equal(t, []bool{strings.Contains(text, random[:8]), utf8.ValidString(text), strings.HasSuffix(text, "the end\n"), len(text) < maxStreamBytes+200}, []bool{false, true, true, true})
}
