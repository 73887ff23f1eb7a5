package imagegen

import (
	"context"
	"crypto/rand"
	"image"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/store"
)

// deliver checks an engine's bytes and puts them at t. They are paid for, so it
// takes no context: a cancellation does not throw them away.
func (s *Service) deliver(data []byte, t target, overwrite bool) (Picture, error) {
	_ = s.decoding.Acquire(context.Background(), 1) // Only a context's end can fail it.
	defer s.decoding.Release(1)

	img, given, err := decode(data)
	if err != nil {
		return Picture{}, fault.New(fault.Unavailable, "what the model sent %w. Nothing was written; try again", err)
	}
	picture := Picture{Path: t.path.String(), Width: img.Bounds().Dx(), Height: img.Bounds().Dy()}
	var previewing errgroup.Group
	previewing.Go(func() (err error) {
		picture.Preview, err = preview(img)
		return err
	})
	size, err := s.save(img, data, given, t, overwrite)
	if previewErr := previewing.Wait(); err == nil {
		err = previewErr
	}
	picture.Bytes = size
	return picture, err
}

func (s *Service) save(img image.Image, data []byte, given format, t target, overwrite bool) (size int, err error) {
	if given != t.format {
		if data, err = t.format.encode(img); err != nil {
			return 0, err
		}
	}
	// Minutes may have passed since the path was checked.
	replacing, err := s.replaces(t, overwrite)
	switch {
	case err != nil:
	case replacing:
		err = t.path.WriteFile(data)
	default:
		err = t.path.Create(data)
	}
	if err != nil {
		return 0, s.keep(data, t, err)
	}
	s.ledger.add(t.path.String(), data)
	return len(data), nil
}

// keep stores a picture that could not be written to t, and returns an error that says where.
func (s *Service) keep(data []byte, t target, cause error) error {
	kind := fault.From(cause).Kind
	name := time.Now().Format("20060102-150405-") + rand.Text()[:6] + filepath.Ext(t.path.String())
	for _, path := range []string{filepath.Join(s.opts.StateDir, "images", "kept", name), filepath.Join(os.TempDir(), "kept-picture-"+name)} {
		if store.WriteAtomic(path, data, 0o600) != nil {
			continue
		}
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			s.ledger.add(resolved, data)
		}
		return fault.New(kind, "the picture was made and is kept at %s, so there is no need to draw it again. It could not be written where asked: %w", path, cause)
	}
	return fault.New(kind, "the picture was made, but could be written neither where asked nor elsewhere: %w. Free some space and try again", cause)
}
