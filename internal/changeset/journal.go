package changeset

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"gemini-bridge/internal/changeset/delta"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/store"
	"gemini-bridge/internal/workspace"
)

const formatVersion = 1

// header is the first line of a journal.
type header struct {
	Version int  `json:"version"`
	Dir     name `json:"dir"`
	Propose bool `json:"propose,omitempty"`
	// Family is the first of the jobs that pass held steps on to each other.
	Family string `json:"family"`
	// Dropped are the files whose held steps did not carry over from the job DroppedFrom.
	Dropped     []name `json:"dropped,omitempty"`
	DroppedFrom string `json:"dropped_from,omitempty"`
}

// record is any later line. It starts a batch, or tells how far the last one has come.
type record struct {
	Batch *batch       `json:"batch,omitempty"`
	Steps []storedStep `json:"steps,omitempty"`
	progress
}

// progress is how many steps of a batch are made, and what the writer does next.
// After a kill, at most one step is therefore in doubt.
type progress struct {
	Made int       `json:"made"`
	Next direction `json:"next,omitempty"`
}

type direction int

const (
	backward direction = -1 // take the last step back
	stop     direction = 0
	forward  direction = 1 // make the next step
)

// storedStep has the content before the step as a delta from the last content
// that the journal has for the file, and the content after as a delta from that.
type storedStep struct {
	step
	Old *delta.Delta `json:"before,omitempty"`
	New *delta.Delta `json:"after,omitempty"`
}

// journal is one job's file of batches, and what they add up to.
// It is not safe for concurrent use.
type journal struct {
	header
	history
	store *Store
	id    string

	size    int             // of the file
	content map[name][]byte // by file, the last content that was stored
	open    *batch          // the batch that has not ended, or nil
	at      progress        // of open
	unsaved []byte          // the end of the last batch, while it is not in the file
	// interrupted is the batch that a killed writer left open, or nil, and reached is how many of its steps were made.
	interrupted *batch
	reached     int
}

func (s *Store) newJournal(id string, h header) *journal {
	return &journal{header: h, history: newHistory(), store: s, id: id, content: map[name][]byte{}}
}

func journalFile(id string) string { return id + ".jsonl" }

// begin stores a batch. With an error, it has stored nothing.
func (j *journal) begin(b *batch, at progress) error {
	r := record{Batch: b, progress: at}
	stored := map[name][]byte{}
	for _, s := range b.Steps {
		base, found := stored[s.From]
		if !found {
			base = j.content[s.From]
		}
		r.Steps = append(r.Steps, storedStep{s, delta.Encode(base, s.Before), delta.Encode(lastOf(base, s.Before), s.After)})
		stored[s.To] = lastOf(base, s.Before, s.After)
	}
	line := encodeLine(r)
	if j.size == 0 {
		line = append(encodeLine(j.header), line...)
	}
	if err := j.append(line); err != nil {
		return err
	}
	maps.Copy(j.content, stored)
	j.open = b
	j.advance(at)
	return nil
}

// lastOf returns the content of the last of the files that exists, or else base.
func lastOf(base []byte, files ...workspace.File) []byte {
	for _, f := range files {
		if f.Exists {
			base = f.Data
		}
	}
	return base
}

// mark stores how far the open batch has come.
func (j *journal) mark(at progress) error { return j.append(encodeLine(record{progress: at})) }

// end closes the open batch. That reaches the file with the next [journal.append].
func (j *journal) end(made int) {
	j.unsaved = encodeLine(record{progress: progress{Made: made}})
	j.advance(progress{Made: made})
}

func (j *journal) advance(at progress) {
	if j.at = at; at.Next == stop {
		j.add(j.open, at.Made)
		j.open = nil
	}
}

func (j *journal) append(lines []byte) error {
	if j.unsaved != nil {
		lines = slices.Concat(j.unsaved, lines)
	}
	if len(lines) == 0 {
		return nil
	}
	j.store.checkpoint()
	if err := j.store.dir.Append(journalFile(j.id), lines); err != nil {
		return cannotRecord(err)
	}
	j.size, j.unsaved = j.size+len(lines), nil
	j.store.checkpoint()
	return nil
}

func cannotRecord(err error) error {
	return fault.New(fault.Unavailable, "cannot record the change, so it could not be undone: %w. Free some space, or set --state-dir to a writable folder", err)
}

func encodeLine[T header | record](value T) []byte {
	line, _ := json.Marshal(value) // Neither type has a value that JSON cannot hold.
	return append(line, '\n')
}

// load reads a job's journal, and settles a batch that a killed writer left open.
// It writes nothing.
func (s *Store) load(id string) (*journal, error) {
	if !store.IsID(id) {
		return nil, noChanges(id)
	}
	content, err := s.dir.ReadLines(journalFile(id))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(content) == 0 {
		return nil, noChanges(id)
	}
	j := s.newJournal(id, header{})
	if err == nil {
		err = j.decode(content)
	}
	switch {
	case j.Dir != "" && !s.ws.Shares(string(j.Dir)):
		return nil, noChanges(id)
	case err != nil:
		return nil, fault.New(fault.Unavailable, "cannot read the changes of job %s: %w. The job's result may still have its diff", id, err)
	case j.open != nil:
		j.settle()
	}
	return j, nil
}

func noChanges(id string) error {
	return fault.New(fault.Invalid, "there are no such changes here: job %q is unknown, has changed no file, belongs to another project, or has expired (changes are kept for %d days). "+
		"Use the job_id of a task whose result lists changed or proposed files", fault.Shorten(id), keepDays)
}

var errDamaged = errors.New("its journal is damaged")

func (j *journal) decode(content []byte) (err error) {
	first, rest, _ := bytes.Cut(content, []byte("\n"))
	if j.header, err = store.Decode[header](first, formatVersion); err != nil {
		return err
	}
	if j.size = len(content); j.Dir == "" || !store.IsID(j.Family) {
		return errDamaged
	}
	for line := range bytes.Lines(rest) {
		var r record
		if json.Unmarshal(line, &r) != nil || (r.Batch == nil) == (j.open == nil) {
			return errDamaged
		}
		if r.Batch != nil {
			j.open = r.Batch
			if j.open.Steps, err = j.decodeSteps(r.Steps); err != nil {
				return err
			}
		}
		if next := r.Made + int(r.Next); r.Next < backward || r.Next > forward || min(r.Made, next) < 0 || max(r.Made, next) > len(j.open.Steps) {
			return errDamaged
		}
		j.advance(r.progress)
	}
	return nil
}

func (j *journal) decodeSteps(stored []storedStep) (steps []step, err error) {
	for _, s := range stored {
		base := j.content[s.From]
		if s.Before, err = s.Old.Decode(base); err != nil {
			return nil, err
		}
		if s.After, err = s.New.Decode(lastOf(base, s.Before)); err != nil {
			return nil, err
		}
		j.content[s.To] = lastOf(base, s.Before, s.After)
		steps = append(steps, s.step)
	}
	return steps, nil
}
