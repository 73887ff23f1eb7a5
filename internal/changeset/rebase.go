package changeset

import (
	"bytes"
	"os"
	"slices"

	"gemini-bridge/internal/changeset/linediff"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// places maps names to their paths. A name is missing if it is outside the roots,
// or now leads elsewhere through a link.
type places map[name]workspace.Path

func (s *Store) resolve(steps []step) places {
	resolved := places{}
	for n := range toSet(endsOf(steps)) {
		if p, ok := s.place(n); ok {
			resolved[n] = p
		}
	}
	return resolved
}

func (s *Store) place(n name) (workspace.Path, bool) {
	p, err := s.ws.ResolveEntry("", string(n))
	return p, err == nil && nameOf(p) == n
}

// rebase returns the steps as they would be if made on today's files, without
// those that are on disk already. It leaves out all the steps of a file on which
// one conflicts, and returns the names of such files. It writes nothing.
func (s *Store) rebase(steps []step, paths places) (rebased []step, conflicts []name, err error) {
	files := map[name]workspace.File{} // as the steps so far leave them
	blocked, pending := map[name]bool{}, map[name]bool{}
	goal := treeOf(steps)
	for n, e := range goal.latest {
		p, found := paths[n]
		if found && !isFolder(n) {
			files[n], err = p.Load(workspace.MaxTextSize)
		}
		if !found || fault.Is(err, fault.TooLarge) || fault.Is(err, fault.Invalid) {
			blocked[n], conflicts, err = true, append(conflicts, n), nil
		} else if err != nil {
			return nil, nil, err
		}
		pending[n] = blocked[n] || !same(files[n], e.is)
	}
	steps, _ = partition(steps, pending)

	secrets := s.ws.Secrets()
	for _, st := range steps {
		if st.touches(blocked) {
			continue
		}
		now := files[st.From]
		next, at, ok := rebaseStep(st, now, files[st.To])
		// A patch would show the lines that someone else has put in a secret file.
		if ok && !next.isNoOp() && now.Exists && !now.Equal(st.Before) && secrets.CheckContent(paths[st.From], now.Data) != nil {
			at, ok = st.From, false
		}
		if !ok {
			blocked[st.From], blocked[st.To], conflicts = true, true, append(conflicts, at)
		} else if !next.isNoOp() {
			files[next.From] = workspace.File{}
			files[next.To] = next.After
			rebased = append(rebased, next)
		}
	}
	for _, n := range obstructed(rebased, files) {
		blocked[n], conflicts = true, append(conflicts, n)
	}
	_, rebased = partition(rebased, blocked)
	return rebased, conflicts, nil
}

// rebaseStep returns s for the content that is now at its two ends, or the end that conflicts.
func rebaseStep(s step, from, to workspace.File) (rebased step, conflict name, ok bool) {
	switch {
	case !s.isMove():
		s.After, ok = mergeFile(s.Before, s.After, from)
		s.Before = from
		return s, s.From, ok
	case !from.Exists:
		return change(s.To, to, to), s.From, to.Equal(s.After)
	}
	s.Before, s.After = from, from
	return s, s.To, !to.Exists
}

// obstructed returns the new files that have a folder in their place, or a file in
// the place of a folder above them. files is the content after the steps.
func obstructed(steps []step, files map[name]workspace.File) (names []name) {
	isFile := func(n name) bool {
		if f, known := files[n]; known {
			return f.Exists
		}
		info, err := os.Lstat(string(n))
		return err == nil && !info.IsDir()
	}
	var empties func(dir name) bool
	empties = func(dir name) bool {
		entries, err := os.ReadDir(string(dir))
		return err == nil && !slices.ContainsFunc(entries, func(e os.DirEntry) bool {
			child := dir + name(os.PathSeparator) + name(e.Name())
			return isFile(child) || e.IsDir() && !empties(child)
		})
	}
	for _, s := range steps {
		if s.fills() && files[s.To].Exists && (isFolder(s.To) && !empties(s.To) || slices.ContainsFunc(s.To.parents(), isFile)) {
			names = append(names, s.To)
		}
	}
	return names
}

// mergeFile makes the change from base to ours on theirs.
func mergeFile(base, ours, theirs workspace.File) (merged workspace.File, ok bool) {
	switch {
	case theirs.Equal(base):
		merged = ours
	case theirs.Equal(ours), base.Equal(ours):
		merged = theirs
	case hasLines(base) && hasLines(ours) && hasLines(theirs):
		merged.Exists = true
		if merged.Data, ok = linediff.Merge(base.Data, ours.Data, theirs.Data); !ok {
			return merged, false
		}
	default:
		return merged, false
	}
	if merged.Exists && theirs.Exists && merged.IsLink() == theirs.IsLink() {
		merged.Mode = theirs.Mode
		if theirs.Mode == base.Mode && ours.Mode != 0 {
			merged.Mode = ours.Mode
		}
	}
	return merged, true
}

// hasLines reports whether f is a file in which a line feed byte always ends a
// line. That holds for UTF-8 and the legacy encodings, but not for UTF-16.
func hasLines(f workspace.File) bool {
	isUTF16 := bytes.HasPrefix(f.Data, []byte("\xff\xfe")) || bytes.HasPrefix(f.Data, []byte("\xfe\xff"))
	return f.Exists && !f.IsLink() && !isUTF16 && bytes.IndexByte(f.Data, 0) < 0
}
