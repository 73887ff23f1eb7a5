package gemini

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
)

// OldestVersion is the oldest Gemini CLI on which the gate is known to hold.
// 0.61 does not record a search's arguments before it asks, and cannot resume a session.
const OldestVersion = "0.72.0"

const installAdvice = "Run: npm install -g @google/gemini-cli@latest"

// program is the installed CLI.
type program struct {
	path    string // as found: a link, a script or a shim
	node    string // "" if none was found
	version string // "" unless it is an npm package
	command proc.Command
}

// findProgram remembers a success for as long as the file is there, so that a
// CLI installed or moved after launch is found by the next call.
func (s *Service) findProgram() (program, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.program != nil {
		if _, err := os.Stat(s.program.path); err == nil {
			return *s.program, nil
		}
	}
	found, err := locate(s.opts.Program, s.opts.Workspace.ProgramDirs(), proc.NodeDirs(s.opts.Home, s.opts.Env))
	if err == nil {
		s.program = &found
	}
	return found, err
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
		return fault.New(fault.NotInstalled, "Gemini CLI %s is too old: the permission gate needs %s or later. %s", version, OldestVersion, installAdvice)
	}
	return nil
}
