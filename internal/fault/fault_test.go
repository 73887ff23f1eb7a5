package fault

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
)

func TestFromKeepsTheMessageAndFindsTheKind(t *testing.T) {
	for want, err := range map[Kind]error{
		Quota:       fmt.Errorf("outer: %w", New(Quota, "used up")),
		Auth:        New(Auth, "the first kind wins: %w", New(Timeout, "slow")),
		Invalid:     &fs.PathError{Op: "open", Path: "a", Err: fs.ErrNotExist},
		Denied:      errors.Join(errors.New("other"), fs.ErrPermission),
		Unavailable: errors.New("unknown"),
	} {
		if got := From(err); got.Kind != want || got.Message != err.Error() || !errors.Is(got, err) || !Is(err, want) {
			t.Errorf("%v: got %+v, want %s", err, got, want)
		}
	}
	if From(nil) != nil || Is(nil, Unavailable) {
		t.Error("nil counts as a failure")
	}
}

func TestGuardKeepsAPanicsWordsFromTheCaller(t *testing.T) {
	err := Guard("a search", func() error { panic("private words") })
	if !Is(err, Crashed) || !strings.Contains(err.Error(), "a search") || strings.Contains(err.Error(), "private") {
		t.Errorf("got %v", err)
	}
}

func TestQuoting(t *testing.T) {
	for _, c := range [][2]string{
		{Shorten(" one\r\n\ttwo "), "one two"},
		{Shorten(strings.Repeat("你", 200)), strings.Repeat("你", 200)},
		{Shorten(strings.Repeat("你", 50_000)), strings.Repeat("你", 200) + "…"},
		{Redact("?key=AI" + "zaSy-a_1&b Bearer ya" + "29.a.b-c end"), "?key=[key]&b Bearer [key] end"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
