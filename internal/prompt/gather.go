package prompt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// Gather reads the documents, and the files, folders and globs that names stand
// for in the folder dir. It refuses them if, with a prompt of promptSize bytes,
// they pass a limit.
func Gather(ctx context.Context, ws *workspace.Workspace, dir workspace.Path, names []string, documents []Document, promptSize int) (*Attachments, error) {
	all := &Attachments{textBytes: int64(promptSize)}
	for _, document := range documents {
		file := attachment{name: document.Name, source: document.Name, size: int64(len(document.Content))}
		if err := all.add(file, bytes.NewReader(document.Content)); err != nil {
			return nil, cannotAttach(document.Name, err)
		}
	}
	a := &attacher{workspace: ws, secrets: ws.Secrets(), dir: dir, all: all, seen: map[string]bool{}}
	for _, name := range names {
		if err := a.attach(ctx, name); err != nil {
			return nil, err
		}
	}
	all.Skipped = slices.Concat(a.skipped, a.ignored)
	return all, all.checkSize()
}

func cannotAttach(name string, reason error) error {
	return fault.New(fault.Invalid, "cannot attach %s: %w. Attach text, an image (PNG, JPEG, WebP) or a PDF", name, reason)
}

// attacher finds the files that a request names, and adds each once.
type attacher struct {
	workspace *workspace.Workspace
	secrets   *workspace.Secrets
	dir       workspace.Path
	all       *Attachments

	seen             map[string]bool
	skipped, ignored []string
}

// attach adds a file, folder or glob. A name that exists is never a glob, so
// that app/[id]/page.tsx means itself.
func (a *attacher) attach(ctx context.Context, name string) error {
	if name == "" {
		return fault.New(fault.Invalid, "an attachment's name is empty. Name a file, a folder or a glob")
	}
	p, err := a.workspace.Resolve(a.dir.String(), name)
	var info fs.FileInfo
	if err == nil {
		info, err = p.Stat()
	}
	switch {
	case err != nil && strings.ContainsAny(name, "*?[{"):
		base, pattern := a.splitGlob(filepath.ToSlash(name))
		if p, err = a.workspace.Resolve(a.dir.String(), base); err != nil {
			return err
		}
		return a.addMatches(ctx, name, p, pattern)
	case err != nil:
		return err
	case info.IsDir():
		return a.addMatches(ctx, name, p, "**")
	}
	err = a.addFile(p)
	if errors.Is(err, workspace.ErrBinary) || errors.Is(err, workspace.ErrEncoding) {
		return cannotAttach(name, err)
	}
	return err
}

// splitGlob keeps folders that exist out of the pattern, whatever their names hold.
func (a *attacher) splitGlob(glob string) (base, pattern string) {
	base, pattern = doublestar.SplitPattern(glob)
	for {
		folder, rest, more := strings.Cut(pattern, "/")
		p, err := a.workspace.Resolve(a.dir.String(), path.Join(base, folder))
		if err == nil {
			_, err = p.Stat()
		}
		if err != nil || !more {
			return base, pattern
		}
		base, pattern = path.Join(base, folder), rest
	}
}

func (a *attacher) addMatches(ctx context.Context, name string, base workspace.Path, pattern string) error {
	glob, err := workspace.ParseGlob(pattern, false)
	if err != nil {
		return err
	}
	prefix := base.RelativeTo(a.dir.String()) + "/"
	prefix = strings.TrimPrefix(prefix, "./")
	ignores := workspace.Ignores{Gemini: true, Chosen: []workspace.Path{a.dir, base}}
	found, skippedBefore := 0, len(a.skipped)
	err = base.Walk(ctx, &ignores, func(entry workspace.Entry) error {
		matches := glob.Matches(entry)
		switch {
		case entry.Name() == ".git":
			return fs.SkipDir
		case entry.Ignored:
			if matches {
				a.ignored = append(a.ignored, prefix+entry.Rel+": "+a.whyIgnored(entry))
			}
			return fs.SkipDir
		case entry.Err != nil:
			a.skip(prefix+entry.Rel, workspace.Cause(entry.Err))
		case entry.IsDir() && !glob.Enters(entry):
			return fs.SkipDir
		case !entry.IsDir() && matches:
			if err := a.addEntry(ctx, entry); err != nil {
				a.skip(prefix+entry.Rel, err)
			} else {
				found++
			}
		}
		if len(a.seen) > maxFiles {
			return a.all.tooLarge(fmt.Sprintf("the attachments hold over %d files, which is the limit", maxFiles))
		}
		return nil
	})
	if err == nil && found == 0 {
		left := slices.Concat(a.skipped[skippedBefore:], a.ignored)
		return fault.New(fault.Invalid, "%q has no file to attach (left out: %q). Check the name, or name an ignored file by itself", name, left[:min(5, len(left))])
	}
	return err
}

func (a *attacher) whyIgnored(entry workspace.Entry) string {
	if !entry.IsDir() && workspace.HasSecretName(entry.Abs()) {
		return workspace.ErrSecret.Error()
	}
	return "ignored"
}

func (a *attacher) addEntry(ctx context.Context, entry workspace.Entry) error {
	p, err := entry.Path()
	if err != nil {
		return errors.New("link that leaves the shared folders")
	}
	if !entry.Type().IsRegular() {
		if info, err := p.Stat(); err != nil || !info.Mode().IsRegular() {
			return errors.New("not a regular file")
		}
	}
	if p.String() != entry.Abs() { // A link must not bring in what the walk would pass over.
		if err := (workspace.Ignores{Gemini: true, Chosen: []workspace.Path{a.dir}}).Check(ctx, p); err != nil {
			return workspace.Cause(err)
		}
	}
	return workspace.Cause(a.addFile(p))
}

func (a *attacher) addFile(p workspace.Path) error {
	if a.seen[p.String()] {
		return nil
	}
	file, size, err := a.secrets.Open(p)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := a.all.add(attachment{name: p.RelativeTo(a.dir.String()), source: p.String(), isFile: true, size: size}, file); err != nil {
		return err
	}
	a.seen[p.String()] = true
	return nil
}

func (a *attacher) skip(name string, reason error) {
	a.skipped = append(a.skipped, name+": "+reason.Error())
}
