package prompt

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"

	"gemini-bridge/internal/workspace"
)

// Memory is what the model of one conversation has been given. Conversations store
// it, so a change to its JSON form needs a migration.
type Memory struct {
	Files     map[string]Known `json:"files,omitempty"` // by absolute path
	Situation string           `json:"situation,omitempty"`
}

// Known holds the digest of a file's content as the model last met it, in each way.
type Known struct {
	Seen       string `json:"seen,omitempty"`       // it has seen all of this content
	Attached   string `json:"attached,omitempty"`   // this content is in one of its messages, and it has met no other since
	Instructed string `json:"instructed,omitempty"` // it was given this content as standing instructions
	Wrote      string `json:"wrote,omitempty"`
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:16])
}

// Saw records that the model has seen all of the file when it held content.
func (o *Outbox) Saw(p workspace.Path, content []byte) { o.see(p.String(), digest(content)) }

func (o *Outbox) see(path, sum string) {
	o.learn(path, func(k *Known) {
		if k.Seen = sum; k.Attached != sum {
			k.Attached = ""
		}
	})
}

// reading is the part of one file's content that tool results hold.
type reading struct {
	sum    string
	unread []bool // by line
}

// Read records that a tool result holds the lines first to last of content, which
// has that many lines. The model has seen the file once it has been given them all.
func (o *Outbox) Read(p workspace.Path, content []byte, first, last, lines int) {
	sum := digest(content)
	o.mu.Lock()
	defer o.mu.Unlock()
	r := o.readings[p.String()]
	if r.sum != sum {
		r = reading{sum, slices.Repeat([]bool{true}, lines)}
		o.readings[p.String()] = r
	}
	clear(r.unread[max(first-1, 0):last])
}

// Delivered records that the model has been given all tool results so far.
func (o *Outbox) Delivered() {
	o.mu.Lock()
	readings := maps.Clone(o.readings)
	maps.DeleteFunc(readings, func(_ string, r reading) bool { return slices.Contains(r.unread, true) })
	maps.DeleteFunc(o.readings, func(path string, _ reading) bool { return readings[path].sum != "" })
	o.mu.Unlock()
	for path, r := range readings {
		o.see(path, r.sum)
	}
}

// Forget records that the model has lost its earlier messages.
func (o *Outbox) Forget() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, files := range []map[string]Known{o.known.Files, o.learned.Files} {
		for path := range files {
			o.learned.Files[path] = Known{Wrote: o.recallLocked(path).Wrote}
		}
	}
	o.known.Situation, o.learned.Situation = "", "forgotten"
}

// Wrote records that the model made a file hold after, in place of before. It has
// seen the result if it wrote all of it, or had seen what it changed.
func (o *Outbox) Wrote(p workspace.Path, before, after []byte, whole bool) {
	seen, sum := whole || o.HasSeen(p, before), digest(after)
	o.learn(p.String(), func(k *Known) {
		if k.Wrote, k.Attached = sum, ""; seen {
			k.Seen = sum
		}
	})
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.readings, p.String())
	if o.OnWrote != nil {
		o.OnWrote(Memory{Files: map[string]Known{p.String(): {Wrote: sum}}})
	}
}

// HasSeen reports whether the model has seen the file with this content.
func (o *Outbox) HasSeen(p workspace.Path, content []byte) bool {
	return o.recall(p.String()).Seen == digest(content)
}

// IsOwn reports whether the model itself gave the file this content.
func (o *Outbox) IsOwn(p workspace.Path, content []byte) bool {
	wrote := o.recall(p.String()).Wrote
	return wrote != "" && wrote == digest(content)
}

// HasWritten reports whether the model has ever written the file.
func (o *Outbox) HasWritten(p workspace.Path) bool { return o.recall(p.String()).Wrote != "" }

func (o *Outbox) recall(path string) Known {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.recallLocked(path)
}

func (o *Outbox) recallLocked(path string) Known {
	if known, found := o.learned.Files[path]; found {
		return known
	}
	return o.known.Files[path]
}

func (o *Outbox) learn(path string, update func(*Known)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	before := o.recallLocked(path)
	after := before
	if update(&after); after != before {
		o.learned.Files[path] = after
	}
}

// learnSituation reports whether the situation is new to the model.
func (o *Outbox) learnSituation(situation string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if situation == "" || situation == o.known.Situation {
		return false
	}
	o.known.Situation, o.learned.Situation = situation, situation
	return true
}

// Learned returns what this run has added to the model's memory.
func (o *Outbox) Learned() Memory {
	o.Delivered() // The history has every result.
	o.mu.Lock()
	defer o.mu.Unlock()
	return Memory{Files: maps.Clone(o.learned.Files), Situation: o.learned.Situation}
}
