package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/git"
	"gemini-bridge/internal/store"
)

// ErrProtected is in the chain of every refusal to write a protected file.
var ErrProtected = errors.New("protected file")

// protection is a list of files and folders, in lower case, that no write may reach.
type protection struct {
	names map[string]bool // single elements, at any depth
	paths []string        // several elements in a row, at any depth
}

// runsCode is what makes a tool run code without anyone asking it to.
var runsCode = protection{
	names: setOf(
		// Version control, and the managers of its hooks.
		".git", ".gitconfig", ".gitmodules", ".githooks", ".hg", ".husky", ".huskyrc", ".pre-commit-config.yaml", ".pre-commit-config.yml", "prek.toml",
		".lefthook", ".lefthook-local", ".overcommit.yml", ".simple-git-hooks.json", "hk.pkl",
		// Continuous integration.
		".gitlab-ci.yml", ".gitlab-ci.yaml", ".circleci", ".buildkite", ".travis.yml", ".drone.yml", ".woodpecker", ".woodpecker.yml", ".cirrus.yml", ".teamcity",
		"jenkinsfile", "azure-pipelines.yml", "azure-pipelines.yaml", "bitbucket-pipelines.yml", "appveyor.yml", ".appveyor.yml", "cloudbuild.yaml",
		// Agents and editors.
		".gemini", ".claude", ".codex", ".cursor", ".agents", ".windsurf", ".continue", ".roo", ".kiro", ".opencode", "opencode.json", ".aider.conf.yml",
		".mcp.json", "claude_desktop_config.json", ".vscode", ".idea", ".zed", ".devcontainer", ".devcontainer.json", ".exrc", ".nvim.lua", ".dir-locals.el",
		// Shells, and what they load on entering a folder.
		".bashrc", ".bash_profile", ".bash_login", ".profile", ".zshrc", ".zshenv", ".zprofile", ".zlogin", ".envrc", ".direnv", ".mise", ".rtx.toml",
		// Package managers, and the packages that they have installed.
		".npmrc", ".yarnrc", ".yarnrc.yml", ".yarn", ".pnpmfile.cjs", ".pnp.cjs", "node_modules", "site-packages", "dist-packages", ".venv", ".tox",
	),
	paths: slices.Concat(secretFolders, []string{
		".github/workflows", ".github/actions", ".gitlab/ci", ".forgejo/workflows", ".gitea/workflows", ".cargo/config", ".cargo/config.toml", "vendor/bundle", "vendor/composer",
		".config/autostart", ".config/systemd", ".config/fish", ".config/git", ".config/mise", "library/launchagents",
		".config/code/user", "application support/code/user", "roaming/code/user", "start menu/programs/startup",
	}),
}

// runsCodeFamily matches the config files of tools that accept many spellings of the name.
var runsCodeFamily = regexp.MustCompile(`^\.?(lefthook(-local)?\.(ya?ml|toml|jsonc?)|mise(\.[\w-]+)*\.toml|lintstagedrc.*|lint-staged\.config\..*)$`)

// instructs is what an agent obeys without anyone asking it to.
var instructs = protection{
	names: setOf("gemini.md", "claude.md", "claude.local.md", "agents.md", "agents.override.md", ".cursorrules", ".windsurfrules", ".clinerules"),
	paths: []string{".github/copilot-instructions.md", ".github/instructions"},
}

// checkRunsCode refuses a path whose content a tool would run unasked.
func (p Path) checkRunsCode(ctx context.Context, listed listings) error {
	name := normalize(filepath.Base(p.abs))
	// With a file called HEAD, git may take any folder for a repository, and obey its config.
	protected := runsCode.covers(p, listed) || name == "head" || runsCodeFamily.MatchString(name) || p.isInVirtualEnv()
	if top, found := git.Top(filepath.Dir(p.abs)); found && !protected {
		settings, err := p.w.Git.Settings(ctx, top)
		if err != nil {
			return err
		}
		protected = p.isHook(settings.HooksDir, top)
	}
	if protected {
		return fault.New(fault.Denied, "%s is a %w: changing it can make a tool run code. Ask the user to make this change", p, ErrProtected)
	}
	return nil
}

