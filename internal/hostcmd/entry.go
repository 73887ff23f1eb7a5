package hostcmd

import (
	"path/filepath"
	"slices"
	"strings"
)

// Entry describes an allowed command or a declared tool, for a report on the set-up.
type Entry struct {
	Text    string // as the user wrote it
	Program string // the resolved path, or "" if there is none that may run
	Risk    string // why this amounts to a shell, or ""
}

// Entries describes the allowed commands, the declared tools and then the shell, if it is on.
func (s *Service) Entries() (entries []Entry) {
	add := func(text, program, risk string) {
		entry := Entry{Text: text, Risk: risk}
		if command, err := s.command(program); err == nil {
			entry.Program = command.Path
		}
		entries = append(entries, entry)
	}
	for _, rule := range s.opts.Allow {
		add(rule.text, rule.program, risk(rule.program, rule.fixed, true))
	}
	for _, t := range s.opts.Tools {
		fixed, isOpen := t.template.fixedStart()
		add("tools."+t.Name+" ("+t.Program+")", t.Program, risk(t.Program, fixed, isOpen))
	}
	if s.opts.Shell {
		program, _ := ShellCommand()
		add("Shell (MCP_BASH_ALLOW=1)", program, "it is a shell")
	}
	return entries
}

// fixedStart returns the words before the first value, and whether there is one.
func (t template) fixedStart() (fixed []string, isOpen bool) {
	for _, w := range slices.Concat(t...) {
		if (group{w}).params() != nil {
			return fixed, true
		}
		text, _ := w.fill(nil) // With no value it cannot fail.
		fixed = append(fixed, text)
	}
	return fixed, false
}

// Well-known programs, by how they come to run a caller's code. No such list is complete.
const (
	interpreters = "sh bash zsh dash ksh fish cmd powershell pwsh osascript node deno bun python ruby perl php lua rscript " +
		"awk gawk sed vi vim nvim emacs sqlite gemini claude codex"
	launchers  = "env xargs sudo doas su nohup nice time timeout watch open ssh npx pnpx bunx uvx pipx"
	multitools = "git gh docker podman kubectl find fd rg tar zip rsync sort curl wget cp mv tee " +
		"npm pnpm yarn go cargo uv pip poetry dotnet swift"
	builders      = "make just rake gradle mvn cmake ninja bazel pytest tox jest vitest eslint"
	buildCommands = "run test start exec x dlx install i ci add build generate check bench commit"
	scriptEndings = ".js .mjs .cjs .ts .py .rb .pl .php .lua .sh .ps1"
)

// risk says why a program that starts with these arguments amounts to a shell.
// isOpen is whether a caller can add to them.
func risk(program string, fixed []string, isOpen bool) string {
	name := strings.TrimRight(baseName(program), "0123456789.")
	among := func(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
	// Until a fixed word names a script or a subcommand, the caller's first one does.
	i := slices.IndexFunc(fixed, func(arg string) bool { return !isOption(arg) || arg == "--version" })
	chooses := isOpen && i < 0
	isProjectCode := func(arg string) bool {
		return among(builders, arg) || among(scriptEndings, filepath.Ext(arg)) && !filepath.IsAbs(arg)
	}
	switch {
	case among(builders, name), among(multitools, name) && i >= 0 && among(buildCommands, fixed[i]),
		(among(interpreters, name) || among(launchers, name)) && slices.ContainsFunc(fixed, isProjectCode):
		return "it runs the project's code or hooks, which a caller can edit"
	case chooses && among(interpreters, name):
		return "it runs any code that it is given"
	case chooses && among(launchers, name):
		return "it starts any program that it is given"
	case chooses && among(multitools, name):
		return "some of its arguments start other programs or write any file"
	}
	return ""
}
