package store

import (
	"log/slog"
	"slices"
	"sync"
)

// maxUnsaved is how many bytes a [Buffered] holds. Past that, a write fails.
const maxUnsaved = 128 << 20

// Buffered is a [Dir] that keeps in memory what the disk refuses, and stores it
// with the file's next write. So a full disk does not cost a running server its
// records. It is safe for concurrent use, with one writer for each file.
type Buffered struct {
	*Dir

	mu      sync.Mutex
	unsaved map[string][]byte // by name: the whole of a written file, or the end of an appended one
	warn    sync.Once
}

// Write is [Dir.Write].
func (b *Buffered) Write(name string, content []byte) error {
	return b.settle(name, content, b.Dir.Write(name, content))
}

// Read is [Dir.Read].
func (b *Buffered) Read(name string) ([]byte, error) {
	if content := b.held(name); content != nil {
		return content, nil
	}
	return b.Dir.Read(name)
}

// Append is [Dir.Append].
func (b *Buffered) Append(name string, lines []byte) error {
	if earlier := b.held(name); earlier != nil {
		lines = slices.Concat(earlier, lines)
	}
	return b.settle(name, lines, b.Dir.Append(name, lines))
}

// ReadLines is [Dir.ReadLines].
func (b *Buffered) ReadLines(name string) ([]byte, error) {
	lines, err := b.Dir.ReadLines(name)
	if rest := b.held(name); rest != nil {
		return append(lines, rest...), nil
	}
	return lines, err
}

func (b *Buffered) held(name string) []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.unsaved[name]
}

// settle holds content if writing it failed with err, and otherwise forgets what was held.
func (b *Buffered) settle(name string, content []byte, err error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err == nil {
		delete(b.unsaved, name)
		return nil
	}
	total := len(content) - len(b.unsaved[name])
	for _, held := range b.unsaved {
		total += len(held)
	}
	if total > maxUnsaved {
		return err
	}
	b.warn.Do(func() {
		slog.Warn("cannot store a record; it stays in memory until the disk has room", "folder", b.Path, "error", err)
	})
	if b.unsaved == nil {
		b.unsaved = map[string][]byte{}
	}
	b.unsaved[name] = slices.Clone(content)
	return nil
}
