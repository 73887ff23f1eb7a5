package prompt

import (
	"fmt"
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
	// OnWrote, if set, gets what must be remembered of a write even if the run is killed. Its calls never overlap.
	OnWrote func(Memory)

	filter *redact.Filter
	dir    string
	onSent func(paths []string)

	mu       sync.Mutex
	known    Memory             // from earlier turns
	learned  Memory             // in this run
	readings map[string]reading // by path
	masked   []string
	skipped  []string
	listed   map[string]bool // the entries of masked and skipped
}

// NewOutbox returns the Outbox of a run in the folder dir, whose model already
// knows what memory says. onSent hears of the files whose content is given out.
func NewOutbox(filter *redact.Filter, dir string, memory Memory, onSent func(paths []string)) *Outbox {
	return &Outbox{
		filter: filter, dir: dir, onSent: onSent, known: memory, learned: Memory{Files: map[string]Known{}},
		readings: map[string]reading{}, listed: map[string]bool{},
	}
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
// masked text. The error for any other content is [workspace.LooseText]'s. Like
// [Outbox.Mask], it records nothing.
func (o *Outbox) Open(source string, content []byte) (part Part, maskedLines []int, err error) {
	kind, decode := mediaType(content), workspace.LooseText
	if kind != "" {
		decode = workspace.Text
	}
	text, err := decode(content)
	var masked redact.Masked
	if err == nil {
		masked = o.filter.Mask(source, text)
	}
	// Text can be made to start as a PDF does, and that must not take it past the filter.
	if kind != "" && len(masked.Lines) == 0 {
		return Part{MIMEType: kind, Data: content}, nil, nil
	}
	return Part{Text: masked.Text}, masked.Lines, err
}

// Shown records that some of a file is given to the model, with masks on these lines.
func (o *Outbox) Shown(p workspace.Path, maskedLines []int) {
	o.noteMasks(o.Name(p), maskedLines)
	o.onSent([]string{p.String()})
}

// attach returns a part for each file, or nil for one that the model already has whole.
func (o *Outbox) attach(files []attachment) ([]*Part, error) {
	parts, maskedLines := make([]*Part, len(files)), make([][]int, len(files))
	var masking errgroup.Group
	masking.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		open := func() (err error) {
			sum, isNew := digest(file.content), true
			if file.isFile {
				o.learn(file.source, func(k *Known) {
					if isNew, k.Attached, k.Seen = k.Attached != sum, sum, sum; file.instructs {
						isNew, k.Instructed = k.Instructed != sum, sum
					}
				})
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
