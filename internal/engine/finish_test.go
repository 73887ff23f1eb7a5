package engine

import (
	"errors"
	"testing"

	"gemini-bridge/internal/fault"
)

func TestOnlyAWholeReplyEndsWell(t *testing.T) {
	for ending, want := range map[Ending]struct {
		kind  fault.Kind
		retry bool
	}{
		{Reason: "STOP"}:                      {},
		{Reason: "STOP", IsEmpty: true}:       {fault.Blocked, true},
		{}:                                    {fault.Unavailable, true},
		{Reason: "MAX_TOKENS", IsEmpty: true}: {fault.TooLarge, false},
		{Reason: "MALFORMED_FUNCTION_CALL"}:   {fault.Blocked, true},
		{Reason: "SAFETY", IsEmpty: true}:     {fault.Blocked, false},
		{Reason: "A_REASON_OF_NEXT_YEAR"}:     {fault.Blocked, false},
	} {
		err := ending.Err()
		if err == nil && want.kind != "" || err != nil && !fault.Is(err, want.kind) || ending.IsWorthRetrying() != want.retry {
			t.Errorf("%+v: got %v, and retry is %t", ending, err, ending.IsWorthRetrying())
		}
		// A task that has made edits forgives ErrEmpty, so no other ending may be taken for it.
		if errors.Is(err, ErrEmpty) != (ending == Ending{"STOP", true}) {
			t.Errorf("%+v: got %v", ending, err)
		}
	}
}
