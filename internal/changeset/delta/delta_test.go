package delta

import (
	"bytes"
	"testing"

	"gemini-bridge/internal/workspace"
)

func FuzzDelta(f *testing.F) {
	f.Add([]byte("a\nb\n"), []byte("a\nx\nb"), 2000)
	f.Fuzz(func(t *testing.T, old, next []byte, repeat int) {
		repeat = min(max(repeat, 1), 1+20_000/(1+len(old)+len(next)))
		old, next = bytes.Repeat(old, repeat), bytes.Repeat(next, repeat)
		if got, err := Encode(old, workspace.File{Exists: true, Data: next}).Decode(old); err != nil || !bytes.Equal(got.Data, next) {
			t.Fatalf("the content comes back as %q, %v", got.Data, err)
		}
	})
}
