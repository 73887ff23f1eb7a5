package prompt

import (
	_ "embed"
	"fmt"
	"runtime"
	"strings"
	"time"

	"gemini-bridge/internal/workspace"
)

// System is the system prompt. It is the same for every call, so that one warm
// CLI can serve them all. What differs between calls is in the [Situation].
//
//go:embed system.md
var System string

// Situation is where the model works and what it may do there.
type Situation struct {
	Dirs     []workspace.Path // the working folder first; none if there is no project
	Access   workspace.Access
	Proposes bool     // its changes are not written
	Dropped  []string // the files whose proposed changes from earlier turns no longer merge
	Verify   string   // the command that will check its work
	Today    time.Time
}

// String tells the model its situation.
func (s Situation) String() string {
	lines := []string{"Today is " + s.Today.Format(time.DateOnly) + "."}
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if len(s.Dirs) == 0 {
		add("You have no folder, so you cannot read or change files.")
		return strings.Join(lines, " ")
	}
	add("Your working folder is %s, on %s. Relative paths start there.", s.Dirs[0], runtime.GOOS)
	for _, dir := range s.Dirs[1:] {
		add("You may also use %s.", dir)
	}
	switch s.Access {
	case workspace.Read:
		add("You may read files, but not change them or run commands.")
	case workspace.Edit:
		add("You may read and change files, but not run commands.")
	case workspace.Full:
		add("You may read and change files, and run commands.")
		add("Text such as [masked:1a2b3c4d] stands for a credential that is hidden from you. No command may hold one, nor a write by a tool that shows files without masks.")
	}
	if s.Proposes {
		add("Your changes go to the caller as a proposal. Your tools show the files as if they were made.")
	}
	if len(s.Dropped) > 0 {
		const most = 50
		add("Your earlier proposal is gone from %d of its files, because someone has edited them since, so read these again: %s.",
			len(s.Dropped), strings.Join(s.Dropped[:min(len(s.Dropped), most)], ", "))
	}
	if s.Verify != "" {
		add("When you have finished, `%s` is run for you. The caller is told the result, and you are told if it fails.", s.Verify)
	}
	return strings.Join(lines, " ")
}
