package changeset

import (
	"context"
	"os"
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// Update changes, creates or deletes files, all of them or none. It locks the paths,
// gives plan what they hold now as seen through the overlay, records what plan
// returns, and only then writes it. If a file changes meanwhile, plan is called again.
//
// paths[i] is held instead of written if hold[i] is set, which marks it as protected;
// if the set is a proposal; or if it is held already. hold may be nil. A file whose
// next Mode is 0 keeps its mode. plan may call [Set.Held] and [Set.Load].
func (s *Set) Update(ctx context.Context, paths []workspace.Path, plan func(now []workspace.File) (next []workspace.File, hold []bool, err error)) error {
	return s.edit(ctx, paths, func(now []workspace.File) (steps []step, err error) {
		next, hold, err := plan(slices.Clone(now))
		if err != nil {
			return nil, err
		}
		if len(next) != len(paths) {
			return nil, fault.New(fault.Crashed, "gemini-bridge planned %d changes for %d files, which is a bug. Please report it", len(next), len(paths))
		}
		bytes := 0
		for i, f := range next {
			if bytes += len(f.Data); len(f.Data) > workspace.MaxTextSize || bytes > maxCallBytes {
				return nil, callTooLarge()
			}
			if !f.Exists {
				f = workspace.File{}
			} else if f.Mode == 0 && !now[i].IsLink() {
				f.Mode = now[i].Mode
			}
			steps = append(steps, s.marked(change(nameOf(paths[i]), now[i], f), i < len(hold) && hold[i], paths[i]))
		}
		return steps, nil
	})
}

// Move is [Set.Update] for renaming from[i] to to[i]. check gets what is at both
// ends, and may refuse. If it accepts a target that exists, that file is replaced.
func (s *Set) Move(ctx context.Context, from, to []workspace.Path, check func(from, to []workspace.File) (hold []bool, err error)) error {
	if len(from) != len(to) {
		return fault.New(fault.Crashed, "gemini-bridge planned %d targets for %d files, which is a bug. Please report it", len(to), len(from))
	}
	return s.edit(ctx, slices.Concat(from, to), func(now []workspace.File) (steps []step, err error) {
		sources, targets := now[:len(from)], now[len(from):]
		hold, err := check(slices.Clone(sources), slices.Clone(targets))
		if err != nil {
			return nil, err
		}
		for i, f := range sources {
			switch {
			case !f.Exists:
				return nil, fault.New(fault.Invalid, "cannot move %s: %w. Check the name", from[i], os.ErrNotExist)
			case areOneFile(from[i], to[i]):
				return nil, fault.New(fault.Invalid, "%s and %s are one file on this system. Move it to a third name first", from[i], to[i])
			}
			free := change(nameOf(to[i]), targets[i], workspace.File{})
			move := step{From: nameOf(from[i]), To: nameOf(to[i]), Before: f, After: f}
			protected := i < len(hold) && hold[i]
			steps = append(steps, s.marked(free, protected, from[i], to[i]), s.marked(move, protected, from[i], to[i]))
		}
		return steps, nil
	})
}

// areOneFile finds two spellings of a name on a file system that ignores letter case.
func areOneFile(a, b workspace.Path) bool {
	first, errA := a.Stat()
	second, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(first, second) && strings.EqualFold(a.String(), b.String())
}

// marked returns st as a held step, if it must be one. paths are those that it depends on.
func (s *Set) marked(st step, protected bool, paths ...workspace.Path) step {
	isHeld := func(p workspace.Path) bool {
		_, held := s.Load(p)
		return held
	}
	if protected || s.journal.Propose || slices.ContainsFunc(paths, isHeld) {
		st.HeldBy, st.Protected = s.journal.id, protected
	}
	return st
}

// edit is what [Set.Update] and [Set.Move] share.
func (s *Set) edit(ctx context.Context, paths []workspace.Path, plan func(now []workspace.File) ([]step, error)) error {
	if err := checkCallSize(paths); err != nil {
		return err
	}
	byName := places{}
	for _, p := range paths {
		if _, twice := byName[nameOf(p)]; twice {
			return fault.New(fault.Invalid, "%s is named twice in one change. Name each file once", p)
		}
		byName[nameOf(p)] = p
	}
	unlock, err := workspace.Lock(ctx, paths...)
	if err != nil {
		return err
	}
	defer unlock()
	return replanning(func() (err error) {
		now := make([]workspace.File, len(paths))
		for i, p := range paths {
			var held bool
			if now[i], held = s.Load(p); !held {
				if now[i], err = p.Load(workspace.MaxTextSize); err != nil {
					return err
				}
			}
		}
		steps, err := plan(now)
		if err != nil {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return s.commit(ctx, slices.DeleteFunc(steps, step.isNoOp), byName)
	})
}

// checkCallSize refuses a call that is too large before any file is read.
func checkCallSize(paths []workspace.Path) error {
	if len(paths) > maxCallFiles {
		return callTooLarge()
	}
	var bytes int64
	for _, p := range paths {
		if info, err := p.Stat(); err == nil {
			bytes += info.Size()
		}
	}
	if bytes > maxCallBytes {
		return callTooLarge()
	}
	return nil
}

func callTooLarge() error {
	return fault.New(fault.TooLarge, "one change can cover at most %d paths and %d MB, and %d MB for each file, so that it can be undone. Do it in smaller parts, or ask the user to do it",
		maxCallFiles, maxCallBytes>>20, workspace.MaxTextSize>>20)
}
