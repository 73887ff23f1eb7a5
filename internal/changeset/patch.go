package changeset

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

// writePatch writes a step in git's format, with names from the folder base, and
// returns how many lines it adds and removes.
func writePatch(out *strings.Builder, s step, base name) (added, removed int) {
	if s.Before.Exists && s.After.Exists && s.Before.IsLink() != s.After.IsLink() {
		// Git has no single entry for a file that becomes a link.
		_, removed = writePatch(out, change(s.From, s.Before, workspace.File{}), base)
		added, _ = writePatch(out, change(s.To, workspace.File{}, s.After), base)
		return added, removed
	}
	file := gitdiff.File{IsNew: !s.Before.Exists, IsDelete: !s.After.Exists, IsRename: s.isMove()}
	if s.Before.Exists {
		file.OldName, file.OldMode = s.From.relativeTo(base), gitMode(s.Before)
	}
	if s.After.Exists {
		file.NewName = s.To.relativeTo(base)
		if mode := gitMode(s.After); mode != file.OldMode {
			file.NewMode = mode
		}
	}
	if bytes.Equal(s.Before.Data, s.After.Data) {
		if s.isMove() || file.IsDelete || file.NewMode != 0 { // Of a mode, git knows only whether it is executable.
			out.WriteString(file.String())
		}
		return 0, 0
	}

	isText := bytes.IndexByte(s.Before.Data, 0) < 0 && bytes.IndexByte(s.After.Data, 0) < 0
	if isText {
		old, next := linediff.Split(s.Before.Data), linediff.Split(s.After.Data)
		hunks := linediff.Diff(old, next)
		added, removed = linediff.Count(hunks)
		file.TextFragments = textFragments(old, next, hunks)
	}
	if !isText || !utf8.Valid(s.Before.Data) || !utf8.Valid(s.After.Data) {
		file.IsBinary, file.TextFragments = true, nil
		file.OldOIDPrefix, file.NewOIDPrefix = blobID(s.Before, base), blobID(s.After, base)
		file.BinaryFragment, file.ReverseBinaryFragment = binaryFragment(s.After.Data), binaryFragment(s.Before.Data)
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
func blobID(f workspace.File, base name) string {
	id := string(git.BlobIDIn(string(base), f.Data))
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
