package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"
	"golang.org/x/text/width"
)

// asTerminal returns a reader or writer as a file, if that is a terminal.
func asTerminal(stream any) (*os.File, bool) {
	file, ok := stream.(*os.File)
	return file, ok && term.IsTerminal(int(file.Fd()))
}

func isInteractive(input io.Reader) bool {
	_, ok := asTerminal(input)
	return ok
}

// progressLine is one line of a terminal that shows a clock and the latest
// activity. The zero value is ready for use.
type progressLine struct{ activity atomic.Pointer[string] }

func (p *progressLine) set(activity string) { p.activity.Store(&activity) }

// show draws the line, if out is a terminal, until erase is called.
func (p *progressLine) show(out io.Writer) (erase func()) {
	p.set("Working")
	var drawing sync.WaitGroup
	done := make(chan struct{})
	if terminal, ok := asTerminal(out); ok {
		drawing.Go(func() { p.draw(terminal, done) })
	}
	return func() {
		close(done)
		drawing.Wait()
	}
}

// draw needs only a carriage return of the terminal, so old Windows consoles can show it too.
func (p *progressLine) draw(terminal *os.File, done <-chan struct{}) {
	const spinner = `|/-\`
	began, ticker := time.Now(), time.NewTicker(100*time.Millisecond)
	defer ticker.Stop()
	for frame := 0; ; frame++ {
		select {
		case <-ticker.C:
			line := fmt.Sprintf("%c %s %s", spinner[frame%len(spinner)], time.Since(began).Truncate(time.Second), *p.activity.Load())
			_, _ = io.WriteString(terminal, "\r"+fill(line, columns(terminal))+"\r")
		case <-done:
			_, _ = io.WriteString(terminal, "\r"+fill("", columns(terminal))+"\r")
			return
		}
	}
}

// columns returns how much of a line can be used without wrapping.
func columns(terminal *os.File) int {
	count, _, err := term.GetSize(int(terminal.Fd()))
	if err != nil || count == 0 {
		count = 80
	}
	return max(0, count-1)
}

// fill cuts or pads text to one line of that many columns.
func fill(text string, columns int) string {
	var line strings.Builder
	for _, r := range strings.Join(strings.Fields(harmless(text)), " ") {
		needed := 1
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			needed = 2
		}
		if needed > columns {
			break
		}
		line.WriteRune(r)
		columns -= needed
	}
	return line.String() + strings.Repeat(" ", columns)
}
