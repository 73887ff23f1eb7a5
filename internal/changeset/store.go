// Package changeset records every change that a job makes to files, before it is
// made. From that record it describes the changes, applies them and undoes them.
//
// A [Set] belongs to one running job, and writes a journal. The journal is a list
// of batches, and a batch is a list of steps, each of which changes or moves one
// file. [Store.Apply] merges those steps, or their inverses, with today's files,
// and appends what it writes to the same journal.
//
// The package handles bytes. Who may write which file is for its caller to decide.
// It keeps the content that it is given and shares the content that it returns,
// so a caller must never change the bytes of a [workspace.File] in place.
package changeset

import (
	"context"
	"time"

	"gemini-bridge/internal/store"
	"gemini-bridge/internal/workspace"
)

// The limits of the store, of one set, and of one call that changes files.
const (
	keepDays      = 30
	maxStoreBytes = 1 << 30
	maxSetSteps   = 50_000
	maxSetBytes   = 512 << 20
	maxCallFiles  = 10_000
	maxCallBytes  = 256 << 20
)

// Store holds the journals of all jobs. Several servers may share its folder.
// It is safe for concurrent use.
type Store struct {
	dir *store.Dir
	ws  *workspace.Workspace
	// checkpoint is called between any two writes, so that a test can interfere there.
	checkpoint func()
}

// NewStore returns the Store in the folder dir, which is made on first use.
func NewStore(dir string, ws *workspace.Workspace) *Store {
	return &Store{dir: &store.Dir{Path: dir, MaxAge: keepDays * 24 * time.Hour, MaxBytes: maxStoreBytes}, ws: ws, checkpoint: func() {}}
}

// Summary returns what [Set.Summary] returned for the job, or would have if its
// server had not been killed. A later apply or undo does not change it.
// The first call after a kill records what a running command had changed.
func (s *Store) Summary(id string) (Summary, error) {
	if store.IsID(id) && s.hasLog(id) {
		if _, unlock, err := s.take(context.Background(), id); err == nil {
			unlock()
		}
	}
	j, err := s.load(id)
	if err != nil {
		return Summary{}, err
	}
	if j.command != nil {
		j.unrecorded = append(j.unrecorded, j.Dir) // Nothing is known of what it has changed.
	}
	shared := filter(j.steps, s.shares)
	return j.withDoubts(j.withDropped(summarize(j.Dir, filter(shared, step.isWritten), filter(shared, step.isHeld), j.unrecorded))), nil
}

// shares reports whether both ends of a step are inside today's roots.
func (s *Store) shares(st step) bool {
	roots := s.ws.Roots()
	return st.From.isIn(roots) && st.To.isIn(roots)
}
