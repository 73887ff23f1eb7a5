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
	// Withheld are the protected files that an apply or undo leaves as they are.
	Withheld []name `json:"withheld,omitempty"`
	// Covers are the keys of the held steps that an apply makes.
	Covers []name `json:"covers,omitempty"`
}

// history is what the batches of a journal add up to. Every step in it points
// forwards, whichever way it was last written.
type history struct {
	steps      []step       // the job's own, both written and held
	lastStep   map[name]int // by file, its last index in steps
	bytes      int          // of content in steps
	unrecorded []name

	// These are set from the first apply or undo on, and are rebased by each.
	toggled  bool
	done     []step        // on disk
	undone   []step        // taken off by an undo, or not reached by an apply
	covers   map[name]bool // the held steps that done and undone stand for
	complete bool          // the last batch was an apply that reached its end

	newFolders, emptyFolders map[name]bool
}

func newHistory() history {
	return history{lastStep: map[name]int{}, covers: map[name]bool{}, newFolders: map[name]bool{}, emptyFolders: map[name]bool{}}
}

// add takes in a batch that ended after the given number of its steps.
func (h *history) add(b *batch, made int) {
	if made == 0 && len(b.Steps) > 0 {
		return
	}
	maps.Copy(h.emptyFolders, toSet(b.EmptyFolders))
	if b.Purpose != forUndo {
		if h.toggled && len(h.done) == 0 {
			clear(h.newFolders) // Those that outlived the undo are the user's now.
		}
		maps.Copy(h.newFolders, toSet(b.NewFolders))
	}
	if b.Purpose == forRun {
		for _, s := range b.Steps[:made] {
			h.addStep(s)
		}
		h.unrecorded = append(h.unrecorded, b.Unrecorded...)
		return
	}

	h.done, h.toggled, h.complete = h.onDisk(), true, b.Purpose != forUndo && made == len(b.Steps)
	withheld := toSet(b.Withheld)
	isWithheld := func(s step) bool { return s.touches(withheld) }
	switch b.Purpose {
	case forUndo:
		h.done = append(filter(h.done, isWithheld), inverse(b.Steps[made:])...)
		h.undone = append(inverse(b.Steps[:made]), h.undone...)
		return
	case forRestart:
		h.undone = filter(h.steps, step.isWritten)
		clear(h.covers)
	}
	h.done = append(h.done, b.Steps[:made]...)
	h.undone = append(filter(h.undone, isWithheld), b.Steps[made:]...)
	maps.Copy(h.covers, toSet(b.Covers))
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

// onDisk returns the steps that an undo has to take off.
func (h *history) onDisk() []step {
	if h.toggled {
		return h.done
	}
	return filter(h.steps, step.isWritten)
}

// toApply returns the steps that an apply has to make. elsewhere has the keys of
// the held steps that other sets have applied.
//
// It prefers to bring back exactly what an undo took off. That will not do if it
// was nothing, or if other sets have since applied or undone a part of it.
func (h *history) toApply(elsewhere map[name]bool) ([]step, purpose) {
	isOutdated := func(s step) bool { return s.isHeld() && !s.Protected && h.covers[s.key()] == elsewhere[s.key()] }
	if len(h.onDisk()) == 0 && (len(h.undone) == 0 || slices.ContainsFunc(h.steps, isOutdated)) {
		return filter(h.steps, func(s step) bool { return !elsewhere[s.key()] }), forRestart
	}
	isNew := func(s step) bool { return s.isHeld() && !elsewhere[s.key()] && !h.covers[s.key()] }
	return slices.Concat(h.undone, filter(h.steps, isNew)), forApply
}
