package changeset

import (
	"errors"
	"slices"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// errChanged is in the chain of the error for a file that changed after its step
// was planned. Nothing of the batch is then on disk, so it can be planned again.
var errChanged = errors.New("keeps changing")

// replanning calls attempt again while a file changes under it, up to a limit.
func replanning(attempt func() error) error {
	const attempts = 5
	err := attempt()
	for i := 1; i < attempts && errors.Is(err, errChanged); i++ {
		err = attempt()
	}
	return err
}

// commit stores a batch and then writes its steps. If one fails, it takes back those
// before it. It returns how many stay made. The caller must hold the paths' lock.
func (j *journal) commit(b *batch, paths places) (made int, err error) {
	b.Steps = indivisible(b.Steps)
	if !slices.ContainsFunc(b.Steps, step.isWritten) {
		if err := j.begin(b, progress{Made: len(b.Steps)}); err != nil {
			return 0, err
		}
		return len(b.Steps), nil
	}
	b.NewFolders, b.EmptyFolders = surveyFolders(b.Steps)
	if err := j.begin(b, progress{Next: forward}); err != nil {
		return 0, err
	}
	for err == nil && made < len(b.Steps) {
		s := b.Steps[made]
		if s.fills() && isFolder(s.To) {
			j.tidy(b, made) // The steps so far have emptied a folder, and this file takes its place.
		}
		if err = write(s, paths); err == nil {
			if made++; made < len(b.Steps) {
				err = j.mark(progress{made, forward})
			}
		}
	}
	if err != nil {
		if made = j.takeBack(b, made, paths); made > 0 {
			err = fault.New(fault.Unavailable, "%s. Some files had been changed by then, and could not be put back. Check them", err.Error())
		}
	}
	j.store.checkpoint()
	j.tidy(b, made)
	j.end(made)
	_ = j.append(nil) // If this line never reaches the file, its reader asks the disk instead.
	return made, err
}

// takeBack undoes the steps that are made, the last first, and returns how many it could not.
func (j *journal) takeBack(b *batch, made int, paths places) int {
	for _, s := range inverse(b.Steps[:made]) {
		_ = j.mark(progress{made, backward}) // A full disk must not keep the files from going back.
		if s.fills() && isFolder(s.To) {
			j.tidy(b, made)
		}
		if write(s, paths) != nil {
			break
		}
		made--
	}
	return made
}

// write makes one step, unless it is held. It looks at the file once more first,
// because the user's editor knows nothing of our locks.
func write(s step, paths places) error {
	if s.isHeld() {
		return nil
	}
	from, to := paths[s.From], paths[s.To]
	if err := expect(from, s.Before); err != nil {
		return err
	}
	switch {
	case s.isMove():
		if err := expect(to, workspace.File{}); err != nil {
			return err
		}
		return from.Rename(to)
	case s.Before.Equal(s.After):
		return to.Chmod(s.After.Mode)
	}
	return to.Store(s.After)
}

func expect(p workspace.Path, content workspace.File) error {
	now, err := p.Load(workspace.MaxTextSize)
	if err == nil && !now.Equal(content) {
		return fault.New(fault.Unavailable, "%s %w, so it was not written. Stop the program that writes it, and try again", p, errChanged)
	}
	return err
}

// indivisible splits steps into ones that the system makes either wholly or not at all.
func indivisible(steps []step) (parts []step) {
	for _, s := range steps {
		if s.isMove() {
			move := s
			move.After, s.From = s.Before, s.To
			parts = append(parts, move)
		}
		middle := s.After
		switch {
		case s.isNoOp(), !s.Before.Exists, !s.After.Exists:
		case s.Before.IsLink(), s.After.IsLink():
			middle = workspace.File{}
		case s.After.Mode&0o200 != 0: // The content is written while the mode allows that.
			middle.Data = s.Before.Data
		default:
			middle.Mode = s.Before.Mode
		}
		first, second := s, s
		first.After, second.Before = middle, middle
		parts = append(parts, slices.DeleteFunc([]step{first, second}, step.isNoOp)...)
	}
	return parts
}

// settle ends the batch that a killed writer left open. The disk tells whether the
// one step in doubt was made.
func (j *journal) settle() {
	made := min(j.at.Made, j.at.Made+int(j.at.Next))
	if j.store.wasMade(j.open.Steps[made]) {
		made++
	}
	j.interrupted, j.reached = j.open, made
	j.end(made)
}

// wasMade allows for edits since the kill. If it cannot tell, it says yes, because
// an undo then reports a conflict where it would otherwise pass over the file.
func (s *Store) wasMade(st step) bool {
	from, ok := s.place(st.From)
	if !ok || st.isHeld() {
		return true
	}
	now, err := from.Load(workspace.MaxTextSize)
	switch {
	case st.vacates():
		return !now.Exists
	case st.fills():
		return now.Exists
	}
	again, ok := mergeFile(st.Before, st.After, now)
	return err != nil || !ok || same(again, now)
}
