package egress

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	"github.com/eclusa-data/eclusa/internal/fault"
)

const maxRedirects = 5

// Client returns an HTTP client for requests that hold no secret.
// A refusal is a fault, inside the client's own errors.
func (p Policy) Client() *http.Client {
	return &http.Client{Transport: transport(p.check), CheckRedirect: checkRedirect}
}

// SecretClient is Client for requests that hold a secret, in whatever header or body. It follows
// no redirect to another host or port, and speaks plain HTTP only to allowed private addresses.
func (p Policy) SecretClient() *http.Client {
	return &http.Client{
		Transport:     byScheme{encrypted: transport(p.check), cleartext: transport(p.checkCleartext)},
		CheckRedirect: checkSecretRedirect,
	}
}

// CheckSecretURL gives now the refusal that SecretClient would give a URL whose host is an IP address.
// A name passes, since it is judged by what it means when it is dialled.
func (p Policy) CheckSecretURL(u *url.URL) error {
	check := p.checkCleartext
	if u.Scheme == "https" {
		check = p.check
	}
	if to, err := netip.ParseAddrPort(net.JoinHostPort(u.Hostname(), port(u))); err == nil {
		return check(u.Hostname(), to)
	}
	return nil
}

// transport uses no proxy, which would connect on our behalf unchecked, and leaves no connection to close.
func transport(g guard) *http.Transport {
	return &http.Transport{DialContext: g.dial, DisableKeepAlives: true, TLSHandshakeTimeout: dialTimeout, MaxResponseHeaderBytes: 1 << 20}
}

type byScheme struct{ encrypted, cleartext http.RoundTripper }

func (s byScheme) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme == "https" {
		return s.encrypted.RoundTrip(request)
	}
	return s.cleartext.RoundTrip(request)
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	switch {
	case len(via) > maxRedirects:
		return fault.Precondition("the address redirects more than %d times", maxRedirects)
	case via[len(via)-1].URL.Scheme == "https" && next.URL.Scheme != "https":
		return fault.Precondition("the address redirects from https to an unencrypted one")
	}
	return nil
}

func checkSecretRedirect(next *http.Request, via []*http.Request) error {
	from, to := via[0].URL, next.URL
	upgraded := port(from) == "80" && port(to) == "443" && to.Scheme == "https"
	if canonical(from.Hostname()) != canonical(to.Hostname()) || port(from) != port(to) && !upgraded {
		return fault.Precondition("the address redirects to another host, where its secret may not follow: name the new address itself")
	}
	return checkRedirect(next, via)
}

func port(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

// RetryAfter reads the wait that a reply asks for, if it does.
func RetryAfter(header http.Header) (time.Duration, bool) {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	at, err := http.ParseTime(value)
	return time.Until(at), err == nil
}
