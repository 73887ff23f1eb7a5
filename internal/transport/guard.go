package transport

import (
	"crypto/subtle"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// guard decides which HTTP requests reach the server.
type guard struct {
	token       string
	certificate *x509.Certificate // nil without TLS
}

func (g guard) protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch origin := r.Header.Get("Origin"); {
		case !g.isOurs(r.Host):
			refuse(w, http.StatusForbidden, "the Host header does not name this server: use localhost, a loopback address or a name in its certificate")
		case origin != "" && !strings.EqualFold(origin, g.scheme()+"://"+r.Host):
			refuse(w, http.StatusForbidden, "web pages may not call this server: send no Origin header")
		case !g.hasToken(r):
			w.Header().Set("WWW-Authenticate", `Bearer realm="gemini-bridge"`)
			refuse(w, http.StatusUnauthorized, `send the header "Authorization: Bearer TOKEN". The server says at launch where its token is`)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// refuse also hangs up, or a stranger could hold the connection with a body that never ends.
func refuse(w http.ResponseWriter, status int, reason string) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(time.Second))
	w.Header().Set("Connection", "close")
	http.Error(w, reason, status)
}

func (g guard) scheme() string {
	if g.certificate != nil {
		return "https"
	}
	return "http"
}

// isOurs is false for a web page that has pointed its own name at this machine.
func (g guard) isOurs(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback() ||
		g.certificate != nil && g.certificate.VerifyHostname(host) == nil
}

func (g guard) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(strings.TrimSpace(token)), []byte(g.token)) == 1
}
