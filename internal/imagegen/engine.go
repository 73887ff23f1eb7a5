package imagegen

import (
	"context"
	"errors"
	"fmt"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
)

// engine is a way to the image model.
type engine interface {
	name() string
	payer() account.Account
	// accepts refuses an order that the engine could only carry out in part.
	accepts(order) error
	// draw sends one paid request and never repeats it. It is safe for concurrent use.
	draw(context.Context, order) (drawing, error)
}

// order is what an engine needs for one picture.
type order struct {
	description, model string
	aspectRatio, size  string // "" leaves them to the model
	inputs             []input
}

// drawing is an engine's answer.
type drawing struct {
	data   []byte // not yet known to be an image
	words  string // what the model said beside it
	tokens int
}

// chooseEngine prefers the API, which needs nothing installed and has every option.
func (s *Service) chooseEngine(ctx context.Context) (engine, error) {
	config, err := geminiconfig.Load(s.opts.Home, s.opts.Env)
	if err != nil {
		return nil, err
	}
	if s.opts.Engine != engineExtension {
		api, err := s.newAPI(ctx, config)
		if err == nil {
			return api, nil
		}
		if s.opts.Engine == engineAPI || !errors.Is(err, errNoKey) {
			return nil, err
		}
	}
	extension, err := s.newExtension(ctx, config.Env)
	switch {
	case err == nil:
		return extension, nil
	case s.opts.Engine == engineAuto && fault.Is(err, fault.NotInstalled):
		return nil, errNoKey
	case s.opts.Engine == engineAuto && !errors.Is(err, errNoKey):
		return nil, fault.New(fault.Auth, "%w. The NanoBanana extension could not be asked for its key: %w", errNoKey, err)
	}
	return nil, err
}

// rejection words a failure of Google's. A picture is paid for, so its request is never repeated.
func rejection(payer account.Account, failure account.Failure, model string) error {
	err := payer.Explain(failure, model, advice)
	if fault.Is(err, fault.Unavailable) {
		return fmt.Errorf("%w. The request was not repeated", err)
	}
	return err
}

// noPicture is the error for a reply without one. why may be "".
func noPicture(why string) error {
	return fault.New(fault.Blocked, "the model made no picture%s. Reword the description, and ask plainly for an image", why)
}
