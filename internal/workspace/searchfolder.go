package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"
	"sync"

	"gemini-bridge/internal/fault"
)

// batchSize is how many files of one folder a worker takes at a time.
const batchSize = 64

// batch is some files of one folder, and what a worker found in them.
type batch struct {
	files    []Entry
	findings chan finding // has room for them all, and is closed after the last
}

// finding is a hit, or with err a file that was skipped.
type finding struct {
	Hit
	err error
}

// searchFolder walks on one goroutine and reads on several. It reports in the order of the walk.
func (s searcher) searchFolder(ctx context.Context, dir Path) error {
	workers := min(runtime.GOMAXPROCS(0), 8)
	toSearch, toReport := make(chan *batch, 4*workers), make(chan *batch, 8*workers)
	searching, stop := context.WithCancel(ctx)
	var all sync.WaitGroup
	defer all.Wait()
	defer stop()

	var walkErr error
	all.Go(func() {
		defer close(toReport)
		defer close(toSearch)
		walkErr = s.eachBatch(searching, dir, func(b *batch) {
			select {
			case toReport <- b:
				toSearch <- b
			case <-searching.Done():
			}
		})
	})
	for range workers {
		all.Go(func() {
			buffer := make([]byte, blockSize)
			for b := range toSearch {
				if err := fault.Guard("a search", func() error { return s.searchBatch(searching, b, buffer) }); err != nil {
					b.findings <- finding{Hit{Path: b.files[0].path.Parent()}, err}
				}
				close(b.findings)
			}
		})
	}
	for b := range toReport {
		for f := range b.findings {
			if ctx.Err() != nil {
				break
			}
			if f.err != nil {
				s.Skipped(f.Path, f.err)
			} else if !s.Found(f.Hit) {
				return nil
			}
		}
	}
	return cmp.Or(context.Cause(ctx), walkErr)
}

func (s searcher) eachBatch(ctx context.Context, dir Path, send func(*batch)) error {
	var files []Entry
	flush := func() {
		if files != nil {
			send(&batch{files: files, findings: make(chan finding, 2*len(files)+1)})
			files = nil
		}
	}
	defer flush()
	return dir.Walk(ctx, &s.Ignores, func(entry Entry) error {
		switch {
		case entry.Ignored, entry.Err == nil && s.Selects != nil && !s.Selects(entry):
			return fs.SkipDir
		case entry.Err == nil && !entry.Type().IsRegular():
			return nil
		case len(files) == batchSize, files != nil && folderOf(files[0]) != folderOf(entry):
			flush()
		}
		files = append(files, entry)
		return nil
	})
}

func folderOf(entry Entry) string { return entry.path.abs[:len(entry.path.abs)-len(entry.Name())] }

func (s searcher) searchBatch(ctx context.Context, b *batch, buffer []byte) error {
	dir, err := openFolder(b.files[0].path.root, filepath.Dir(b.files[0].path.inRoot()))
	if err != nil {
		return b.files[0].path.Parent().explain(err)
	}
	defer dir.close()
	for _, entry := range b.files {
		if ctx.Err() != nil {
			break
		}
		hit, err := s.searchEntry(ctx, dir, entry, buffer)
		if hit.Path = entry.path; hit.Lines != nil {
			b.findings <- finding{Hit: hit}
		}
		if err != nil && !errors.Is(err, ErrBinary) {
			b.findings <- finding{hit, err}
		}
	}
	return nil
}

// searchEntry reads a small file in one go. Any other takes the general way.
func (s searcher) searchEntry(ctx context.Context, dir folder, entry Entry, buffer []byte) (Hit, error) {
	p := entry.path
	if entry.Err != nil {
		return Hit{}, entry.Err
	}
	if p.checkPrivate() != nil || p.hasSecretName() {
		return s.searchFile(ctx, p)
	}
	size, err := dir.readStart(entry.Name(), buffer)
	switch {
	case err != nil || size == len(buffer):
		return s.searchFile(ctx, p)
	case s.rulesOut(buffer[:size]):
		return Hit{}, nil
	}
	return s.searchContent(p, buffer[:size])
}
