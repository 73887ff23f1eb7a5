package api

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/fault"
)

func TestConversationGoesOnAfterAKillAtAnyLine(t *testing.T) {
	c := newConversation(t)
	c.Script(read("picture").AndCall("list", nil).AndCall("unknown", nil), fakeapi.Say("Next.").AndCall("list", nil), fakeapi.Say("Done."))
	equal(t, c.play("first"), nil)
	stored, results := slices.Collect(bytes.Lines(c.lines)), c.lastRequest().ToolResults()
	c.Handle(fakeapi.Echo)
	for kept := range len(stored) + 1 {
		c.lines = slices.Concat(stored[:kept]...)
		calls, answered := bytes.Count(c.lines, []byte(`"functionCall"`)), bytes.Count(c.lines, []byte(`"functionResponse"`))
		equal(t, c.play("continue"), nil)
		request := c.lastRequest()
		equal(t, len(request.ToolResults()), calls)
		for i, result := range request.ToolResults() {
			if i < answered && result != results[i] || i >= answered && !strings.Contains(result, "may or may not have run") {
				t.Errorf("after line %d, call %d has the result %q", kept, i, result)
			}
		}
		equal(t, bytes.Contains(request.Body, []byte(engine.Interrupted)), kept > 1 && kept < len(stored))
	}
}

func TestUnreadableHistoryIsNamedAndLeftAlone(t *testing.T) {
	for lines, phrase := range map[string]string{`{"version":2}` + "\n": "upgrade", `{"version":1}` + "\n" + `{"content":{"ro` + "\n{}\n": "damaged"} {
		c := newConversation(t)
		c.lines = []byte(lines)
		err := c.play("hi")
		equal(t, []any{errors.Is(err, engine.ErrWithdrawn), strings.Contains(fmt.Sprint(err), phrase), string(c.lines), len(c.Requests())}, []any{true, true, lines, 0})
	}
}

func TestSignaturesOfAnotherModelAreDroppedOnce(t *testing.T) {
	c := newConversation(t)
	c.Script(read("picture"), fakeapi.Say("Done."))
	equal(t, c.play("first"), nil)
	signature := c.lastRequest().Contents[1].Parts[0].Signature
	c.Handle(func(r *fakeapi.Request) fakeapi.Reply {
		if bytes.Contains(r.Body, []byte(signature)) {
			return fakeapi.Fail(http.StatusBadRequest, "INVALID_ARGUMENT", "Corrupted thought signature.")
		}
		return []fakeapi.Reply{read("picture"), fakeapi.Say("Done.")}[r.Step()]
	})
	equal(t, errors.Join(c.play("second"), c.play("third")), nil)
	equal(t, len(c.Requests()), 2+3+2)
}

func TestOldestOutputMakesRoomAndStaysDropped(t *testing.T) {
	c := newConversation(t)
	c.engine.Models = account.Models{"gemini-test": {Window: 36_000}}
	c.Script(read("long").AndCall("list", nil), read("long"), read("long"), fakeapi.Say("Done."))
	equal(t, c.play("first"), nil)
	results := c.lastRequest().ToolResults()
	equal(t, []any{results[0], results[1], len(results[3]) > 30_000, len(c.turn.Progress.Snapshot().Notes)}, []any{droppedOutput, "long\npicture\n", true, 1})
	c.Handle(fakeapi.Echo)
	equal(t, c.play("second"), nil)
	equal(t, c.lastRequest().ToolResults(), results)

	err := c.play(strings.Repeat("too long ", 20_000))
	equal(t, []bool{fault.Is(err, fault.TooLarge), errors.Is(err, engine.ErrWithdrawn)}, []bool{true, true})
	equal(t, c.play("third"), nil)
}

func TestConversationOutlivesAToolResultThatGoogleRefuses(t *testing.T) {
	c := newConversation(t)
	c.Handle(func(r *fakeapi.Request) fakeapi.Reply {
		switch {
		case len(r.Blobs()) > 0:
			return fakeapi.Fail(http.StatusBadRequest, "INVALID_ARGUMENT", "Unable to process input image.")
		case r.Prompt() == "first" && r.Step() == 0:
			return read("picture")
		}
		return fakeapi.Echo(r)
	})
	_ = c.play("first") // It may fail, or go on without the picture.
	equal(t, c.play("go on without it"), nil)
}
