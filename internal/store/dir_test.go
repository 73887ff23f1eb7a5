package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestUnfinishedLineIsNeitherReadNorKept(t *testing.T) {
	d := &Dir{Path: filepath.Join(t.TempDir(), "new", "folder")}
	must(t, d.Append("a.log", []byte("one\n")))
	must(t, os.WriteFile(d.File("a.log"), []byte("one\ntw"), 0o600))
	if got, err := d.ReadLines("a.log"); string(got) != "one\n" || err != nil {
		t.Errorf("read %q, %v", got, err)
	}
	must(t, d.Append("a.log", []byte("three\n")))
	if got, _ := d.Read("a.log"); string(got) != "one\nthree\n" {
		t.Errorf("the file holds %q", got)
	}
}

func TestBufferedCatchesUpWhenTheDiskAllows(t *testing.T) {
	obstacle := filepath.Join(t.TempDir(), "state")
	must(t, os.WriteFile(obstacle, nil, 0o600))
	b := &Buffered{Dir: &Dir{Path: filepath.Join(obstacle, "records")}}
	must(t, errors.Join(b.Append("a.log", []byte("one\n")), b.Append("a.log", []byte("two\n")), b.Write("a.json", []byte("{}"))))
	lines, _ := b.ReadLines("a.log")
	record, _ := b.Read("a.json")
	if string(lines) != "one\ntwo\n" || string(record) != "{}" {
		t.Errorf("read %q and %q", lines, record)
	}
	if b.Append("b.log", make([]byte, maxUnsaved)) == nil {
		t.Error("held more than the limit")
	}

	must(t, errors.Join(os.Remove(obstacle), b.Append("a.log", []byte("three\n"))))
	if got, _ := b.Dir.Read("a.log"); string(got) != "one\ntwo\nthree\n" {
		t.Errorf("the disk holds %q", got)
	}
}

func TestLockHoldsBetweenServers(t *testing.T) {
	path := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		one, other := &Dir{Path: path}, &Dir{Path: path}
		unlock, err := one.Lock(t.Context(), "a", func() { t.Error("waited for a free lock") })
		must(t, err)
		for _, d := range []*Dir{one, other} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			waited := false
			if _, err := d.Lock(ctx, "a", func() { waited = true }); !errors.Is(err, context.DeadlineExceeded) || !waited || !d.IsLocked("a") {
				t.Errorf("a second lock gave %v, having waited: %t", err, waited)
			}
			cancel()
		}
		time.AfterFunc(time.Minute, unlock)
		unlock, err = other.Lock(t.Context(), "a", func() {})
		must(t, err)
		unlock()
		synctest.Wait() // The first unlock runs on a goroutine of its own.
		if one.IsLocked("a") || len(one.queues)+len(other.queues) > 0 {
			t.Error("a lock was left behind")
		}
	})
}

func TestDecodeRefusesWhatItCannotRead(t *testing.T) {
	type record struct{ Name string }
	if r, err := Decode[record]([]byte(`{"version":1,"name":"a"}`), 2); r.Name != "a" || err != nil {
		t.Errorf("got %v, %v", r, err)
	}
	if _, err := Decode[record]([]byte(`{"version":3,"name":5}`), 2); !errors.Is(err, ErrNewer) {
		t.Errorf("a newer record gave %v", err)
	}
	if _, err := Decode[record]([]byte(`{"version":1,"na`), 2); err == nil || errors.Is(err, ErrNewer) {
		t.Errorf("a torn record gave %v", err)
	}
}

func TestWriteAtomicKeepsLinkAndMode(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	must(t, errors.Join(os.WriteFile(file, nil, 0o600), os.Chmod(file, 0o775), os.Symlink("file", link), WriteAtomic(link, []byte("new"), 0o600)))
	content, _ := os.ReadFile(file)
	if info, _ := os.Stat(file); string(content) != "new" || info.Mode() != 0o775 {
		t.Errorf("the file holds %q with mode %s", content, info.Mode())
	}
	must(t, os.Chmod(file, 0o444))
	if err := WriteAtomic(file, nil, 0o600); !errors.Is(err, os.ErrPermission) {
		t.Errorf("writing a read-only file gave %v", err)
	}
}
