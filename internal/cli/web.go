package cli

import (
	"net/http"
	"slices"

	"gemini-bridge/internal/web"
)

// newWeb returns nil unless the web toolset is on.
func (b *bridge) newWeb() *web.Fetcher {
	if !slices.Contains(b.Toolsets, "web") {
		return nil
	}
	return web.New(web.Options{UserAgent: "gemini-bridge/" + b.Version, Proxy: http.ProxyFromEnvironment})
}
