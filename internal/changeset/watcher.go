package changeset

import (
	"context"
	"crypto/sha256"
	"os"
	"slices"
	"time"

	"gemini-bridge/internal/changeset/snapshot"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// Watcher records in a [Set] what commands change. It is safe for concurrent use.
type Watcher struct {
	set    *Set
	cancel func()
	ready  chan struct{} // closed when snapshot or err is set

	snapshot *snapshot.Snapshot // guarded by set.writing
	err      error

	// These are set from the first command on, and are guarded by set.writing.
	log      *snapshot.Log
	closeLog func()
}

// Watch returns at once, and takes a first look at the folders in the background.
// That goes on until it ends or the Watcher is closed, even if ctx ends, so that a
// cancelled run can still be recorded. A set can have one Watcher at a time.
func (s *Set) Watch(ctx context.Context, dirs []workspace.Path) *Watcher {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	w, now := &Watcher{set: s, cancel: cancel, ready: make(chan struct{})}, time.Now()
	s.writing.Lock()
	defer s.writing.Unlock()
	clear(s.written)
	go func() {
		defer close(w.ready)
		w.err = fault.Guard("a look at the project's files", func() (err error) {
			w.snapshot, err = snapshot.Take(ctx, s.journal.store.ws, dirs, now)
			return err
		})
	}()
	return w
}

// Before comes just before a command. What has changed since the last look is not
// the command's doing. If another command is still running, call [Watcher.After] instead.
// It stores what is needed to undo the command after a kill. If it fails, do not run the command.
func (w *Watcher) Before(ctx context.Context) error {
	return w.looking(ctx, func() error {
		if err := w.snapshot.Refresh(ctx); err != nil {
			return err
		}
		return w.recordStart(ctx)
	})
}

// Started is [Watcher.Before] for a command that may be running already, and began after since.
func (w *Watcher) Started(ctx context.Context, since time.Time) error {
	return w.looking(ctx, func() error {
		w.expectOwnWrites()
		if err := w.snapshot.RefreshUntil(ctx, since); err != nil {
			return err
		}
		return w.recordStart(ctx)
	})
}

// recordStart saves the snapshot, and then journals that a command runs.
func (w *Watcher) recordStart(ctx context.Context) (err error) {
	s := w.set
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.prepare(ctx); err != nil {
		return err
	}
	if w.log == nil {
		if w.log, w.closeLog, err = openLog(s.journal.store.dir.File(logFile(s.journal.id))); err != nil {
			return cannotRecord(err)
		}
	}
	if err := w.log.Save(w.snapshot); err != nil {
		w.closeLog()
		w.log = nil
		return cannotRecord(err)
	}
	return s.journal.begin(&batch{Purpose: forRun, Looks: w.log.Looks}, progress{})
}

func (w *Watcher) expectOwnWrites() {
	for _, written := range w.set.written {
		w.snapshot.Expect(written)
	}
	clear(w.set.written)
}

// After records what has changed since the last look, other than the set's own writes.
func (w *Watcher) After(ctx context.Context) error {
	return w.looking(ctx, func() error {
		w.expectOwnWrites()
		changes, err := w.snapshot.Changes(ctx)
		if err != nil {
			return err
		}
		return w.set.recordCommand(ctx, changes)
	})
}

// Close stops the first look if it is still under way. A command that has had
// no [Watcher.After] is left as a kill would leave it. Closing twice is safe.
func (w *Watcher) Close() {
	w.cancel()
	<-w.ready
	s := w.set
	s.writing.Lock()
	defer s.writing.Unlock()
	if w.log == nil {
		return
	}
	w.closeLog()
	if w.log = nil; s.journal.command == nil {
		_ = os.Remove(s.journal.store.dir.File(logFile(s.journal.id))) // Otherwise it expires with the journal.
	}
}

// looking waits for the first look, and calls look while the set writes nothing.
func (w *Watcher) looking(ctx context.Context, look func() error) error {
	select {
	case <-w.ready:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if w.err != nil {
		return fault.New(fault.Unavailable, "cannot record what commands change: %w. Check the files yourself", w.err)
	}
	w.set.writing.Lock()
	defer w.set.writing.Unlock()
	err := look()
	if err == nil {
		clear(w.set.written)
	}
	return err
}

// recordCommand journals changes that are on disk already.
func (s *Set) recordCommand(ctx context.Context, changes snapshot.Changes) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.journal.commandBatch(changes)
	if len(b.Steps)+len(b.Unrecorded)+len(b.NewFolders) == 0 && s.journal.command == nil {
		return nil
	}
	err := s.prepare(ctx)
	if err == nil {
		err = s.journal.begin(b, progress{Made: len(b.Steps)})
	}
	if err != nil {
		s.journal.unrecorded = slices.Concat(s.journal.unrecorded, b.Unrecorded, endsOf(b.Steps))
	}
	return err
}

// commandBatch returns the batch that ends a command. What the set has no room for is unrecorded.
func (j *journal) commandBatch(changes snapshot.Changes) *batch {
	steps := commandSteps(changes.Files)
	fitting := j.fitting(steps)
	b := &batch{Purpose: forRun, EndsCommand: true, Steps: steps[:fitting], NewFolders: toNames(changes.NewFolders)}
	b.Unrecorded = append(toNames(changes.Unknown), endsOf(steps[fitting:])...)
	for _, c := range changes.InDoubt {
		b.InDoubt = append(b.InDoubt, name(c.Path))
	}
	return b
}

// commandSteps takes a file that went and one that came with the same content for a move.
func commandSteps(changes []snapshot.Change) (steps []step) {
	type identity struct {
		sum  [sha256.Size]byte
		mode uint32
	}
	identify := func(f workspace.File) identity { return identity{sha256.Sum256(f.Data), uint32(f.Mode)} }
	gone := map[identity]int{} // the index in steps, or -1 if several files match
	for _, c := range changes {
		if !c.After.Exists {
			id := identify(c.Before)
			if _, twice := gone[id]; twice || len(c.Before.Data) == 0 {
				gone[id] = -1
			} else {
				gone[id] = len(steps)
			}
			steps = append(steps, step{From: name(c.Path), To: name(c.Path), Before: c.Before, ByCommand: true})
		}
	}
	for _, c := range changes {
		if !c.Before.Exists {
			if i, found := gone[identify(c.After)]; found && i >= 0 && !steps[i].isMove() {
				steps[i].To, steps[i].After = name(c.Path), steps[i].Before
				continue
			}
		}
		if c.After.Exists && !same(c.Before, c.After) {
			steps = append(steps, step{From: name(c.Path), To: name(c.Path), Before: c.Before, After: c.After, ByCommand: true})
		}
	}
	return steps
}

func toNames(paths []string) (names []name) {
	for _, path := range paths {
		names = append(names, name(path))
	}
	return names
}
