package audit

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestSharedLogStaysWholeAndCapped(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	const lineSize = 10_000
	var servers sync.WaitGroup
	for range 3 {
		servers.Go(func() {
			log := New(path)
			for range maxSize / lineSize {
				log.Write(Entry{Event: Call, Folder: strings.Repeat("x", lineSize)})
			}
		})
	}
	servers.Wait()
	New(path).Write(Entry{Event: Call})

	for _, file := range []string{path, path + ".1"} {
		content, err := os.ReadFile(file)
		if err != nil || len(content) > maxSize*3/2 {
			t.Fatalf("%s: %d bytes, %v", file, len(content), err)
		}
		for line := range bytes.Lines(content) {
			if !json.Valid(line) {
				t.Fatalf("a torn line in %s: %.100s", file, line)
			}
		}
	}
}
