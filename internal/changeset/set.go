package changeset

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/store"
	"gemini-bridge/internal/workspace"
)

// Options describe the job that a [Set] is for.
type Options struct {
	ID  string         // the job's id
	Dir workspace.Path // the run's folder; names in results are relative to it
	// Propose holds every change, so that the project stays untouched.
	Propose bool
	// BuildsOn is an earlier job of the conversation, or "". Its held changes that are
	// neither applied nor on disk carry over as held, where they merge with today's files.
	// The others are [Summary.Dropped].
	BuildsOn string
}

// Set is the changes of one running job. A change is either written, or held: kept
// in an overlay through which the model sees the files. It is safe for concurrent use.
type Set struct {
	// writing keeps the set's own writes out while a [Watcher] looks at the files.
	// It is taken before mu.
	writing sync.Mutex
	written map[name]workspace.Change // since a Watcher last looked

	mu      sync.Mutex
	journal *journal
	unlock  func() // nil until the journal is first written
	closed  bool
	overlay tree
	paths   places   // of the overlay
	changed []string // nil when it is out of date
}

// Begin starts a job's set. It writes nothing until there is a change, which may
// be one that carries over. An earlier job that has expired passes nothing on.
func (s *Store) Begin(ctx context.Context, opts Options) (*Set, error) {
	if !store.IsID(opts.ID) {
		return nil, fault.New(fault.Invalid, "%q is not a job id. Use the id that the job was given", opts.ID)
	}
	carried, err := s.carryOver(opts.BuildsOn)
	if err != nil {
		return nil, err
	}
	h := header{Version: formatVersion, Dir: nameOf(opts.Dir), Propose: opts.Propose, Family: cmp.Or(carried.family, opts.ID)}
	if len(carried.dropped) > 0 {
		h.Dropped, h.DroppedFrom = carried.dropped, opts.BuildsOn
	}
	set := &Set{journal: s.newJournal(opts.ID, h), paths: places{}, written: map[name]workspace.Change{}}
	if err := set.commit(ctx, carried.steps, s.resolve(carried.steps)); err != nil {
		set.Close()
		return nil, err
	}
	return set, nil
}

// Held returns the overlay, sorted: each held path as the model should see it.
func (s *Set) Held() (changes []workspace.Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, n := range slices.Sorted(maps.Keys(s.overlay.latest)) {
		if e := s.overlay.changed(n); e != nil {
			changes = append(changes, workspace.Change{Path: s.paths[n], To: e.is})
		}
	}
	return changes
}

// Load returns one entry of the overlay. It does not look at the disk.
func (s *Set) Load(p workspace.Path) (f workspace.File, held bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.overlay.changed(nameOf(p)); e != nil {
		return e.is, true
	}
	return workspace.File{}, false
}

// Changed is [Summary.Changed] alone, and cheap enough to poll.
func (s *Set) Changed() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed == nil {
		s.changed = namesOf(treeOf(s.journal.onDisk()).net(), s.journal.Dir)
	}
	return slices.Clone(s.changed)
}

// Dropped is [Summary.Dropped] alone.
func (s *Set) Dropped() []string { return relativeNames(s.journal.Dropped, s.journal.Dir) }

// HasOwnChanges reports whether this run has changed a file, or proposed to. What
// carried over from an earlier job does not count.
func (s *Set) HasOwnChanges() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	j := s.journal
	return len(j.unrecorded) > 0 || len(treeOf(filter(j.steps, j.isOwn)).net()) > 0
}

// Summary describes the changes so far.
func (s *Set) Summary() Summary {
	s.mu.Lock()
	j := s.journal
	written, held, unrecorded := j.onDisk(), filter(j.steps, step.isHeld), slices.Clone(j.unrecorded)
	s.mu.Unlock()
	return j.withDropped(summarize(j.Dir, written, held, unrecorded))
}

// Close ends the set, after which it can be applied or undone. It still describes
// its changes, but takes no more. Closing twice is safe.
func (s *Set) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unlock != nil && !s.closed {
		defer s.unlock()
		_ = s.journal.append(nil) // See [journal.commit].
		s.journal.store.dir.ExpireNowAndThen()
	}
	s.closed = true
}

// commit records the steps, and writes those that are not held.
func (s *Set) commit(ctx context.Context, steps []step, paths places) error {
	if len(steps) == 0 {
		return nil
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.journal.fitting(steps) < len(steps) {
		return fault.New(fault.TooLarge, "a task can change at most %d files and %d MB, so this change was not made. Go on in a new task", maxSetSteps, maxSetBytes>>20)
	}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	b := &batch{Purpose: forRun, Steps: steps}
	made, err := s.journal.commit(b, paths)
	for _, st := range b.Steps[:made] {
		if st.isHeld() {
			s.overlay.add(st)
			s.paths[st.From], s.paths[st.To] = paths[st.From], paths[st.To]
		} else {
			s.written[st.From] = workspace.Change{Path: paths[st.From]}
			s.written[st.To] = workspace.Change{Path: paths[st.To], To: st.After}
		}
	}
	return err
}

// fitting returns how many of the steps the set has room for.
func (j *journal) fitting(steps []step) int {
	bytes := max(j.bytes, j.size)
	for i, st := range steps {
		if bytes += st.size(); bytes > maxSetBytes || len(j.steps)+i >= maxSetSteps {
			return i
		}
	}
	return len(steps)
}

// prepare comes before each batch. The first time, it takes the lock that tells
// other servers that the job is running. The caller must hold mu.
func (s *Set) prepare(ctx context.Context) (err error) {
	if s.closed {
		return fault.New(fault.Invalid, "job %s has ended, so this change was not made. Start a new task", s.journal.id)
	}
	if s.changed = nil; s.unlock == nil {
		s.unlock, err = s.journal.store.dir.Lock(ctx, s.journal.id, func() {})
	}
	return err
}
