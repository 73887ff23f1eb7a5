//go:build unix

package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

var errSilence = engine.Ending{Reason: "STOP", IsEmpty: true}.Err()

func TestProposalOutlivesAQuestionAndAFailure(t *testing.T) {
	b := newBed(t)
	b.writes("a", nil)
	id := b.ok(Request{Access: workspace.Edit, Apply: new(false)}).SessionID
	b.ok(Request{SessionID: id})
	b.writes("b", context.Canceled)
	answer, _ := b.do(Request{SessionID: id, Access: workspace.Edit})
	equal(t, []any{len(answer.Changed), len(answer.Stat), b.Recover("3", Answer{}).Proposed}, []any{0, 2, answer.Proposed})

	_, err := b.do(Request{SessionID: id, Access: workspace.Edit, Apply: new(true)})
	equal(t, strings.Contains(fmt.Sprint(err), `job_id "3"`), true)
	answer, _, err = b.Apply(t.Context(), "3", false)
	equal(t, []any{answer.Changed, err}, []any{[]string{"a", "b"}, nil})
	b.writes("c", errSilence)
	answer = b.ok(Request{SessionID: id, Access: workspace.Edit})
	equal(t, []any{answer.Changed, answer.Proposed, strings.Contains(answer.Note, "said nothing")}, []any{[]string{"c"}, "", true})
}

func TestVerify(t *testing.T) {
	for _, c := range []struct {
		command         string
		failure         error // of the model's turns
		kind            fault.Kind
		turns, attempts int
	}{
		{"grep 3 a", nil, "", 3, 3},
		{"yes é | head -n 5000; kill -9 $$", nil, fault.VerifyFailed, 3, 3},
		{"true", fault.New(fault.Quota, "used up"), fault.Quota, 1, 0},
	} {
		b := newBed(t)
		b.writes("a", c.failure)
		answer, err := b.do(Request{Access: workspace.Full, Verify: c.command})
		equal(t, []any{err == nil || fault.Is(err, c.kind), err == nil, len(b.turns), answer.Changed}, []any{true, c.kind == "", c.turns, []string{"a"}})
		if v := answer.Verify; (v != nil) != (c.attempts > 0) || v != nil && (v.Attempts != c.attempts || len(v.Output) > maxVerifyOutput || !utf8.ValidString(v.Output)) {
			t.Errorf("%s: got %+v", c.command, v)
		}
	}
}

func TestSilenceIsAFailureWhereOnlyAnEarlierTurnMadeChanges(t *testing.T) {
	b := newBed(t)
	b.writes("a", nil)
	id := b.ok(Request{Access: workspace.Edit, Apply: new(false)}).SessionID
	b.play = func(engine.Turn) error { return errSilence }
	if answer, err := b.do(Request{SessionID: id, Access: workspace.Edit}); !errors.Is(err, engine.ErrEmpty) {
		t.Errorf("got %v, with the note %q", err, answer.Note)
	}
}
