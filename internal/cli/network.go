package cli

import (
	"net/http"
	"net/url"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/imagegen"
	"gemini-bridge/internal/web"
)

func (b *bridge) newImages() *imagegen.Service {
	return imagegen.New(imagegen.Options{
		Engine: b.config.ImageEngine, Model: b.config.ImageModel,
		Home: b.home, OneDrive: b.env["ONEDRIVE"], StateDir: b.config.StateDir,
		MaxAccess: b.MaxAccess, Workspace: b.Workspace, Procs: b.procs,
		Env: b.env, Clients: &b.clients, ExtensionServer: b.Admin.ExtensionServer,
	})
}

func (b *bridge) newWeb() *web.Fetcher {
	return web.New(web.Options{UserAgent: "gemini-bridge/" + b.Version, Proxy: b.proxy})
}

// proxy is [http.ProxyFromEnvironment] for the variables that Gemini CLI gets. A
// desktop app passes none on, so its users keep their proxy in ~/.gemini/.env.
func (b *bridge) proxy(request *http.Request) (*url.URL, error) {
	env, err := geminiconfig.Variables(b.home, b.env)
	if err != nil {
		return nil, err
	}
	proxies := account.Proxies(env)
	return proxies.ProxyFunc()(request.URL)
}
