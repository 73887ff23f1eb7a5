package setup

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/workspace"
)

// Command returns how this file should name the running binary. A team's file
// gets the bare name. A user's gets an absolute path, since desktop apps have a
// short PATH: that of a link to the binary if one is known, because an upgrade
// moves the target and keeps the link.
func (f *File) Command() (string, error) {
	if f.Scope == Project {
		return Name, nil
	}
	binary, err := os.Executable()
	if err != nil {
		return "", err
	}
	if strings.Contains(binary, string(filepath.Separator)+"go-build") {
		return "", fault.New(fault.Invalid, "this binary is one that `go run` will delete. Run `go install ./cmd/%s`, and use that", Name)
	}
	var links []string
	for _, dir := range f.machine.Env.Path() {
		if link, found := proc.Find(Name, []string{dir}); found {
			links = append(links, link)
		}
	}
	if invoked, err := filepath.Abs(os.Args[0]); err == nil {
		links = append(links, invoked)
	}
	for _, link := range links {
		if isSameFile(link, binary) {
			return link, nil
		}
	}
	return binary, nil
}

func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// Spell returns how this file should name a path that the user typed. A user's
// file gets it absolute. A team's gets it relative to the project, or else to
// the home folder, so that it holds on other machines.
func (f *File) Spell(typed string) string {
	m := f.machine
	abs := workspace.ExpandHome(typed, m.Home)
	if !filepath.IsAbs(abs) {
		abs = filepath.Join(m.Project, abs)
	}
	under := func(dir, spelled string) string {
		relative, _ := filepath.Rel(dir, abs)
		return path.Join(spelled, filepath.ToSlash(relative))
	}
	switch {
	case f.Scope == Project && workspace.Contains(m.Project, abs):
		return under(m.Project, f.Client.projectDir)
	case f.Scope == Project && workspace.Contains(m.Home, abs):
		return under(m.Home, "~")
	}
	return filepath.Clean(abs)
}
