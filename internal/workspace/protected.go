package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
)

// ErrProtected is in the chain of every refusal to write a protected file.
var ErrProtected = errors.New("protected file")

// protectedNames are files and folders, in lower case, whose content makes a
// tool run code without anyone asking it to.
var protectedNames = []string{
	".git", ".gitconfig", ".gitmodules", ".githooks", ".husky", ".hg", ".pre-commit-config.yaml", "lefthook.yml",
	".gemini", ".claude", ".codex", ".cursor", ".agents", ".windsurf", ".mcp.json", "claude_desktop_config.json",
	".vscode", ".idea", ".zed", ".devcontainer", ".envrc", ".yarnrc", ".yarnrc.yml", ".npmrc",
	".bashrc", ".bash_profile", ".bash_login", ".profile", ".zshrc", ".zshenv", ".zprofile", ".zlogin",
}

// protectedPaths are the same, but known by more than one element.
var protectedPaths = []string{
	".github/workflows", ".config/autostart", ".config/systemd", ".config/fish", ".config/git",
	"library/launchagents", "code/user", "start menu/programs/startup",
}

// CheckWrite returns a refusal if p is secret or protected.
func (p Path) CheckWrite() error {
	if err := p.w.Secrets().Check(p); err != nil {
		return err
	}
	if p.hasProtectedName(p.abs) || p.hasProtectedName(p.alias) || p.isLinkedFromProtected() {
		return fault.New(fault.Denied, "%s is a %w: changing it can make a tool run code. Ask the user to make this change", p, ErrProtected)
	}
	return nil
}

// hasProtectedName looks below the root only, since a checkout may itself
// live in a place like .claude/worktrees.
func (p Path) hasProtectedName(abs string) bool {
	if !Contains(p.root, abs) {
		return false
	}
	below := "/" + normalize(abs[len(p.root):]) + "/"
	within := func(name string) bool { return strings.Contains(below, "/"+name+"/") }
	// With a file called HEAD, git may take any folder for a repository, and obey its config.
	return strings.HasSuffix(below, "/head/") || slices.ContainsFunc(protectedNames, within) || slices.ContainsFunc(protectedPaths, within)
}

// isLinkedFromProtected reports whether a protected name in a folder above p
// leads to it, as when .git/hooks links to scripts/hooks.
func (p Path) isLinkedFromProtected() bool {
	for dir := p.abs; dir != p.root; {
		dir = filepath.Dir(dir)
		for _, name := range existing(dir, protectedNames) {
			if linksTo(filepath.Join(dir, name), p.abs) {
				return true
			}
		}
	}
	return false
}

// linksTo reports whether path, one of its entries or one of its hooks is a
// link that leads to target.
func linksTo(path, target string) bool {
	leadsThere := func(link string) bool {
		resolved, err := followLinks(link)
		return err == nil && Contains(resolved, target)
	}
	info, err := os.Lstat(path)
	if err != nil {
		return false
	}
	if !info.IsDir() {
		return info.Mode()&fs.ModeSymlink != 0 && leadsThere(path)
	}
	for _, dir := range []string{path, filepath.Join(path, "hooks")} {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.Type()&fs.ModeSymlink != 0 && leadsThere(filepath.Join(dir, entry.Name())) {
				return true
			}
		}
	}
	return false
}
