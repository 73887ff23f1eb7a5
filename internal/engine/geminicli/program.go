package geminicli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/store"
)

const (
	// OldestVersion is the oldest Gemini CLI that the bridge can drive. 0.61 cannot resume a session.
	OldestVersion = "0.72.0"
	// TestedVersion is the one that the tests run, and that the workarounds are for.
	TestedVersion = "0.72.0"
)

const installAdvice = "Run: npm install -g @google/gemini-cli@latest"

// program is the installed CLI.
type program struct {
	path    string // as found: a link, a script or a shim
	node    string // "" if none was found
	version string // "" unless it is an npm package
	command proc.Command
	stamp   string // changes when the CLI is upgraded
}

// files returns those that an upgrade changes. npm gives every file of a package the
// same time, but the folder has the time of its installation.
func (p program) files() []string {
	files := []string{p.path, p.command.Path}
	for _, script := range p.command.Args {
		files = append(files, script, filepath.Dir(script), filepath.Join(filepath.Dir(script), "..", "package.json"))
	}
	return files
}

// findProgram remembers a success for as long as the files stay the same, so that
// a CLI that is installed, moved or upgraded serves the next call.
func (e *Engine) findProgram() (program, error) {
	e.mu.Lock()
	known := e.program
	e.mu.Unlock()
	if known != nil && store.Stamp(known.files()...) == known.stamp {
		return *known, nil
	}
	found, err := locate(e.opts.Program, e.opts.Workspace.ProgramDirs(), proc.NodeDirs(e.opts.Home, e.opts.Env))
	if err == nil {
		found.stamp = store.Stamp(found.files()...)
		e.mu.Lock()
		defer e.mu.Unlock()
		e.program = &found
	}
	return found, err
}

// IsInstalled reports whether there is a CLI, or the user has named one. It may yet be unfit to run.
func (e *Engine) IsInstalled() bool {
	found, _ := e.findProgram()
	return found.path != "" || e.opts.Program != ""
}

// locate looks in the folders on PATH that are not a project's, then in the usual ones.
func locate(chosen string, onPath, usual []string) (p program, err error) {
	found := false
	if chosen == "" {
		p.path, found = proc.Find("gemini", slices.Concat(onPath, usual))
	} else if info, err := os.Stat(chosen); err != nil || info.IsDir() {
		return p, fault.New(fault.NotInstalled, "there is no Gemini CLI at %s. Correct --gemini, or leave it out to have the CLI found", chosen)
	} else {
		p.path, found = chosen, true
	}
	if !found {
		return p, fault.New(fault.NotInstalled, "Gemini CLI is not installed, or is in an unusual place. %s (or pass its path with --gemini)", installAdvice)
	}

	// Off PATH, the node beside the CLI is the one that it was installed with.
	beside := []string{filepath.Dir(p.path)}
	nodeDirs := slices.Concat(beside, onPath, usual)
	if slices.Contains(onPath, beside[0]) {
		nodeDirs = slices.Concat(onPath, usual)
	}
	p.node, _ = proc.Find("node", nodeDirs)

	script, version := npmEntry(p.path)
	p.version, p.command = version, proc.Command{Path: p.node, Args: []string{script}}
	switch {
	case script == "" && slices.Contains([]string{".cmd", ".bat", ".ps1"}, filepath.Ext(p.path)):
		return p, fault.New(fault.NotInstalled, "%s needs a shell, and its npm package is not beside it. Point --gemini at the package's bundle/gemini.js", p.path)
	case script == "":
		p.command = proc.Command{Path: p.path}
	case p.node == "":
		return p, fault.New(fault.NotInstalled, "Gemini CLI at %s needs Node.js 20 or later, and none was found. Install it from nodejs.org", p.path)
	}
	return p, checkVersion(p.version)
}

// npmEntry returns the script and version of the npm package that path links
// into or, as gemini.cmd does on Windows, stands beside. Both are "" for any
// other program.
func npmEntry(path string) (script, version string) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", ""
	}
	dir := filepath.Dir(target)
	packageDirs := []string{filepath.Dir(dir)}
	if filepath.Ext(target) == ".cmd" {
		packageDirs = []string{filepath.Join(dir, "node_modules/@google/gemini-cli"), filepath.Join(dir, "../@google/gemini-cli")}
	}
	for _, packageDir := range packageDirs {
		var manifest struct {
			Name    string `json:"name"`
			Version string `json:"version"`
			Bin     struct {
				Gemini string `json:"gemini"`
			} `json:"bin"`
		}
		content, _ := os.ReadFile(filepath.Join(packageDir, "package.json"))
		if json.Unmarshal(content, &manifest) == nil && manifest.Name == "@google/gemini-cli" {
			return filepath.Join(packageDir, manifest.Bin.Gemini), manifest.Version
		}
	}
	return "", ""
}

// checkVersion accepts "", for a program that has not told its version yet.
func checkVersion(version string) error {
	if version != "" && proc.CompareVersions(version, OldestVersion) < 0 {
		return fault.New(fault.NotInstalled, "Gemini CLI %s is too old: the bridge needs %s or later. %s", version, OldestVersion, installAdvice)
	}
	return nil
}
