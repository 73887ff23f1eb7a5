package web

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"
	"time"

	"golang.org/x/net/idna"

	"gemini-bridge/internal/fault"
)

const (
	maxURLBytes = 8 << 10
	// lookupLimit is short because a network behind a proxy may have no DNS.
	lookupLimit = 2 * time.Second
)

// placeholderRange is where proxies that take over DNS, such as Clash, put every name.
var placeholderRange = netip.MustParsePrefix("198.18.0.0/15")

// guard is the transport that refuses all but public addresses. A client calls
// it for each hop of a redirect.
type guard struct {
	proxy  func(*http.Request) (*url.URL, error)
	lookup func(ctx context.Context, network, name string) ([]netip.Addr, error)
	// The two are apart so that the proxy, which may be local, is no page's address.
	direct, proxied *http.Transport
}

func newGuard(proxy func(*http.Request) (*url.URL, error)) *guard {
	direct := &http.Transport{
		DialContext:       (&net.Dialer{Control: checkDial}).DialContext,
		ForceAttemptHTTP2: true, MaxIdleConns: maxPages, IdleConnTimeout: time.Minute,
		TLSHandshakeTimeout: time.Minute, MaxResponseHeaderBytes: 1 << 20,
	}
	proxied := direct.Clone()
	proxied.DialContext, proxied.Proxy = nil, proxy
	return &guard{proxy: proxy, lookup: net.DefaultResolver.LookupNetIP, direct: direct, proxied: proxied}
}

func (g *guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if address := request.URL.String(); !IsURL(address) || len(address) > maxURLBytes {
		return nil, fault.New(fault.Denied, "only http and https addresses of up to %d KB are fetched, and this leads to another. Choose a different page", maxURLBytes>>10)
	}
	proxy, err := g.proxy(request)
	if err != nil {
		return nil, err
	}
	if proxy == nil {
		return g.direct.RoundTrip(request)
	}
	if err := g.checkForProxy(request.Context(), request.URL.Hostname()); err != nil {
		return nil, err
	}
	return g.proxied.RoundTrip(request)
}

// checkDial sees the very address that a socket is about to connect to, so a
// name cannot change its answer between the check and the use.
func checkDial(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil || !isPublic(target.Addr()) {
		return refusal(address)
	}
	return nil
}

// checkForProxy refuses what can be known to be private from here. The proxy
// looks the name up again, so a name that only it can resolve is its to judge.
func (g *guard) checkForProxy(ctx context.Context, host string) error {
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii // as net/http will send it
	}
	literal, err := netip.ParseAddr(host)
	switch {
	case err == nil && isPublic(literal):
		return nil
	case err == nil || !mayBePublic(host):
		return refusal(host)
	case topDomain(host) == "onion":
		return nil // RFC 7686: such a name must not reach DNS.
	}
	ctx, cancel := context.WithTimeout(ctx, lookupLimit)
	defer cancel()
	addresses, _ := g.lookup(ctx, "ip", host)
	for _, address := range addresses {
		if address = address.Unmap(); !isPublic(address) && !placeholderRange.Contains(address) {
			return refusal(address.String())
		}
	}
	return nil
}

func refusal(host string) error {
	return fault.New(fault.Denied, "it leads to %s, which is not on the public internet. No setting allows that: save the page in a shared folder and use the file", host)
}
