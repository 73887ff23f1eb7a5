package setup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gemini-bridge/internal/proc"
)

// Inspector works out what a server started with args could reach, without
// starting one. Its error is the one that would stop that server.
type Inspector func(args []string) (Reach, error)

// CheckClients checks the entries of each client on m, the project's included.
func CheckClients(m Machine, inspect Inspector) (checks []Check) {
	for _, client := range Clients() {
		scopes := []Scope{User}
		if client.HasProject() && !m.isAtHome() {
			scopes = append(scopes, Project)
		}
		before := len(checks)
		for _, scope := range scopes {
			if file, err := client.Open(m, scope); err != nil {
				checks = append(checks, Check{client.Title, Warn, "its config cannot be read", err.Error()})
			} else if file.Entry != nil {
				checks = append(checks, file.check(inspect)...)
			}
		}
		if len(checks) == before && client.IsOn(m) {
			checks = append(checks, Check{client.Title, Off, "found, with no entry for the bridge", Name + " install " + client.Name})
		}
	}
	if len(checks) == 0 {
		return []Check{{"Clients", Off, "none found", Name + " install " + strings.Join(ClientNames(), "|")}}
	}
	return checks
}

func (f *File) check(inspect Inspector) []Check {
	title, entry, install := f.Client.Title, f.Entry, f.CommandLine("install")
	if !entry.runsBridge() {
		return []Check{{Name: title, Verdict: Off, Detail: "not checked: the entry in " + f.Path + " has a URL, or starts another program"}}
	}
	args := make([]string, len(entry.Args))
	for i, arg := range entry.Args {
		args[i] = strings.ReplaceAll(arg, workspaceFolder, f.machine.Project)
	}
	if slices.ContainsFunc(append(args, entry.Command), func(word string) bool { return strings.Contains(word, "${") }) {
		return []Check{{Name: title, Verdict: Off, Detail: "not checked: the entry in " + f.Path + " has variables that only the client knows"}}
	}
	program, found := f.program()
	switch {
	case !found && f.Scope == Project:
		return []Check{{title, Fail, f.Path + " starts " + entry.Command + ", which is not found", "Put " + Name + " in a folder on PATH"}}
	case !found:
		return []Check{{title, Fail, f.Path + " starts " + entry.Command + ", which is not found", install}}
	}
	reach, err := inspect(args)
	if err != nil {
		return []Check{{title, Fail, "the server would not start: " + err.Error(), "Give the right flag to `" + install + "`, or edit " + f.Path}}
	}

	checks := []Check{{Name: title, Verdict: OK, Detail: "installed in " + f.Path}}
	warn := func(applies bool, detail, fix string) {
		if applies {
			checks = append(checks, Check{title, Warn, detail, fix})
		}
	}
	running, _ := os.Executable()
	warn(f.Scope == User && !isSameFile(program, running), "starts another copy, "+program, "To use this one: "+install)
	warn(f.Client.Desktop && f.Scope == User && !filepath.IsAbs(entry.Command), "a desktop app may not find "+entry.Command+" on its short PATH", install)
	warn(!f.Client.HasProject() && len(reach.Roots) == 0, "no folder is shared", install+" --root FOLDER")
	warn(f.Client.Name == "codex" && entry.outwaitsCodex(), "tool_timeout_sec ends a call before --wait does", install)
	advice := f.machine.KeyAdvice()
	warn(f.Client.Desktop && advice != "", "may have no key", advice)
	if len(entry.Flag("max-access"))+len(entry.Flag("allow"))+len(entry.Flag("config")) > 0 {
		for _, check := range reach.Checks() {
			warn(check.Verdict == Warn, check.Detail, check.Fix)
		}
	}
	return checks
}

// program finds what the entry starts, as a client with this shell's PATH would.
func (f *File) program() (path string, found bool) {
	dir, name := filepath.Split(f.Entry.Command)
	if dir == "" {
		return proc.Find(name, f.machine.Env.Path())
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(f.machine.Project, dir)
	}
	return proc.Find(name, []string{dir})
}
