package subscription

import (
	"cmp"
	"crypto/rand"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/egress"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/secret"
)

// The compressions, under Carol's names.
const (
	None   = "NONE"
	Gzip   = "GZIP"
	Snappy = "SNAPPY"
)

// Settings are what a caller may set. A zero keeps what is there, or takes the default.
type Settings struct {
	URL, Secret secret.Text
	// Headers are added to those that are there. An empty value removes one.
	Headers     map[string]secret.Text
	Compression string

	BatchSize, InFlight, Retries, TimeoutSeconds int
}

var defaults = catalog.SubscriptionSettings{Compression: None, BatchSize: 1000, InFlight: 15, Retries: 20, TimeoutSeconds: 30}

const (
	leastRetries, mostRetries = 5, 99
	leastSecretBytes          = 16
	maxHeaders, maxTextBytes  = 32, 8 << 10
)

// ownHeaders are those that a request's framing depends on. Eclusa-* are ours too.
var ownHeaders = []string{"Host", "Connection", "Content-Type", "Content-Length", "Content-Encoding", "Transfer-Encoding", "Trailer", "Te", "Upgrade", "Expect"}

func newSecret() secret.Text { return secret.NewText("whsec_" + rand.Text() + rand.Text()) }

// owner ties a secret to the origin that it was given for.
func owner(d catalog.Destination, origin, what string) secret.Owner {
	return secret.Owner{d.TenantID, d.ID, origin, what}
}

func (s Settings) applyTo(sub *Subscription, box secret.Box, policy egress.Policy) (err error) {
	to := &sub.Settings
	to.Compression = cmp.Or(strings.ToUpper(strings.TrimSpace(s.Compression)), to.Compression)
	if !slices.Contains([]string{None, Gzip, Snappy}, to.Compression) {
		return fault.Invalid("compression %.40q: use GZIP, SNAPPY or NONE", s.Compression)
	}
	for _, n := range []struct {
		name              string
		into              *int
		given, least, top int
	}{
		{"the batch size", &to.BatchSize, s.BatchSize, 10, 10_000},
		{"the number of batches in flight", &to.InFlight, s.InFlight, 1, 100},
		{"the timeout, in seconds,", &to.TimeoutSeconds, s.TimeoutSeconds, 1, 120},
	} {
		if *n.into = cmp.Or(n.given, *n.into); *n.into < n.least || *n.into > n.top {
			return fault.Invalid("%s is from %d to %d, not %d", n.name, n.least, n.top, n.given)
		}
	}
	to.Retries = min(max(cmp.Or(s.Retries, to.Retries), leastRetries), mostRetries)

	if !s.Secret.IsEmpty() {
		if size := len(s.Secret.Reveal()); size < leastSecretBytes || size > maxTextBytes {
			return fault.Invalid("the signing secret takes from %d to %d bytes: leave it out to have one made", leastSecretBytes, maxTextBytes)
		}
		// It never travels, so it follows the subscription to any address.
		if to.Secret, err = box.Seal(owner(sub.Destination, "", "secret"), s.Secret); err != nil {
			return err
		}
	}
	before := to.Origin
	if !s.URL.IsEmpty() {
		address := strings.TrimSpace(s.URL.Reveal())
		if to.Origin, err = originOf(address, policy); err != nil {
			return err
		}
		if to.Address, err = box.Seal(owner(sub.Destination, to.Origin, "address"), secret.NewText(address)); err != nil {
			return err
		}
	}
	return s.applyHeaders(sub, box, to.Origin != before)
}

// originOf never quotes the address, which may hold a credential.
func originOf(address string, policy egress.Policy) (string, error) {
	u, err := url.Parse(address)
	switch {
	case err != nil || len(address) > maxTextBytes || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return "", fault.Invalid("the URL must look like https://HOST/PATH")
	case u.User != nil:
		return "", fault.Invalid("the URL may not hold a user or password: set an Authorization header")
	}
	return u.Scheme + "://" + strings.ToLower(u.Host), policy.CheckSecretURL(u)
}

func (s Settings) applyHeaders(sub *Subscription, box secret.Box, moved bool) (err error) {
	kept, given := maps.Clone(sub.Settings.Headers), map[string]secret.Sealed{}
	for name, value := range s.Headers {
		name = http.CanonicalHeaderKey(strings.TrimSpace(name))
		_, repeated := given[name]
		switch text := value.Reveal(); {
		case !httpguts.ValidHeaderFieldName(name) || len(name) > 200:
			return fault.Invalid("a header's name is letters, digits and hyphens, with its value apart")
		case slices.Contains(ownHeaders, name) || strings.HasPrefix(name, "Eclusa-"):
			return fault.Invalid("header %s is set by Eclusa", name)
		case repeated:
			return fault.Invalid("header %s is given twice", name)
		case !httpguts.ValidHeaderFieldValue(text) || len(text) > maxTextBytes:
			return fault.Invalid("the value of header %s must be one line, of at most %d bytes", name, maxTextBytes)
		case text != "":
			if given[name], err = box.Seal(owner(sub.Destination, sub.Settings.Origin, "header "+name), value); err != nil {
				return err
			}
		}
		delete(kept, name)
	}
	if moved && len(kept) > 0 {
		return fault.Precondition("a stored header is not sent to another host: give %s again, or remove it", strings.Join(slices.Sorted(maps.Keys(kept)), ", "))
	}
	maps.Copy(given, kept)
	if sub.Settings.Headers = given; len(given) > maxHeaders {
		return fault.Invalid("a subscription has at most %d headers", maxHeaders)
	}
	return nil
}