// isHook reports whether p is in the hooks folder, or a link there leads to it.
func (p Path) isHook(hooksDir, top string) bool {
	if Contains(hooksDir, top) { // The whole project is not hooks, but a file with a hook's name is.
		return filepath.Dir(p.abs) == hooksDir && path.Ext(p.abs) == ""
	}
	return leadsTo(hooksDir, p.abs) || holdsLinkTo(hooksDir, p.abs)
}

// isInVirtualEnv finds Python's environments under any name.
func (p Path) isInVirtualEnv() bool {
	return slices.ContainsFunc(p.foldersAbove(), func(dir string) bool { return dir != p.root && exists(filepath.Join(dir, "pyvenv.cfg")) })
}

// covers reports whether p has a listed name, or a link with such a name leads to it.
func (list protection) covers(p Path, listed listings) bool {
	if list.coversName(p.belowProject(p.abs)) || p.alias != "" && list.coversName(p.belowProject(p.alias)) {
		return true
	}
	for _, dir := range p.foldersAbove() {
		for _, entry := range listed.protectedIn(dir) {
			if !list.names[normalize(entry.Name())] {
				continue
			}
			// A folder that holds p itself has been judged by its name, from the project's top.
			named := filepath.Join(dir, entry.Name())
			if !entry.IsDir() && leadsTo(named, p.abs) || entry.IsDir() && entry.Name() != "node_modules" && holdsLinkTo(named, p.abs) {
				return true
			}
		}
	}
	return false
}

// listings remembers the results of [listings.protectedIn], unless it is nil.
type listings map[string][]fs.DirEntry

// protectedIn returns the folders and links in dir that have a protected name.
func (l listings) protectedIn(dir string) []fs.DirEntry {
	entries, known := l[dir]
	if !known {
		entries, _ = os.ReadDir(dir)
		entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
			return entry.Type().IsRegular() || !runsCode.names[normalize(entry.Name())] && !instructs.names[normalize(entry.Name())]
		})
	}
	if l != nil {
		l[dir] = entries
	}
	return entries
}

func (list protection) coversName(below string) bool {
	return holdsAny(below, list.paths) || slices.ContainsFunc(strings.Split(below, "/"), func(element string) bool { return list.names[element] })
}

// agentWorktree matches the folder of a checkout that an agent keeps inside its own folder.
var agentWorktree = regexp.MustCompile(`/\.(claude|codex|cursor|gemini)/worktrees/[^/]+/`)

// belowProject returns the part of a path below the top of its project,
// normalized and between slashes. The project's own place is not judged, since a
// checkout may be anywhere.
func (p Path) belowProject(abs string) string {
	if !Contains(p.root, abs) {
		return ""
	}
	return agentWorktree.ReplaceAllString(path.Clean("/"+normalize(abs[len(p.projectTop()):])), "/") + "/"
}

// projectTop returns the top of the repository that holds p's root, or else that root.
// A repository of the home folder's dot files is no project's.
func (p Path) projectTop() string {
	if top, found := git.Top(p.root); found && !Contains(top, p.w.home) {
		return top
	}
	return p.root
}

// foldersAbove returns the folders from the one that holds p up to its root.
func (p Path) foldersAbove() (dirs []string) {
	for dir := p.abs; len(dir) > len(p.root); {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// leadsTo reports whether link, with all links resolved, is target or a folder above it.
func leadsTo(link, target string) bool {
	resolved, err := store.FollowLinks(link)
	return err == nil && Contains(resolved, target)
}

func holdsLinkTo(dir, target string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Type()&fs.ModeSymlink != 0 && leadsTo(filepath.Join(dir, entry.Name()), target)
	})
}
