package gemini

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"gemini-bridge/internal/workspace"
)

// In a trusted folder the CLI sends the model each GEMINI.md above a file that
// it touches, and with it any file that one names as @path, secret or not.

var importLine = regexp.MustCompile(`(?:^|\s)@([./A-Za-z]\S*)`)

// imports looks for a secret among the files that the CLI would import.
// Keep one for a single check.
type imports struct {
	user    *user
	secrets *workspace.Secrets
	seen    map[string]bool
}

func newImports(u *user, ws *workspace.Workspace) *imports {
	return &imports{user: u, secrets: ws.Secrets(), seen: map[string]bool{}}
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

// checkText checks what the file at path would import if it held text.
func (i *imports) checkText(path, text string) error {
	if !i.user.trusts {
		return nil
	}
	for _, match := range importLine.FindAllStringSubmatch(text, -1) {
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

func (i *imports) checkFile(path, importer string) error {
	if i.seen[path] {
		return nil
	}
	i.seen[path] = true
	const mostNames = 100_000 // A link to a folder above gives a file endless names.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || len(i.seen) > mostNames {
		return nil //nolint:nilerr // What cannot be read cannot be imported.
	}
	if i.secrets.At(path) {
		return fmt.Errorf("%s would import the secret file %s", importer, path)
	}
	content, _ := os.ReadFile(path)
	return i.checkText(path, string(content))
}

// foldersDownTo returns dir and the folders above it, from the top of the
// repository that holds top, or else from top.
func foldersDownTo(dir, top string) []string {
	if repository, found := workspace.RepositoryOf(top); found {
		top = repository
	}
	dirs := []string{dir}
	for dirs[0] != top && workspace.Contains(top, dirs[0]) {
		dirs = slices.Insert(dirs, 0, filepath.Dir(dirs[0]))
	}
	return dirs
}
