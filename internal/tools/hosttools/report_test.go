package hosttools

import (
	"testing"

	"gemini-bridge/internal/proc"
)

func TestClipStreamCountsAllThatIsMissing(t *testing.T) {
	for want, stream := range map[string]proc.Capture{
		"éé":                           {Kept: []byte("éé")},
		"éé\n[cut: 1 more characters]": {Kept: []byte("ééé")},
		"éé\n[cut: 12 more bytes]":     {Kept: []byte("ééé"), Dropped: 10},
	} {
		if got := clipStream(stream, 2); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
