package gemini

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gemini-bridge/internal/git"
	"gemini-bridge/internal/workspace"
)

// In a trusted folder the CLI sends the model each GEMINI.md above a file that
// it touches, and with it any file that one names as @path, secret or not.

var importLine = regexp.MustCompile(`(?:^|\s)@([./A-Za-z]\S*)`)

// imports looks for a secret among the files that the CLI would import.
// Keep one for a single check.
type imports struct {
	user      *user
	workspace *workspace.Workspace
	secrets   *workspace.Secrets
	seen      map[string]bool
	// edited is a file that is about to hold editedText, or "".
	edited, editedText string
}

func newImports(u *user, ws *workspace.Workspace) *imports {
	return &imports{user: u, workspace: ws, secrets: ws.Secrets(), seen: map[string]bool{}}
}

// checkAbove checks the GEMINI.md files of a folder, and of those above it in
// the workspace whose top is the folder top.
func (i *imports) checkAbove(dir, top string) error {
	if !i.user.trusts {
		return nil
	}
	for _, dir := range foldersDownTo(dir, top) {
		for _, name := range i.user.briefingNames() {
			if err := i.checkFile(filepath.Join(dir, name), name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (i *imports) checkFile(path, importer string) error {
	const mostNames = 100_000 // A link to a folder above gives a file endless names.
	if i.seen[path] || len(i.seen) > mostNames {
		return nil
	}
	i.seen[path] = true
	text, exists := i.read(path)
	if p, err := i.workspace.Resolve("", path); exists && (err == nil && i.secrets.Check(p) != nil || err != nil && workspace.HasSecretName(path)) {
		return fmt.Errorf("%s would import the secret file %s", importer, path)
	}
	for _, match := range importLine.FindAllStringSubmatch(withoutCode(text), -1) {
		imported := match[1]
		if !filepath.IsAbs(imported) {
			imported = filepath.Join(filepath.Dir(path), imported)
		}
		if err := i.checkFile(imported, path); err != nil {
			return err
		}
	}
	return nil
}

func (i *imports) read(path string) (text string, exists bool) {
	if p, err := i.workspace.Resolve("", path); err == nil && p.String() == i.edited {
		return i.editedText, true
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	content, _ := os.ReadFile(path)
	return string(content), true
}

// withoutCode drops what stands between two equal runs of backticks, where the CLI imports nothing.
func withoutCode(text string) string {
	var kept strings.Builder
	for {
		start := strings.IndexByte(text, '`')
		if start < 0 {
			break
		}
		inside := strings.TrimLeft(text[start:], "`")
		_, after, closed := strings.Cut(inside, text[start:len(text)-len(inside)])
		if !closed {
			break
		}
		kept.WriteString(text[:start+1])
		text = after
	}
	return kept.String() + text
}

// foldersDownTo returns dir and the folders above it, from the top of the
// repository that holds top, or else from top.
func foldersDownTo(dir, top string) []string {
	if repository, found := git.Top(top); found {
		top = repository
	}
	dirs := []string{dir}
	for dirs[0] != top && workspace.Contains(top, dirs[0]) {
		dirs = slices.Insert(dirs, 0, filepath.Dir(dirs[0]))
	}
	return dirs
}
