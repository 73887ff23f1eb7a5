package store

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestExpire(t *testing.T) {
	const spared = " busy.json held.json held.lock"
	for want, limits := range map[string]struct {
		age   time.Duration
		bytes int64
	}{
		"0.json 1.json 1.log 2.json" + spared: {9 * time.Hour, 1 << 20},
		"0.json 1.json 1.log" + spared:        {90 * time.Minute, 1 << 20},
		"0.json" + spared:                     {9 * time.Hour, 25_000},
	} {
		d := &Dir{Path: t.TempDir(), MaxAge: limits.age, MaxBytes: limits.bytes, InUse: func(id string) bool { return id == "busy" }}
		unlock, err := d.Lock(t.Context(), "held", nil)
		must(t, err)
		// A record is as young as its youngest file.
		for name, hours := range map[string]int{"0.json": 0, "1.json": 8, "1.log": 1, "2.json": 2, "busy.json": 3, "held.json": 4, "held.lock": 4} {
			must(t, os.WriteFile(d.File(name), make([]byte, 10_000), 0o600))
			must(t, os.Chtimes(d.File(name), time.Time{}, time.Now().Add(-time.Duration(hours)*time.Hour)))
		}
		d.Expire()
		unlock()
		var got []string
		entries, _ := os.ReadDir(d.Path)
		for _, entry := range entries {
			got = append(got, entry.Name())
		}
		if diff := cmp.Diff(strings.Fields(want), got); diff != "" {
			t.Errorf("with %v: %s", limits, diff)
		}
	}
}
