package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestExpire(t *testing.T) {
	for want, limits := range map[string]struct {
		age   time.Duration
		bytes int64
	}{
		"0 1 2 3 busy": {time.Hour * 9, 1 << 20},
		"0 1 busy":     {time.Minute * 90, 1 << 20},
		"0 1 2 busy":   {time.Hour * 9, 30_000},
	} {
		dir := t.TempDir()
		for hours, name := range []string{"0", "1", "2", "3", "busy"} {
			plant(t, filepath.Join(dir, name), strings.Repeat("x", 10_000))
			if err := os.Chtimes(filepath.Join(dir, name), time.Time{}, time.Now().Add(-time.Duration(hours)*time.Hour)); err != nil {
				t.Fatal(err)
			}
		}
		Expire(dir, limits.age, limits.bytes, func(name string) bool { return name == "busy" })
		var got []string
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			got = append(got, entry.Name())
		}
		if diff := cmp.Diff(strings.Fields(want), got); diff != "" {
			t.Errorf("with %v: %s", limits, diff)
		}
	}
}
