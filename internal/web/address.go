package web

import (
	"net/netip"
	"slices"
	"strings"

	"code.dny.dev/ssrf"
)

// isPublic reports whether an address is on the internet, by IANA's registries
// of special ranges. One that carries an IPv4 address is judged by that.
func isPublic(address netip.Addr) bool {
	if ssrf.IPv6NAT64Prefix.Contains(address) {
		address, _ = netip.AddrFromSlice(address.AsSlice()[12:])
	}
	return address.IsValid() && ssrf.New().SafeAddr(address.Unmap()) == nil
}

var localDomains = []string{"localhost", "localdomain", "local", "internal", "lan", "home", "corp", "arpa"}

// topDomain returns the last label of a name, or "" if there is only one.
func topDomain(name string) string {
	name = strings.TrimRight(name, ".")
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 {
		return ""
	}
	return strings.ToLower(name[dot+1:])
}

// mayBePublic reports whether a name could be a site on the internet. A top
// domain starts with a letter: a proxy would read 127.1 or 0x7f.0x1 as an address.
func mayBePublic(name string) bool {
	top := topDomain(name)
	return top != "" && 'a' <= top[0] && top[0] <= 'z' && !slices.Contains(localDomains, top)
}
