package web

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/netip"
	"testing"

	"gemini-bridge/internal/fault"
)

// Nothing in this file opens a socket.

func TestIsPublic(t *testing.T) {
	for want, addresses := range map[bool][]string{
		true: {
			"1.1.1.1", "9.255.255.255", "11.0.0.0", "100.63.255.255", "100.128.0.0", "172.15.255.255", "172.32.0.0", "223.255.255.255",
			"2606:4700::1111", "::ffff:1.1.1.1", "64:ff9b::101:101",
		},
		false: {
			"0.0.0.0", "10.0.0.1", "100.64.0.0", "100.127.255.255", "127.0.0.1", "127.255.255.254", "169.254.169.254", "172.16.0.0", "172.31.255.255",
			"192.0.0.192", "192.168.1.1", "198.18.0.1", "224.0.0.1", "255.255.255.255",
			"::", "::1", "::127.0.0.1", "fc00::1", "fd00:ec2::254", "fe80::1", "fe80::1%eth0", "ff02::1", "2002:7f00:1::", "2001::1", "64:ff9b:1::1",
		},
	} {
		for _, address := range addresses {
			if got := isPublic(netip.MustParseAddr(address)); got != want {
				t.Errorf("isPublic(%s) = %v", address, got)
			}
		}
	}
}

func checkEveryForm(t *testing.T, a, b, c, d byte) {
	t.Helper()
	plain := netip.AddrFrom4([4]byte{a, b, c, d})
	want := isPublic(plain)
	if want && (plain.IsPrivate() || !plain.IsGlobalUnicast()) {
		t.Errorf("%s passes, though the standard library calls it local", plain)
	}
	for _, prefix := range []string{"::ffff:", "64:ff9b::"} {
		if wrapped := netip.MustParseAddr(prefix + plain.String()); isPublic(wrapped) != want {
			t.Errorf("%s and %s are judged differently", wrapped, plain)
		}
	}
}

func TestAnAddressIsJudgedAlikeInEveryForm(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		n := random.Uint32()
		checkEveryForm(t, byte(n>>24), byte(n>>16), byte(n>>8), byte(n))
	}
}

func FuzzAddress(f *testing.F) {
	f.Add(byte(127), byte(0), byte(0), byte(1))
	f.Fuzz(checkEveryForm)
}

func TestCheckForProxy(t *testing.T) {
	dns := map[string][]string{
		"example.com": {"1.1.1.1", "2606:4700::1111"}, "mixed.example.com": {"1.1.1.1", "::ffff:10.0.0.1"},
		"placeholder.example.com": {"198.18.0.7"}, "xn--bcher-kva.example.com": {"127.0.0.1"}, "hidden.onion": {"127.0.0.1"},
	}
	g := guard{lookup: func(_ context.Context, _, name string) (addresses []netip.Addr, err error) {
		if dns[name] == nil {
			return nil, errors.New("no such host")
		}
		for _, address := range dns[name] {
			addresses = append(addresses, netip.MustParseAddr(address))
		}
		return addresses, nil
	}}
	for _, host := range []string{"example.com", "1.1.1.1", "2606:4700::1111", "only.the.proxy.knows.org", "placeholder.example.com", "hidden.onion"} {
		if err := g.checkForProxy(t.Context(), host); err != nil {
			t.Errorf("%s: %v", host, err)
		}
	}
	for _, host := range []string{
		"mixed.example.com", "bücher.example.com", "10.0.0.1", "::1", "198.18.0.7", "localhost", "LOCALHOST.", "a.localhost", "intranet", "printer.local",
		"metadata.google.internal", "2130706433", "127.1", "0x7f.0x1", "0177.0.0.1", "１２７。０。０。１", "",
	} {
		if err := g.checkForProxy(t.Context(), host); !fault.Is(err, fault.Denied) {
			t.Errorf("%q: want a refusal, got %v", host, err)
		}
	}
}
