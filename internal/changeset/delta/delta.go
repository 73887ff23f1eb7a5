// Package delta stores a file as its difference from earlier content.
package delta

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io/fs"

	"gemini-bridge/internal/changeset/linediff"
	"gemini-bridge/internal/workspace"
)

// Delta is a file, stored as its difference from content that the reader already
// has. A nil Delta stands for no file.
type Delta struct {
	Mode    fs.FileMode `json:"mode"`
	Sum     uint32      `json:"crc32"`
	Splices []splice    `json:"splices,omitempty"`
}

// splice keeps some bytes of the earlier content, drops the next ones, and adds its own.
type splice struct {
	Keep int    `json:"keep,omitempty"`
	Drop int    `json:"drop,omitempty"`
	Add  []byte `json:"add,omitempty"`
}

// ErrDamaged is the error for a Delta that does not fit the content it is decoded with.
var ErrDamaged = errors.New("a file's content does not match its checksum")

// Encode returns f as a difference from base. Its size grows with the lines that differ.
func Encode(base []byte, f workspace.File) *Delta {
	if !f.Exists {
		return nil
	}
	d := &Delta{Mode: f.Mode, Sum: crc32.ChecksumIEEE(f.Data)}
	if bytes.Equal(base, f.Data) {
		return d
	}
	// Skipping the common start and end in blocks makes one edit to a large file cheap.
	const block = 64
	old, next, keep := base, f.Data, 0
	for min(len(old), len(next)) >= block && bytes.Equal(old[:block], next[:block]) {
		old, next, keep = old[block:], next[block:], keep+block
	}
	for min(len(old), len(next)) >= block && bytes.Equal(old[len(old)-block:], next[len(next)-block:]) {
		old, next = old[:len(old)-block], next[:len(next)-block]
	}
	const worthComparing = 4096
	if min(len(old), len(next)) < worthComparing {
		d.Splices = []splice{{keep, len(old), next}}
		return d
	}
	oldLines, nextLines := linediff.Split(old), linediff.Split(next)
	end := 0
	for _, h := range linediff.Diff(oldLines, nextLines) {
		kept, added := lengthOf(oldLines[end:h.Start]), lengthOf(nextLines[h.ReplStart:h.ReplEnd])
		d.Splices = append(d.Splices, splice{keep + kept, lengthOf(oldLines[h.Start:h.End]), next[kept : kept+added]})
		next, keep, end = next[kept+added:], 0, h.End
	}
	return d
}

func lengthOf(lines []string) (bytes int) {
	for _, line := range lines {
		bytes += len(line)
	}
	return bytes
}

// Decode is the inverse of [Encode]. The result may share its bytes with base.
func (d *Delta) Decode(base []byte) (workspace.File, error) {
	if d == nil {
		return workspace.File{}, nil
	}
	content := base
	if len(d.Splices) > 0 {
		content = make([]byte, 0, len(base))
		for _, s := range d.Splices {
			if s.Keep < 0 || s.Drop < 0 || s.Keep > len(base) || s.Drop > len(base)-s.Keep {
				return workspace.File{}, ErrDamaged
			}
			content, base = append(append(content, base[:s.Keep]...), s.Add...), base[s.Keep+s.Drop:]
		}
		content = append(content, base...)
	}
	if crc32.ChecksumIEEE(content) != d.Sum {
		return workspace.File{}, ErrDamaged
	}
	return workspace.File{Exists: true, Mode: d.Mode & (fs.ModePerm | fs.ModeSymlink), Data: content}, nil
}
