package cli

import "gemini-bridge/internal/web"

func (b *bridge) newWeb() *web.Fetcher { return nil }
