package changeset

import (
	"maps"
	"slices"
)

// purpose says why a batch was made.
type purpose string

const (
	forRun     purpose = "run"     // the job's own changes
	forApply   purpose = "apply"   // what undo took off, and held steps that were not applied before
	forRestart purpose = "restart" // the job's changes from the start, in place of what undo took off
	forUndo    purpose = "undo"
)

// batch is the steps of one call, in the order in which they are written.
type batch struct {
	Purpose purpose `json:"purpose"`
	Steps   []step  `json:"-"`
	// NewFolders are made for the steps. EmptyFolders were there, and held nothing.
	NewFolders   []name `json:"new_folders,omitempty"`
	EmptyFolders []name `json:"empty_folders,omitempty"`
	// Unrecorded are files that a command changed, for which there is no step.
	Unrecorded []name `json:"unrecorded,omitempty"`
	// InDoubt are files that a killed job's command changed, or else someone after it. They have no step.
	InDoubt []name `json:"in_doubt,omitempty"`
	// Looks is set if a command starts. It is how many looks the job's log has by then.
	Looks int `json:"looks,omitempty"`
	// EndsCommand is set if the batch is what a command has changed.
	EndsCommand bool `json:"ends_command,omitempty"`
	// Withheld are the protected files that an apply or undo leaves as they are.
	Withheld []name `json:"withheld,omitempty"`
	// HeldKeys are the keys of the held steps that an apply or undo stands for.
	HeldKeys []name `json:"covers,omitempty"`
}

// history is what the batches of a journal add up to. Every step in it points
// forwards, whichever way it was last written.
type history struct {
	steps      []step       // the job's own, both written and held
	lastStep   map[name]int // by file, its last index in steps
	bytes      int          // of content in steps
	unrecorded []name
	inDoubt    []name

	command  *command  // the one that has started and not ended, or nil
	position *position // nil until the first apply or undo

	newFolders, emptyFolders map[name]bool
}

// command is what is needed to work out a command's changes after a kill.
type command struct {
	looks     int    // see [batch.Looks]
	meanwhile []step // what the set itself has written since
}

// position is where applies and undos have left a job's changes. Its steps are the
// ones that those calls wrote, so they are merged with later edits, and none is held.
type position struct {
	on  []step // on disk
	off []step // taken off by an undo, or not reached by an apply that was killed
	// heldKeys tells which of the job's held steps went into on and off.
	heldKeys map[name]bool
}

func newHistory() history {
	return history{lastStep: map[name]int{}, newFolders: map[name]bool{}, emptyFolders: map[name]bool{}}
}

// add takes in a batch that ended after the given number of its steps.
func (h *history) add(b *batch, made int) {
	if made == 0 && len(b.Steps) > 0 {
		return
	}
	maps.Copy(h.emptyFolders, toSet(b.EmptyFolders))
	if b.Purpose != forUndo {
		if h.position != nil && len(h.position.on) == 0 {
			clear(h.newFolders) // Those that outlived the undo are the user's now.
		}
		maps.Copy(h.newFolders, toSet(b.NewFolders))
	}
	if b.Purpose == forRun {
		h.addRun(b, made)
		return
	}

	if b.Purpose == forRestart {
		h.position = &position{off: filter(h.steps, step.isWritten), heldKeys: map[name]bool{}}
	} else if h.position == nil {
		h.position = &position{on: h.onDisk(), heldKeys: map[name]bool{}}
	}
	h.position.add(b, made)
}

func (h *history) addRun(b *batch, made int) {
	for _, s := range b.Steps[:made] {
		h.addStep(s)
	}
	h.unrecorded, h.inDoubt = append(h.unrecorded, b.Unrecorded...), append(h.inDoubt, b.InDoubt...)
	switch {
	case b.Looks > 0:
		h.command = &command{looks: b.Looks}
	case b.EndsCommand:
		h.command = nil
	case h.command != nil:
		h.command.meanwhile = append(h.command.meanwhile, filter(b.Steps[:made], step.isWritten)...)
	}
}

// add takes in an apply or undo. The steps of the files that it withheld stay where they are.
func (p *position) add(b *batch, made int) {
	withheld := toSet(b.Withheld)
	stays := func(s step) bool { return s.touches(withheld) }
	written, unreached := b.Steps[:made], b.Steps[made:]
	if b.Purpose == forUndo {
		p.on, p.off = append(filter(p.on, stays), inverse(unreached)...), append(inverse(written), p.off...)
	} else {
		p.on, p.off = append(p.on, written...), append(filter(p.off, stays), unreached...)
	}
	maps.Copy(p.heldKeys, toSet(b.HeldKeys))
}

// addStep joins s to the file's last step, unless something came between them.
func (h *history) addStep(s step) {
	if i, found := h.lastStep[s.From]; found {
		if last := &h.steps[i]; !s.isMove() && !last.isMove() && last.HeldBy == s.HeldBy && same(last.After, s.Before) {
			h.bytes += len(s.After.Data) - len(last.After.Data)
			last.After, last.Protected, last.ByCommand = s.After, last.Protected || s.Protected, last.ByCommand || s.ByCommand
			return
		}
	}
	h.lastStep[s.From], h.lastStep[s.To] = len(h.steps), len(h.steps)
	h.steps, h.bytes = append(h.steps, s), h.bytes+s.size()
}

// onDisk returns what the job itself has written, by its run or an apply, and not undone.
func (h *history) onDisk() []step {
	if h.position != nil {
		return h.position.on
	}
	return filter(h.steps, step.isWritten)
}

// appliedKeys returns the keys of the held steps that the job itself has applied and not undone.
func (h *history) appliedKeys() map[name]bool {
	if h.position == nil || len(h.position.on) == 0 {
		return nil
	}
	return h.position.heldKeys
}

// toApply returns the steps that an apply has to make. elsewhere is [journal.appliedElsewhere].
//
// It prefers to bring back exactly what an undo took off. That will not do if it
// was nothing, or if other sets have since applied or undone a part of it.
func (h *history) toApply(elsewhere map[name]string) ([]step, purpose) {
	var p position
	if h.position != nil {
		p = *h.position
	}
	isOurs := func(s step) bool { return elsewhere[s.key()] == "" }
	// What is off should stand for exactly those held steps that no other set has applied.
	isOutdated := func(s step) bool { return s.isHeld() && !s.Protected && p.heldKeys[s.key()] != isOurs(s) }
	if len(h.onDisk()) == 0 && (len(p.off) == 0 || slices.ContainsFunc(h.steps, isOutdated)) {
		return filter(h.steps, isOurs), forRestart
	}
	isNew := func(s step) bool { return s.isHeld() && isOurs(s) && !p.heldKeys[s.key()] }
	return slices.Concat(p.off, filter(h.steps, isNew)), forApply
}
