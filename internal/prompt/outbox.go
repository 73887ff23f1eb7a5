package prompt

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/redact"
	"gemini-bridge/internal/workspace"
)

// Outbox is the one way by which file content and command output reach the model
// during a run. It masks credentials, and remembers what the model has been given.
// It is safe for concurrent use.
type Outbox struct {
	filter *redact.Filter
	dir    string
	onSent func(paths []string)

	mu      sync.Mutex
	known   Memory // from earlier turns
	learned Memory // in this run
	masked  []string
	skipped []string
	listed  map[string]bool // the entries of masked and skipped
}

// NewOutbox returns the Outbox of a run in the folder dir, whose model already
// knows what memory says. onSent hears of the files whose content is given out.
func NewOutbox(filter *redact.Filter, dir string, memory Memory, onSent func(paths []string)) *Outbox {
	return &Outbox{filter: filter, dir: dir, onSent: onSent, known: memory, learned: Memory{Files: map[string]Known{}}, listed: map[string]bool{}}
}

// Name returns the name by which the model and the caller know a file.
func (o *Outbox) Name(p workspace.Path) string { return p.RelativeTo(o.dir) }

// Mask returns a file's text as the model may see it. It records nothing; see [Outbox.Shown].
func (o *Outbox) Mask(p workspace.Path, text string) redact.Masked {
	return o.filter.Mask(p.String(), text)
}

// Output returns text that is from no file, such as a command's, as the model may see it.
func (o *Outbox) Output(label, text string) string {
	masked := o.filter.Mask(label, text)
	o.noteMasks(label, masked.Lines)
	return masked.Text
}

// Open returns a file's content as the model may see it: an image or a PDF, or
// masked text. The error for any other content is [workspace.Text]'s. Like
// [Outbox.Mask], it records nothing.
func (o *Outbox) Open(source string, content []byte) (part Part, maskedLines []int, err error) {
	text, err := workspace.Text(content)
	var masked redact.Masked
	if err == nil {
		masked = o.filter.Mask(source, text)
	}
	// Text can be made to start as a PDF does, and that must not take it past the filter.
	if kind := mediaType(content); kind != "" && len(masked.Lines) == 0 {
		return Part{MIMEType: kind, Data: content}, nil, nil
	}
	return Part{Text: masked.Text}, masked.Lines, err
}

// Shown records that some of a file is given to the model, with masks on these lines.
func (o *Outbox) Shown(p workspace.Path, maskedLines []int) {
	o.noteMasks(o.Name(p), maskedLines)
	o.onSent([]string{p.String()})
}

// Saw records that the model has read the file when it held content.
func (o *Outbox) Saw(p workspace.Path, content []byte) {
	sum := digest(content)
	o.learn(p.String(), func(k *Known) { k.Seen = sum })
}

// Wrote records that the model made a file hold after, in place of before. It has
// seen the result if it wrote all of it, or had seen what it changed.
func (o *Outbox) Wrote(p workspace.Path, before, after []byte, whole bool) {
	seen, sum := whole || o.HasSeen(p, before), digest(after)
	o.learn(p.String(), func(k *Known) {
		if k.Wrote = sum; seen {
			k.Seen = sum
		}
	})
}

// HasSeen reports whether the model has seen the file with this content.
func (o *Outbox) HasSeen(p workspace.Path, content []byte) bool {
	return o.recall(p.String()).Seen == digest(content)
}

// IsOwn reports whether the model itself gave the file this content.
func (o *Outbox) IsOwn(p workspace.Path, content []byte) bool {
	wrote := o.recall(p.String()).Wrote
	return wrote != "" && wrote == digest(content)
}

// HasWritten reports whether the model has ever written the file.
func (o *Outbox) HasWritten(p workspace.Path) bool { return o.recall(p.String()).Wrote != "" }

// attach returns a part for each file, or nil for one that the model already has whole.
func (o *Outbox) attach(files []attachment) ([]*Part, error) {
	parts, maskedLines := make([]*Part, len(files)), make([][]int, len(files))
	var masking errgroup.Group
	masking.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		open := func() (err error) {
			sum, isNew := digest(file.content), true
			if file.isFile {
				o.learn(file.source, func(k *Known) { isNew, k.Attached, k.Seen = k.Attached != sum, sum, sum })
			}
			if isNew {
				parts[i] = new(Part)
				*parts[i], maskedLines[i], err = o.Open(file.source, file.content)
			}
			return err
		}
		masking.Go(func() error { return fault.Guard("attaching a file", open) })
	}
	if err := masking.Wait(); err != nil {
		return nil, err
	}
	var sent []string
	for i, file := range files {
		if o.noteMasks(file.name, maskedLines[i]); parts[i] != nil && file.isFile {
			sent = append(sent, file.source)
		}
	}
	if sent != nil {
		o.onSent(sent)
	}
	return parts, nil
}

func (o *Outbox) recall(path string) Known {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.recallLocked(path)
}

func (o *Outbox) recallLocked(path string) Known {
	if known, found := o.learned.Files[path]; found {
		return known
	}
	return o.known.Files[path]
}

func (o *Outbox) learn(path string, update func(*Known)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	before := o.recallLocked(path)
	after := before
	if update(&after); after != before {
		o.learned.Files[path] = after
	}
}

// learnSituation reports whether the situation is new to the model.
func (o *Outbox) learnSituation(situation string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if situation == "" || situation == o.known.Situation {
		return false
	}
	o.known.Situation, o.learned.Situation = situation, situation
	return true
}

// Learned returns what this run has added to the model's memory.
func (o *Outbox) Learned() Memory {
	o.mu.Lock()
	defer o.mu.Unlock()
	return Memory{Files: maps.Clone(o.learned.Files), Situation: o.learned.Situation}
}

func (o *Outbox) noteMasks(name string, lines []int) {
	for _, line := range lines {
		o.list(&o.masked, fmt.Sprint(name, ":", line))
	}
}

// skip records that something meant for the model was left out.
func (o *Outbox) skip(name string, reason error) {
	o.list(&o.skipped, name+": "+workspace.Cause(reason).Error())
}

func (o *Outbox) list(list *[]string, entry string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.listed[entry] {
		o.listed[entry], *list = true, append(*list, entry)
	}
}

// Masked returns the places, as file:line, where the model was given a mask.
func (o *Outbox) Masked() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.masked)
}

// Skipped returns the standing instructions that were left out, with the reasons.
func (o *Outbox) Skipped() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.skipped)
}
