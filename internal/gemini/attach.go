package gemini

import (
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

// attacher finds the files that a request names and adds each to the message once.
type attacher struct {
	workspace *workspace.Workspace
	secrets   *workspace.Secrets
	dir       workspace.Path
	message   *message

	seen             map[string]bool
	skipped, ignored []string
}

// briefing attaches the GEMINI.md files from the top of the repository down to
// the folder, and reports whether there were any. If the model already has
// them, it only keeps them from being attached again.
func (a *attacher) briefing(names []string, modelHasThem bool) (attached bool) {
	for _, dir := range foldersDownTo(a.dir.String(), a.dir.String()) {
		for _, name := range names {
			p, err := a.workspace.Resolve(dir, name)
			if err != nil {
				continue
			}
			if modelHasThem {
				a.seen[p.String()] = true
			} else if err := a.addFile(p); err == nil {
				attached = true
			} else if !errors.Is(err, fs.ErrNotExist) {
				a.skip(p.RelativeTo(a.dir.String()), brief(err))
			}
		}
	}
	if attached {
		a.message.text.WriteString("Those are the standing instructions for this folder.\n\n")
	}
	return attached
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
		return fault.New(fault.Invalid, "cannot attach %s: %w. Attach text, an image (PNG, JPEG, WebP) or a PDF", name, err)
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
	found, skippedBefore := 0, len(a.skipped)
	err = base.Walk(ctx, &workspace.Ignores{Gemini: true}, func(entry workspace.Entry) error {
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
			a.skip(prefix+entry.Rel, brief(entry.Err))
		case entry.IsDir() && !glob.Enters(entry):
			return fs.SkipDir
		case !entry.IsDir() && matches:
			if err := a.addEntry(entry); err != nil {
				a.skip(prefix+entry.Rel, err)
			} else {
				found++
			}
		}
		if len(a.seen) > maxFiles {
			return a.message.tooLarge(fmt.Sprintf("the attachments hold over %d files, which is the limit", maxFiles))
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

func (a *attacher) addEntry(entry workspace.Entry) error {
	p, err := entry.Path()
	if err != nil {
		return errors.New("link that leaves the shared folders")
	}
	if !entry.Type().IsRegular() {
		if info, err := p.Stat(); err != nil || !info.Mode().IsRegular() {
			return errors.New("not a regular file")
		}
	}
	return brief(a.addFile(p))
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
	if err := a.message.add(p.RelativeTo(a.dir.String()), file, size); err != nil {
		return err
	}
	a.seen[p.String()] = true
	return nil
}

func (a *attacher) skip(name string, reason error) {
	a.skipped = append(a.skipped, name+": "+reason.Error())
}
