package store

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
)

// expireEvery is how often [Dir.ExpireNowAndThen] looks at the folder.
const expireEvery = time.Minute

// record is what expiry needs to know of the files that share an id.
type record struct {
	id      string
	names   []string
	bytes   int64
	written time.Time
}

// ExpireNowAndThen calls [Dir.Expire], unless it has done so in the last minute.
func (d *Dir) ExpireNowAndThen() {
	d.mu.Lock()
	due := time.Since(d.expired) >= expireEvery
	if due {
		d.expired = time.Now()
	}
	d.mu.Unlock()
	if due {
		d.Expire()
	}
}

// SetMaxAge changes MaxAge while the Dir is in use.
func (d *Dir) SetMaxAge(age time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.MaxAge = age
}

// Expire removes the records that are too old, and then the oldest until the rest fit.
func (d *Dir) Expire() {
	d.mu.Lock()
	maxAge := d.MaxAge
	d.mu.Unlock()
	var total int64
	for _, r := range d.newestFirst() {
		total += r.bytes
		if total <= d.MaxBytes && time.Since(r.written) <= maxAge || d.IsLocked(r.id) || d.InUse != nil && d.InUse(r.id) {
			continue
		}
		for _, name := range r.names {
			_ = os.Remove(d.File(name))
		}
	}
}

func (d *Dir) newestFirst() []record {
	const blockSize = 4096 // Even the smallest file takes this much of the disk.
	entries, _ := os.ReadDir(d.Path)
	records := map[string]record{}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		id, _, _ := strings.Cut(entry.Name(), ".")
		id = cmp.Or(id, entry.Name()) // A temporary file's name starts with a dot.
		r := records[id]
		r.id, r.names, r.bytes = id, append(r.names, entry.Name()), r.bytes+max(info.Size(), blockSize)
		if info.ModTime().After(r.written) {
			r.written = info.ModTime()
		}
		records[id] = r
	}
	return slices.SortedFunc(maps.Values(records), func(a, b record) int { return b.written.Compare(a.written) })
}
