package agent

import (
	"fmt"
	"slices"
	"strings"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/changeset"
	"gemini-bridge/internal/engine"
)

// Answer is what a run produced, whole or in part. Job records store it, so a
// change to the JSON form of a field needs a migration.
type Answer struct {
	Response  string           `json:"response,omitempty"`
	SessionID string           `json:"session_id,omitempty"`
	Engine    engine.Name      `json:"engine,omitempty"`
	Models    map[string]int   `json:"models,omitempty"` // tokens per model
	Usage     account.Usage    `json:"usage,omitzero"`
	Tools     map[string]int   `json:"tools,omitempty"` // calls per tool
	Denied    []string         `json:"denied,omitempty"`
	Skipped   []string         `json:"skipped,omitempty"`
	Masked    []string         `json:"masked,omitempty"` // as file:line
	Changed   []string         `json:"changed,omitempty"`
	Stat      []changeset.Stat `json:"stat,omitempty"`
	Diff      string           `json:"diff,omitempty"`
	Proposed  string           `json:"proposed,omitempty"` // a patch that was not applied
	Conflicts []string         `json:"conflicts,omitempty"`
	Verify    *Verification    `json:"verify,omitempty"`
	Sources   []engine.Source  `json:"sources,omitempty"`
	Note      string           `json:"note,omitempty"` // what the fields above do not show
}

// Verification is the last run of a task's verify command.
type Verification struct {
	Command  string `json:"command"`
	ExitCode int    `json:"exit_code"`
	Attempts int    `json:"attempts"`
	Output   string `json:"output,omitempty"` // the end of it
}

// AddNote appends a sentence to the note.
func (a *Answer) AddNote(format string, args ...any) {
	a.Note = strings.TrimSpace(a.Note + " " + fmt.Sprintf(format, args...))
}

// addChanges fills in what a changeset did.
func (a *Answer) addChanges(changes changeset.Summary) {
	a.Changed, a.Stat, a.Diff, a.Proposed = changes.Changed, changes.Stat, changes.Diff, changes.Proposed
	if a.Conflicts = changes.Dropped; len(a.Conflicts) > 0 {
		a.AddNote("The changes proposed earlier to %s no longer merge, because the files have been edited since, so this job leaves them out. "+
			"Job %s still has the patch: see gemini_job.", firstFew(changes.Dropped), changes.DroppedFrom)
	}
	if len(changes.Protected) > 0 {
		a.AddNote("The changes to %s were not written, and gemini_apply will not write them: tools run or obey such files unasked. "+
			"They are in proposed. If you agree with them, make them with your own tools.", firstFew(changes.Protected))
	}
	if slices.ContainsFunc(changes.Stat, func(s changeset.Stat) bool { return s.ByCommand }) {
		a.AddNote("Files marked during_command changed while a command ran, so a save of the user's at that moment would be among them.")
	}
	if len(changes.Unrecorded) > 0 {
		a.AddNote("Commands also changed %s, which could not be recorded and cannot be undone.", firstFew(changes.Unrecorded))
	}
	if len(changes.InDoubt) > 0 {
		a.AddNote("The job was cut off during a command. That command or someone after it changed %s, so an undo leaves those files as they are.", firstFew(changes.InDoubt))
	}
	if changes.OldContent != "" {
		a.AddNote("What they held before the command is in %s.", changes.OldContent)
	}
	if changes.Diff+changes.Proposed != "" && changes.Base != changes.Dir {
		a.AddNote("The names in the patch start at %s.", changes.Base)
	}
}

func firstFew(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
