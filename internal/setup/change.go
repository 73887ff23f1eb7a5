package setup

import (
	"crypto/rand"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/store"
)

// Change is an edit to a file that has not been made yet.
type Change struct {
	Entry *Entry // as it will be; nil once removed

	file    *File
	content string
}

// Install plans an entry that starts command with flags, each as --name=value.
// What an earlier entry has besides is kept.
func (f *File) Install(command string, flags []string) (*Change, error) {
	var old Entry
	if f.Entry != nil {
		if old = *f.Entry; !old.runsBridge() && old.Command != command {
			return nil, fault.New(fault.Invalid, "%s has a server called %s that does not start this program. Rename it, or remove it with: %s",
				f.Path, Name, f.CommandLine("uninstall"))
		}
	}
	entry := old
	entry.Command, entry.Args = command, mergeFlags(old.Args, flags)
	if f.Client.adapt != nil {
		f.Client.adapt(&entry)
	}
	text, err := f.Client.format.set(f.text(), entry.changesFrom(old))
	return f.change(&entry, text, err)
}

// Uninstall plans the removal of the whole entry.
func (f *File) Uninstall() (*Change, error) {
	text, err := f.Client.format.remove(f.text())
	return f.change(nil, text, err)
}

// CommandLine returns the command that applies verb to this file.
func (f *File) CommandLine(verb string) string {
	line := Name + " " + verb + " " + f.Client.Name
	if f.Scope != User {
		line += " --scope " + string(f.Scope)
	}
	return line
}

func (f *File) change(entry *Entry, text string, err error) (*Change, error) {
	if err != nil {
		return nil, f.explain(err)
	}
	if strings.HasPrefix(f.content, byteOrderMark) {
		text = byteOrderMark + text
	}
	return &Change{Entry: entry, file: f, content: text}, nil
}

// IsEmpty reports whether the file is already as it should be.
func (c *Change) IsEmpty() bool { return c.content == c.file.content }

// Diff compares two files that hold nothing but the entry, before and after.
// A diff of the real file would show the secrets on neighbouring lines.
func (c *Change) Diff() string {
	alone := func(e *Entry) string {
		if e == nil {
			return ""
		}
		if e != c.Entry && !e.runsBridge() {
			e = &Entry{Command: e.Command} // Another program's arguments may hold a key.
		}
		text, _ := c.file.Client.format.set("", e.changesFrom(Entry{})) // An empty file has no faults.
		return text
	}
	return udiff.Unified(c.file.Path, c.file.Path, alone(c.file.Entry), alone(c.Entry))
}

// Apply copies the file into backupDir, readable by the user alone, and then
// replaces it. It returns the copy's path, or "" if there was nothing to copy.
func (c *Change) Apply(backupDir string) (backup string, err error) {
	f := c.file
	if f.content != "" {
		name := strings.Join([]string{f.Client.Name, string(f.Scope), time.Now().Format("20060102-150405"), rand.Text()[:4]}, "-")
		backup = filepath.Join(backupDir, name+filepath.Ext(f.Path))
		if err := store.WriteAtomic(backup, []byte(f.content), 0o600); err != nil {
			return "", fault.New(fault.Unavailable, "cannot back up %s, so it was left alone: %w. Make that folder writable, or set --state-dir", f.Path, err)
		}
	}
	// Claude Code rewrites its file all the time that it runs.
	if now, err := readConfig(f.Path); err != nil || now != f.content {
		return "", fault.New(fault.Unavailable, "%s changed just now, and was left alone. Run the command again", f.Path)
	}
	perm := fs.FileMode(0o600)
	if f.Scope == Project {
		perm = 0o644
	}
	if err := store.WriteAtomic(f.Path, []byte(c.content), perm); err != nil {
		return "", fault.New(fault.Denied, "cannot write %s: %w. Make it writable, or add the entry that --dry-run shows yourself", f.Path, err)
	}
	return backup, nil
}
