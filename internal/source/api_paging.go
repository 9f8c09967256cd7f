package source

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/eclusa-data/eclusa/internal/medallion"
)

const (
	noPaging, pagePaging, offsetPaging, cursorPaging = "none", "page", "offset", "cursor"

	maxEmptyPages = 1000
)

// pager gives the address of each page, and knows the last. A page that is merely short proves nothing, since servers cap their size.
type pager struct {
	medallion.Paging
	base *url.URL
	// address is that of the page to ask for, and nil after the last.
	address *url.URL
	// position is a page's number or offset.
	position, emptyPages int
	// asked and seen have digests of addresses and of pages' records.
	asked, seen map[[sha256.Size]byte]bool
}

// newPager takes the paging of a definition that has passed its Check.
func newPager(paging medallion.Paging, base *url.URL) *pager {
	p := &pager{Paging: paging, asked: map[[sha256.Size]byte]bool{}, seen: map[[sha256.Size]byte]bool{}}
	if p.SizeParam != "" && p.Size > 0 {
		base = withParameter(base, p.SizeParam, strconv.Itoa(p.Size))
	}
	p.base, p.address = base, base
	if p.counts() {
		if p.First != nil {
			p.position = *p.First
		} else if p.Type == pagePaging {
			p.position = 1
		}
		p.address = withParameter(base, p.Param, strconv.Itoa(p.position))
	}
	return p
}

func withParameter(address *url.URL, name, value string) *url.URL {
	changed, query := *address, address.Query()
	query.Set(name, value)
	changed.RawQuery = query.Encode()
	return &changed
}

// turn moves past a page, which came from an address.
func (p *pager) turn(got page, says signs, from *url.URL) error {
	p.asked[sha256.Sum256([]byte(p.address.String()))] = true
	if err := p.checkProgress(got); err != nil {
		return err
	}
	next, err := p.following(got, says, from)
	switch {
	case err != nil:
		return err
	case next == nil && says.more != "" && !says.last && (len(got.records) > 0 || !p.counts() || says.flagged):
		return fmt.Errorf("%.100s says that more pages follow, but paging of type %s finds none: set the table's paging", says.more, p.Type)
	case next != nil && p.asked[sha256.Sum256([]byte(next.String()))]:
		// Feeds end by handing back the same cursor with nothing new.
		if len(got.records) > 0 || says.flagged || next.String() != p.address.String() {
			return errors.New("the next page is one that was already read: check the table's paging")
		}
		next = nil
	}
	p.address = next
	return nil
}

// counts reports whether pages are asked for by number. Some such APIs link to a next page for ever.
func (p *pager) counts() bool { return p.Type == pagePaging || p.Type == offsetPaging }

func (p *pager) checkProgress(got page) error {
	if len(got.records) == 0 {
		if p.emptyPages++; p.emptyPages > maxEmptyPages {
			return fmt.Errorf("%d pages in a row were empty, and none was the last", maxEmptyPages)
		}
		return nil
	}
	p.emptyPages = 0
	digest := got.digest()
	if p.seen[digest] {
		return errors.New("it has the same records as an earlier page: check that the API knows the paging's param")
	}
	p.seen[digest] = true
	return nil
}

func (p *pager) following(got page, says signs, from *url.URL) (*url.URL, error) {
	if p.Type == noPaging || says.last {
		return nil, nil
	}
	if p.counts() {
		if len(got.records) == 0 && (!says.flagged || p.Type == offsetPaging) || says.noNext && says.more == "" {
			return nil, nil
		}
		if p.Type == pagePaging {
			p.position++
		} else {
			p.position += len(got.records)
		}
		return withParameter(p.base, p.Param, strconv.Itoa(p.position)), nil
	}
	next := got.link
	if p.Next != "" {
		value := got.envelope.at(p.Next)
		if len(value) > 0 && strings.ContainsRune("{[t", rune(value[0])) {
			return nil, fmt.Errorf("%.200s is neither text nor a number: set the paging's next to the path of the %s itself", p.Next, p.Type)
		}
		next = scalarText(value)
	}
	switch {
	case next == "":
		return nil, nil
	case p.Type == cursorPaging:
		return withParameter(p.base, p.Param, next), nil
	}
	return p.resolve(next, from)
}

// resolve keeps a link to the connection's host, where alone its secret may go.
func (p *pager) resolve(link string, from *url.URL) (*url.URL, error) {
	next, err := from.Parse(link)
	if err != nil {
		return nil, errors.New("the link to the next page is not a URL")
	}
	// An API behind a proxy often does not know that it is reached by https.
	if next.Scheme == "http" && next.Port() == "" && p.base.Scheme == "https" {
		next.Scheme = "https"
	}
	if next.Scheme != p.base.Scheme || !strings.EqualFold(next.Hostname(), p.base.Hostname()) || portOf(next) != portOf(p.base) {
		return nil, fmt.Errorf("the link to the next page leads to %.100s, and not to the source's own host", next.Host)
	}
	next.User, next.Fragment, next.RawQuery = nil, "", strings.ReplaceAll(next.RawQuery, " ", "%20")
	return next, nil
}
