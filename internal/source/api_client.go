package source

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/googleapis/gax-go/v2"

	"github.com/eclusa-data/eclusa/internal/egress"
	"github.com/eclusa-data/eclusa/internal/fault"
)

const (
	maxPageBytes   = 64 << 20
	requestTimeout = 5 * time.Minute
	attempts       = 6
	firstPause     = 500 * time.Millisecond
	longestPause   = 5 * time.Minute
)

// reply is an API's answer. Neither its body nor its address goes into a message, as both may hold secrets and personal data.
type reply struct {
	status int
	header http.Header
	body   []byte
	// from is the address that answered, after any redirects.
	from *url.URL
}

// endpoint puts a table's path below the connection's URL.
func (c connection) endpoint(path string) (*url.URL, error) {
	relative, err := url.Parse(path)
	if err != nil || relative.Scheme != "" || relative.Host != "" || slices.Contains(strings.Split(strings.ReplaceAll(relative.Path, `\`, "/"), "/"), "..") {
		return nil, fault.Invalid("the path must be one below the source's URL, such as /orders")
	}
	address := *c.address
	if relative.Path != "" {
		address.Path = cmp.Or(address.Path, "/")
		address = *address.JoinPath(relative.EscapedPath())
	}
	query, err := url.ParseQuery(relative.RawQuery)
	if err != nil {
		return nil, fault.Invalid("the path's parameters cannot be read: put them in the table's query")
	}
	address.RawQuery = query.Encode()
	return &address, nil
}

func (c connection) send(ctx context.Context, address *url.URL) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return reply{}, fault.Precondition("the address of a page is malformed")
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "eclusa")
	client := c.egress.SecretClient()
	switch token := c.secret.Reveal(); {
	case token == "" && c.User == "":
		client = c.egress.Client()
	case c.Auth == basicAuth && c.User == "":
		request.SetBasicAuth(token, "") // as the APIs do whose key is the user
	case c.Auth == basicAuth:
		request.SetBasicAuth(c.User, token)
	case c.Auth == headerAuth:
		request.Header.Set(c.Header, token)
	default:
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		err = withAddress.Err
	}
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxPageBytes+1))
	if len(body) > maxPageBytes {
		err = fault.Exhausted("a page is larger than %d MiB: ask for smaller ones, with the paging's size", maxPageBytes>>20)
	}
	return reply{status: response.StatusCode, header: response.Header, body: body, from: response.Request.URL}, err
}

// fetch asks for a page until it comes, or will clearly not.
func (c connection) fetch(ctx context.Context, address *url.URL) (reply, error) {
	for attempt := 1; ; attempt++ {
		r, err := c.send(ctx, address)
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		passing := err != nil && !fault.Is(err) && !untrusted || err == nil && r.isPassingFailure()
		if err = cmp.Or(err, r.failure()); !passing {
			return r, err
		}
		if attempt == attempts {
			return r, fmt.Errorf("%w, %d times in a row", err, attempts)
		}
		pause, asked := egress.RetryAfter(r.header)
		if !asked {
			pause = firstPause << (attempt - 1)
		}
		if pause > longestPause {
			return r, fmt.Errorf("%w, and asks for a wait of %s: run again after that", err, pause.Round(time.Second))
		}
		if err := gax.Sleep(ctx, pause); err != nil {
			return r, err
		}
	}
}

func (r reply) isPassingFailure() bool {
	return r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout || r.status >= 500 && r.status != http.StatusNotImplemented
}

func (r reply) isRefusal() bool {
	return r.status == http.StatusUnauthorized || r.status == http.StatusForbidden
}

func (r reply) statusText() string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", r.status, http.StatusText(r.status)))
}

func (r reply) failure() error {
	switch {
	case r.status == http.StatusOK || r.status == http.StatusPartialContent || r.status == http.StatusNoContent:
		return nil
	case r.isRefusal():
		return fmt.Errorf("the API answered %s: check the source's secret and auth", r.statusText())
	}
	return fmt.Errorf("the API answered %s", r.statusText())
}

func (c connection) testAPI(ctx context.Context, path string) (string, error) {
	address, err := c.endpoint(path)
	if err != nil {
		return "", err
	}
	r, err := c.send(ctx, address)
	switch {
	case err != nil || r.failure() == nil:
		return "the API answered " + r.statusText(), err
	case path == "" && r.status < 500 && !r.isRefusal():
		// Many have nothing at their base.
		return fmt.Sprintf("the API answered %s, which says nothing of the secret: name a path to test that", r.statusText()), nil
	}
	return "", r.failure()
}
