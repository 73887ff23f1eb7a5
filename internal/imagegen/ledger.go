package imagegen

import (
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"gemini-bridge/internal/workspace"
)

// How long and how much the ledger keeps. An entry takes one block of 4 KB.
const (
	ledgerAge   = 365 * 24 * time.Hour
	ledgerBytes = 10_000 * 4096
)

// ledger knows the pictures that any server of this user has made, by path and
// content: a file that has since taken the place of one is not ours.
type ledger struct {
	dir     string
	expired sync.Once
}

func (l *ledger) entry(path string) string { return filepath.Join(l.dir, digest([]byte(path))) }

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// add records a picture at a path that has no links in it.
func (l *ledger) add(path string, data []byte) {
	l.expired.Do(func() { workspace.Expire(l.dir, ledgerAge, ledgerBytes, nil) })
	if err := workspace.WriteAtomic(l.entry(path), fmt.Append(nil, len(data), " ", digest(data)), 0o600); err != nil {
		slog.Warn("cannot record a picture, so outside the roots it will not serve as an input", "path", path, "error", err)
	}
}

// read returns the file at an absolute path if it is a picture of ours, unchanged.
func (l *ledger) read(path string) (data []byte, ours bool) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, false
	}
	var size int64
	var sum string
	entry, _ := os.ReadFile(l.entry(path))
	if _, err := fmt.Sscan(string(entry), &size, &sum); err != nil {
		return nil, false
	}
	if info, err := os.Stat(path); err != nil || info.Size() != size {
		return nil, false
	}
	if data, err = os.ReadFile(path); err != nil || digest(data) != sum {
		return nil, false
	}
	return data, true
}
