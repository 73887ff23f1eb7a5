package imagegen

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"gemini-bridge/internal/fault"
)

// target is where one picture goes.
type target struct {
	place
	format format
}

func (s *Service) targets(name string, count int, overwrite bool) ([]target, error) {
	if _, err := formatFor(name); err != nil {
		return nil, err
	}
	targets := make([]target, count)
	for i := range targets {
		t, numbered := &targets[i], name
		if extension := filepath.Ext(name); count > 1 {
			numbered = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, extension), i+1, extension)
		}
		var err error
		if t.place, err = s.resolve(numbered); err != nil {
			return nil, err
		}
		// A link may lead to a name with another ending.
		if t.format, err = formatFor(t.path.String()); err != nil {
			return nil, err
		}
		if err := t.path.TryWrite(); err != nil {
			return nil, err
		}
		if _, err := s.replaces(*t, overwrite); err != nil {
			return nil, err
		}
	}
	return targets, nil
}

// replaces reports whether a file is at t, with an error if it must stay.
func (s *Service) replaces(t target, overwrite bool) (bool, error) {
	if _, err := t.path.Stat(); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if !t.shared {
		if _, ours := s.ledger.read(t.path.String()); !ours {
			return true, fault.New(fault.Denied, "%s already exists, and outside the shared folders overwrite replaces only a picture that this tool made. "+
				"Choose another name, or add its folder with --root", t.path)
		}
	}
	if !overwrite {
		return true, fault.New(fault.Invalid, "%s already exists. Choose another name, or pass overwrite: true to replace it", t.path)
	}
	return true, nil
}

// claim keeps other requests to this server off the run's paths, so that the
// loser of a race pays nothing. Across servers, [workspace.Path.Create] decides.
func (r *Run) claim() (release func(), err error) {
	var held []string
	release = func() {
		for _, path := range held {
			r.service.claimed.Delete(path)
		}
	}
	for _, t := range r.targets {
		if _, taken := r.service.claimed.LoadOrStore(t.path.String(), true); taken {
			err = fault.New(fault.Invalid, "another call is already making %s. Choose another name, or wait for that call with gemini_job", t.path)
		} else {
			held = append(held, t.path.String())
			_, err = r.service.replaces(t, r.overwrite)
		}
		if err != nil {
			release()
			return nil, err
		}
	}
	return release, nil
}
