package proc

import (
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
)

func TestStartAndEndLosesOnlyTheMiddleAndSaysSo(t *testing.T) {
	const start = "start"
	end := strings.Repeat("x", endSize-3) + "end"
	for stream, want := range map[string]string{
		"": "", start: start, start + "!": start + "!", start + end: start + end,
		start + "!" + end:       start + "\n[1 bytes are cut]\n" + end,
		start + end + end + end: fmt.Sprintf("%s\n[%d bytes are cut]\n%s", start, 2*endSize, end),
	} {
		// A pipe gives its content in small pieces, and a string all at once.
		for _, reader := range []io.Reader{strings.NewReader(stream), io.LimitReader(strings.NewReader(stream), math.MaxInt64)} {
			if got := capture(reader, len(start)).StartAndEnd(); got != want {
				t.Errorf("%d bytes: got %d, which start with %.40q", len(stream), len(got), got)
			}
		}
	}
}
