package cli

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"gemini-bridge/internal/gemini"
	"gemini-bridge/internal/imagegen"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/tools/webtools"
	"gemini-bridge/internal/web"
)

func (b *bridge) newImages() *imagegen.Service {
	return imagegen.New(imagegen.Options{
		Engine: b.config.ImageEngine, Model: b.config.ImageModel,
		Home: b.home, OneDrive: b.env["ONEDRIVE"], StateDir: b.config.StateDir,
		MaxAccess: b.MaxAccess, Workspace: b.Workspace, Procs: b.procs,
		Env: b.userEnv, Proxy: b.proxy,
		SignsInToVertex: b.Gemini.SignsInToVertex, ExtensionServer: b.Gemini.ExtensionServer,
	})
}

// newWeb returns nil unless the web toolset is on.
func (b *bridge) newWeb() *web.Fetcher {
	if !slices.Contains(b.Toolsets, webtools.Name) {
		return nil
	}
	return web.New(web.Options{UserAgent: "gemini-bridge/" + b.Version, Proxy: b.proxy})
}

func (b *bridge) userEnv() (proc.Env, error) { return gemini.UserEnv(b.home, b.env) }

// proxy is [http.ProxyFromEnvironment] for the variables that Gemini CLI gets. A
// desktop app passes none on, so its users keep their proxy in ~/.gemini/.env.
func (b *bridge) proxy(request *http.Request) (*url.URL, error) {
	env, err := b.userEnv()
	if err != nil {
		return nil, err
	}
	get := func(name string) string { return cmp.Or(env[name], env[strings.ToLower(name)]) }
	proxies := httpproxy.Config{HTTPProxy: get("HTTP_PROXY"), HTTPSProxy: get("HTTPS_PROXY"), NoProxy: get("NO_PROXY")}
	return proxies.ProxyFunc()(request.URL)
}
