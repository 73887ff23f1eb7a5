package imagegen

import (
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"gemini-bridge/internal/store"
)

// How long and how much the ledger keeps. An entry takes one block of 4 KB.
const (
	ledgerAge   = 365 * 24 * time.Hour
	ledgerBytes = 10_000 * 4096
)

// ledger knows the pictures that any server of this user has made, by path and
// content: a file that has since taken the place of one is not ours.
type ledger struct {
	dir *store.Dir
}

func newLedger(dir string) *ledger {
	return &ledger{&store.Dir{Path: dir, MaxAge: ledgerAge, MaxBytes: ledgerBytes}}
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// add records a picture at a path that has no links in it.
func (l *ledger) add(path string, data []byte) {
	l.dir.ExpireNowAndThen()
	if err := l.dir.Write(digest([]byte(path)), fmt.Append(nil, len(data), " ", digest(data))); err != nil {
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
	entry, _ := l.dir.Read(digest([]byte(path)))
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
