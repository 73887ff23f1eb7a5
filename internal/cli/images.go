package cli

import "gemini-bridge/internal/imagegen"

func (b *bridge) newImages() *imagegen.Service { return nil }
