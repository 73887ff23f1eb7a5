package fault

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
)

const value = "PRIVATE. VALUE"

func TestReasonHoldsNoValue(t *testing.T) {
	refusal := New(Denied, "%q is %w. Ask for %s", value, errors.New("outside"), value)
	for _, c := range []struct {
		err  error
		want string
	}{
		{refusal, "… is outside"},
		{From(fmt.Errorf("%s: %w", value, refusal)), "… is outside"},
		{errors.Join(errors.New(value), refusal), "… is outside"},
		{New(Denied, "verify %s: %w", value, refusal), "verify …: … is outside"},
		{New(Denied, "%.3q %5d %x %v 100%%", value, 7, []byte(value), []string{value}), "… … … … 100%"},
		{New(Denied, "cannot write: %w", &fs.PathError{Op: "open", Path: value, Err: fs.ErrPermission}), "cannot write: permission denied"},
		{&Error{Kind: Denied, Message: value}, "denied"}, // This is the form of one that a record holds.
	} {
		if got := Reason(c.err); got != c.want {
			t.Errorf("%v: got %q, want %q", c.err, got, c.want)
		}
	}
}

func TestReasonHoldsNoValueOfAJoinedError(t *testing.T) {
	refusal := &fs.PathError{Op: "open", Path: value, Err: fs.ErrPermission}
	for _, err := range []error{errors.Join(refusal, nil), fmt.Errorf("%s: %w: %w", value, fs.ErrPermission, fs.ErrClosed)} {
		if got := Reason(err); strings.Contains(got, "PRIVATE") {
			t.Errorf("got %q", got)
		}
	}
}
