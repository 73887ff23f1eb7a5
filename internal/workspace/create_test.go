package workspace

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

func TestCreateHasOneWinner(t *testing.T) {
	home := t.TempDir()
	w, err := New(Options{Home: home})
	if err != nil {
		t.Fatal(err)
	}
	p, err := w.With(filepath.Join(home, "Desktop")).Resolve("", "~/Desktop/new/a.png")
	if err != nil {
		t.Fatal(err)
	}
	content := func(writer int) []byte { return bytes.Repeat([]byte{byte(writer)}, 1<<16) }
	errs := make([]error, 16)
	var writers sync.WaitGroup
	for i := range errs {
		writers.Go(func() { errs[i] = p.Create(content(i)) })
	}
	writers.Wait()

	winner := slices.Index(errs, nil)
	for i, err := range errs {
		if i != winner && !errors.Is(err, fs.ErrExist) {
			t.Errorf("writer %d: %v", i, err)
		}
	}
	if got, _ := os.ReadFile(p.String()); !bytes.Equal(got, content(winner)) {
		t.Errorf("the file is not that of writer %d", winner)
	}
	if left, _ := os.ReadDir(filepath.Dir(p.String())); len(left) != 1 {
		t.Errorf("left behind: %v", left)
	}
}
