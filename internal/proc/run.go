package proc

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"
	"time"
)

// drainLimit bounds the wait for output pipes that something outside the tree
// still holds open.
const drainLimit = 200 * time.Millisecond

// Output is what a finished program left.
type Output struct {
	ExitCode       int
	Stdout, Stderr Capture
}

// Capture is the start of an output stream, and its end.
type Capture struct {
	Kept    []byte
	Dropped int64  // bytes that came after Kept
	End     []byte // the last of those, up to endSize
}

const endSize = 128 << 10

// Run runs command to its end, feeding it stdin and keeping up to limit bytes
// of each output stream. If ctx ends first, the tree is stopped and the output
// so far comes back with the context's cause.
func (s *Supervisor) Run(ctx context.Context, command Command, stdin string, limit int) (Output, error) {
	p, err := s.Start(command)
	if err != nil {
		return Output{}, err
	}
	defer p.Stop()

	var out Output
	var streams sync.WaitGroup
	streams.Go(func() { out.Stdout = capture(p.Stdout, limit) })
	streams.Go(func() { out.Stderr = capture(p.Stderr, limit) })
	streams.Go(func() {
		_, _ = io.WriteString(p.Stdin, stdin) // A program need not read its input.
		closeFiles(p.Stdin)
	})

	select {
	case <-p.Done():
	case <-ctx.Done():
		err = context.Cause(ctx)
		p.end()
	}
	giveUp := time.AfterFunc(drainLimit, p.Stop)
	defer giveUp.Stop()
	streams.Wait()
	out.ExitCode = p.ExitCode()
	return out, err
}

// StartAndEnd returns the whole stream or, if some of its middle was lost, the rest with a remark there.
func (c Capture) StartAndEnd() string {
	if lost := c.Dropped - int64(len(c.End)); lost > 0 {
		return fmt.Sprintf("%s\n[%d bytes are cut]\n%s", c.Kept, lost, c.End)
	}
	return string(c.Kept) + string(c.End)
}

func capture(stream io.Reader, limit int) Capture {
	kept, _ := io.ReadAll(io.LimitReader(stream, int64(limit)))
	end := Tail{Size: endSize}
	dropped, _ := io.Copy(&end, stream)
	return Capture{Kept: kept, Dropped: dropped, End: end.kept}
}

// Tail keeps the end of what is written to it: the part of a log that says why
// a program failed. The zero value is ready, and safe for concurrent use.
type Tail struct {
	Size int // how much it keeps; 0 is 8 KB

	mu   sync.Mutex
	kept []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	tailSize := cmp.Or(t.Size, 8<<10)
	t.kept = append(t.kept, p[max(0, len(p)-tailSize):]...)
	t.kept = t.kept[max(0, len(t.kept)-tailSize):]
	return len(p), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.kept)
}
