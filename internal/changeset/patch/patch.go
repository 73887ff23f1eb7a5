// Package patch writes changes to files in the form that `git apply` reads.
package patch

import (
	"bytes"
	"compress/zlib"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"gemini-bridge/internal/changeset/linediff"
	"gemini-bridge/internal/git"
	"gemini-bridge/internal/workspace"
)

// contextLines is how many unchanged lines a patch shows around a change.
const contextLines = 3

// Change is one file before and after. Its names are slash-separated, and differ for a move.
type Change struct {
	From, To      string
	Before, After workspace.File
}

// Write writes a change that git, run in the folder base, can apply and reverse. It
// returns how many lines the change adds and removes. What it writes is always UTF-8.
func Write(out *strings.Builder, base string, c Change) (added, removed int) {
	if c.Before.Exists && c.After.Exists && c.Before.IsLink() != c.After.IsLink() {
		// Git has no single entry for a file that becomes a link.
		_, removed = Write(out, base, Change{From: c.From, To: c.From, Before: c.Before})
		added, _ = Write(out, base, Change{From: c.To, To: c.To, After: c.After})
		return added, removed
	}
	file := gitdiff.File{IsNew: !c.Before.Exists, IsDelete: !c.After.Exists, IsRename: c.From != c.To}
	if c.Before.Exists {
		file.OldName, file.OldMode = c.From, gitMode(c.Before)
	}
	if c.After.Exists {
		file.NewName = c.To
		if mode := gitMode(c.After); mode != file.OldMode {
			file.NewMode = mode
		}
	}
	if bytes.Equal(c.Before.Data, c.After.Data) {
		if file.IsRename || file.IsDelete || file.NewMode != 0 { // Of a mode, git knows only whether it is executable.
			out.WriteString(file.String())
		}
		return 0, 0
	}

	isText := bytes.IndexByte(c.Before.Data, 0) < 0 && bytes.IndexByte(c.After.Data, 0) < 0
	if isText {
		old, next := linediff.Split(c.Before.Data), linediff.Split(c.After.Data)
		hunks := linediff.Diff(old, next)
		added, removed = linediff.Count(hunks)
		file.TextFragments = textFragments(old, next, hunks)
	}
	if !isText || !utf8.Valid(c.Before.Data) || !utf8.Valid(c.After.Data) {
		file.IsBinary, file.TextFragments = true, nil
		file.OldOIDPrefix, file.NewOIDPrefix = blobID(c.Before, base), blobID(c.After, base)
		file.BinaryFragment, file.ReverseBinaryFragment = binaryFragment(c.After.Data), binaryFragment(c.Before.Data)
	}
	out.WriteString(file.String())
	return added, removed
}

func gitMode(f workspace.File) os.FileMode {
	switch {
	case f.IsLink():
		return 0o120000
	case f.Mode&0o100 != 0:
		return 0o100755
	}
	return 0o100644
}

// textFragments adds context to the hunks, and joins those whose context meets.
func textFragments(old, next []string, hunks []linediff.Hunk) (fragments []*gitdiff.TextFragment) {
	var f *gitdiff.TextFragment
	add := func(op gitdiff.LineOp, lines []string) {
		for _, line := range lines {
			f.Lines = append(f.Lines, gitdiff.Line{Op: op, Line: line})
		}
		if op != gitdiff.OpAdd {
			f.OldLines += int64(len(lines))
		}
		if op != gitdiff.OpDelete {
			f.NewLines += int64(len(lines))
		}
	}
	for i, h := range hunks {
		if f == nil {
			// Lines count from 1, and an empty file starts at 0.
			leading := min(h.Start, contextLines)
			f = &gitdiff.TextFragment{OldPosition: int64(min(h.Start-leading+1, len(old))), NewPosition: int64(min(h.ReplStart-leading+1, len(next)))}
			add(gitdiff.OpContext, old[h.Start-leading:h.Start])
		}
		add(gitdiff.OpDelete, old[h.Start:h.End])
		add(gitdiff.OpAdd, next[h.ReplStart:h.ReplEnd])
		if i+1 < len(hunks) && hunks[i+1].Start-h.End <= 2*contextLines {
			add(gitdiff.OpContext, old[h.End:hunks[i+1].Start])
			continue
		}
		add(gitdiff.OpContext, old[h.End:min(h.End+contextLines, len(old))])
		fragments, f = append(fragments, f), nil
	}
	return fragments
}

// blobID is what git checks a binary file against. Zeros stand for no file.
func blobID(f workspace.File, base string) string {
	id := string(git.BlobIDIn(base, f.Data))
	if !f.Exists {
		return strings.Repeat("0", len(id))
	}
	return id
}

func binaryFragment(content []byte) *gitdiff.BinaryFragment {
	var packed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed) // The level is valid, and a buffer takes every write.
	_, _ = w.Write(content)
	_ = w.Close()
	return &gitdiff.BinaryFragment{Method: gitdiff.BinaryPatchLiteral, Size: int64(len(content)), RawData: packed.Bytes()}
}
