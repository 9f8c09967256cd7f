package source

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/bucket"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/medallion"
)

const token = "a-token-to-keep-secret"

// serve makes the fixture's source an API under /v1, which answers with what a function returns.
func (f *fixture) serve(answer func(w http.ResponseWriter, r *http.Request) string) (id string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, answer(w, r)) }))
	f.Cleanup(server.Close)
	return f.set(Settings{URL: new(server.URL + "/v1"), Secret: hidden(token)}).ID
}

// servePages answers each query with its text, and any other with 404.
func (f *fixture) servePages(pages map[string]string) {
	f.serve(func(w http.ResponseWriter, r *http.Request) string {
		text, known := pages[r.URL.RawQuery]
		if !known || r.URL.Path != "/v1/orders" {
			w.WriteHeader(http.StatusNotFound)
		}
		if link, body, has := strings.Cut(text, "\n"); has {
			w.Header().Set("Link", link)
			return body
		}
		return text
	})
}

func paged(records string, paging medallion.Paging) medallion.Table {
	paging.Param = cmp.Or(paging.Param, paging.Type)
	api := &medallion.API{Path: "/orders", Paging: paging, ChunkRows: 5000, MaxRows: 200_000}
	return medallion.Table{Mode: medallion.Full, Source: medallion.Source{Records: records, API: api}}
}

type pages = map[string]string

var (
	once, byPage, byOffset = medallion.Paging{Type: "none"}, medallion.Paging{Type: "page"}, medallion.Paging{Type: "offset"}
	byCursor, byHeader     = medallion.Paging{Type: "cursor", Next: "meta.after"}, medallion.Paging{Type: "link"}
)

func TestEveryKindOfPagingReadsToTheEnd(t *testing.T) {
	const one, two, three = `{"id":1}`, `{"id":2}`, `{"id":3}`
	const both = one + "," + two
	for name, c := range map[string]struct {
		table medallion.Table
		pages pages
	}{
		"one page with a byte-order mark": {paged("", once), pages{"": "\ufeff [" + both + "," + three + "]"}},
		"short pages": {paged("a.b", medallion.Paging{Type: "page", SizeParam: "n", Size: 9}), pages{
			"n=9&page=1": `{"a":{"b":[` + one + `]}}`, "n=9&page=2": `{"a":{"b":[` + two + "," + three + `]}}`, "n=9&page=3": `{"a":{"b":null}}`,
		}},
		"page 0 is page 1": {paged("", byPage), pages{"page=0": "[" + both + "]", "page=1": "[" + both + "]", "page=2": "[" + three + "]", "page=3": "{}"}},
		"from page 0":      {paged("", medallion.Paging{Type: "page", First: new(0)}), pages{"page=0": "[" + both + "]", "page=1": "[" + three + "]", "page=2": "[]"}},
		"a flag, past an empty page": {paged("", byPage), pages{
			"page=1": `{"items":[` + both + `],"hasNext":true}`, "page=2": `{"items":[],"hasNext":true}`, "page=3": `{"items":[` + three + `],"hasNext":false}`,
		}},
		"nothing after a null link": {paged("", byPage), pages{"page=1": `{"next":"x","results":[` + both + `]}`, "page=2": `{"next":null,"results":[` + three + `]}`}},
		"offsets under a lower cap": {paged("", medallion.Paging{Type: "offset", SizeParam: "limit", Size: 50}), pages{
			"limit=50&offset=0": "[" + both + "]", "limit=50&offset=2": "[" + three + "]", "limit=50&offset=3": "[]",
		}},
		"cursors, past an empty page": {paged("data", byCursor), pages{
			"": `{"data":[` + both + `],"meta":{"after":"a&b"}}`, "cursor=a%26b": `{"data":[],"meta":{"after":9007199254740993}}`,
			"cursor=9007199254740993": `{"data":[` + three + `],"meta":{"after":null}}`,
		}},
		"a cursor that stays": {paged("data", byCursor), pages{"": `{"data":[` + both + "," + three + `],"meta":{"after":"a"}}`, "cursor=a": `{"data":[],"meta":{"after":"a"}}`}},
		"Link headers": {paged("", byHeader), pages{
			"": `</v1/orders?p=9>; rel="last", </v1/orders?p=2,3>; title="x"; rel="next"` + "\n[" + both + "]", "p=2,3": `<?p=1>; rel=prev` + "\n[" + three + "]",
		}},
		"links in the body": {paged("value", medallion.Paging{Type: "link", Next: "@odata.nextLink"}), pages{
			"": `{"value":[` + both + `],"@odata.nextLink":"orders?$skip=2&$top=a b"}`, "$skip=2&$top=a%20b": `{"value":[` + three + `]}`,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.servePages(c.pages)
			r := f.read(c.table, "")
			assert.Equal(t, "1 2 3", r.ids())
			assert.Equal(t, "erp:/orders", r.source)
		})
	}
}

func TestPartOfAnAPINeverPassesForAllOfIt(t *testing.T) {
	const one, two = `[{"id":1}]`, `[{"id":2}]`
	f := newFixture(t)
	for _, c := range []struct {
		table medallion.Table
		pages pages
		want  string
	}{
		{paged("", once), pages{"": "<?p=2>; rel=next\n" + one}, "the Link header says that more pages follow"},
		{paged("", once), pages{"": `{"data":` + one + `,"has_more":true}`}, "has_more says"},
		{paged("", byCursor), pages{"": `{"data":` + one + `,"meta":{"next_cursor":"a"}}`}, "next_cursor says"},
		{paged("", byCursor), pages{"": `{"data":` + one + `,"meta":{"after":{"id":1}}}`}, "neither text nor a number"},
		{paged("", byCursor), pages{"": `{"data":` + one + `,"meta":{"after":"a"}}`, "cursor=a": `{"data":` + two + `,"meta":{"after":"a"}}`}, "already read"},
		{paged("", byPage), pages{"page=1": one, "page=2": one}, "page 2 of orders: it has the same records"},
		{paged("", byPage), pages{"page=0": one, "page=1": two, "page=2": "[]"}, "first to 0"},
		{paged("", byPage), pages{"page=0": one, "page=1": "[]"}, "first to 0"},
		{paged("", byPage), pages{"page=1": one}, "page 2 of orders: the API answered 404"},
		{paged("", byOffset), pages{"offset=0": `{"data":` + one + `}`, "offset=1": `{"errors":[{"id":"quota"}]}`}, "set records"},
		{paged("data", byOffset), pages{"offset=0": `{"data":` + one + `}`, "offset=1": `{"error":"quota"}`}, "its keys are error"},
		{paged("data", byOffset), pages{"offset=0": `{"data":` + one + `}`, "offset=1": `{"data":null,"error":"quota"}`}, "no records at data"},
		{paged("", once), pages{"": `{"a":[],"b":` + one + `}`}, "its keys are a, b"},
		{paged("", once), pages{"": `[{"id":1},2]`}, "list of objects"},
		{paged("", once), pages{"": `null`}, "list of objects"},
		{paged("", once), pages{"": `[{"id":1}`}, "not JSON"},
		{paged("", once), pages{"": strings.Repeat(" ", maxPageBytes) + one}, "larger than 64 MiB"},
	} {
		f.servePages(c.pages)
		assert.Contains(t, f.fails(c.table), c.want)
	}
	f.servePages(pages{"": `{"total":7,"data":` + one + `}`})
	assert.Contains(t, f.read(paged("", once), "").notes, "a total of 7")
}

func (f *fixture) landed() (area bucket.Bucket, names []string) {
	area, err := f.Buckets.Landing(f.Context(), f.actor.Tenant.ID)
	require.NoError(f, err)
	for object, err := range area.List(f.Context(), "") {
		require.NoError(f, err)
		names = append(names, object.Name)
	}
	return area, names
}

func TestPagesLandInChunksUpToTheCap(t *testing.T) {
	f := newFixture(t)
	var total atomic.Int64
	id := f.serve(func(_ http.ResponseWriter, r *http.Request) string {
		from, _ := strconv.Atoi(r.FormValue("offset"))
		var records []string
		for i := from; i < min(from+8000, int(total.Load())); i++ {
			records = append(records, fmt.Sprintf(`{"id":%d}`, i))
		}
		return "[" + strings.Join(records, ",") + "]"
	})
	total.Store(200_001)
	assert.Contains(t, f.fails(paged("", byOffset)), "more than 200000 rows, so none were loaded")

	total.Store(200_000)
	r := f.read(paged("", byOffset), "")
	require.Len(t, r.rows, 200_000)
	assert.Equal(t, "#199999", r.rows[199_999])
	area, names := f.landed()
	require.Len(t, names, 40)
	root := "landing/sales/_saas/" + id + "/"
	assert.Contains(t, names, root+"run1/orders/chunk-0040.json")
	chunk, err := area.Open(t.Context(), bucket.Object{Name: root + "run1/orders/chunk-0001.json"})
	require.NoError(t, err)
	var records []struct{ ID int }
	require.NoError(t, json.NewDecoder(chunk).Decode(&records))
	require.NoError(t, chunk.Close())
	assert.Len(t, records, 5000)

	for stamp, age := range map[string]time.Duration{"old": 25 * time.Hour, "recent": time.Hour} {
		_, err := area.Write(t.Context(), root+stamp+"/orders/chunk-0001.json", map[string]string{landedKey: time.Now().Add(-age).Format(time.RFC3339)}, strings.NewReader("[]"))
		require.NoError(t, err)
	}
	total.Store(1)
	f.read(paged("", byOffset), "")
	_, names = f.landed()
	assert.ElementsMatch(t, []string{root + "recent/orders/chunk-0001.json", root + "run1/orders/chunk-0001.json"}, names)
}

func TestRecordsStayVerbatimAcrossChunks(t *testing.T) {
	f := newFixture(t)
	f.servePages(pages{"": `[{"id":1884518522.1684267241,"tags":[{"a":1}]},{"id":"007","late":null}]`, "none=1": "[]"})
	table := paged("", once)
	table.Source.API.ChunkRows = 1
	r := f.read(table, "")
	assert.Equal(t, []string{"id", "tags", "late"}, r.columns)
	assert.Equal(t, []string{`#1884518522.1684267241|[{"a":1}]`, "007|NULL|NULL"}, r.rows)

	table.Source.API.Path, table.Columns = "orders?none=1", []medallion.Column{{Name: "id"}, {Name: "labels", From: "tags"}}
	r = f.read(table, "")
	assert.Equal(t, []string{"id", "tags"}, r.columns, "an empty answer loses no column")
	assert.Empty(t, r.rows)
}

func TestAnAPIIsAskedFromJustBeforeTheLookback(t *testing.T) {
	f := newFixture(t)
	for _, c := range []struct {
		days          int
		values, since string
	}{
		{1, `"2020-01-10T10:00:00.5-03:00" "2999-01-01T00:00:00Z" null`, "2020-01-09T12:59:59Z"},
		{1, `"2020-01-10T10:00:00"`, "2020-01-09T09:59:59"},
		{2, `"2020-01-10" "2020-01-01"`, "2020-01-07"},
		{0, `9 10`, "9"},
		{0, `1600000000 32000000000`, "1599999999"},
		{1, `9 10`, ""},
		{0, `"10/01/2020"`, ""},
	} {
		asked := make(chan url.Values, 3)
		f.serve(func(_ http.ResponseWriter, r *http.Request) string {
			if asked <- r.URL.Query(); r.URL.Query().Has("since") {
				return "[]"
			}
			return `[{"updatedAt":` + strings.ReplaceAll(c.values, " ", `},{"updatedAt":`) + `}]`
		})
		table := paged("", once)
		table.Mode, table.Watermark, table.LookbackDays = medallion.Append, "updatedat", c.days
		table.Source.API.Since, table.Source.API.Query = "since", map[string]string{"status": "a&b"}
		cursor := f.read(table, "").cursor
		assert.Equal(t, url.Values{"status": {"a&b"}}, <-asked)
		for range 2 { // an empty answer leaves the watermark where it was
			cursor = f.read(table, cursor).cursor
			assert.Equal(t, c.since, (<-asked).Get("since"), c.values)
		}
	}
}

func TestPassingFailuresAreRetried(t *testing.T) {
	f := newFixture(t)
	var calls atomic.Int32
	answer := func(wait string, statuses ...int) {
		calls.Store(0)
		f.serve(func(w http.ResponseWriter, _ *http.Request) string {
			w.Header().Set("Retry-After", wait)
			status := statuses[min(int(calls.Add(1)), len(statuses))-1]
			if status == 0 { // cut short
				w.Header().Set("Content-Length", "100")
				return "[]"
			}
			w.WriteHeader(status)
			return `[{"id":1,"echo":"` + token + `"}]`
		})
	}
	answer("0", 429, 503, 0, 200)
	assert.Equal(t, "1", f.read(paged("", once), "").ids())
	answer(time.Now().Add(-time.Minute).UTC().Format(http.TimeFormat), 500)
	assert.Equal(t, "source erp: page 1 of orders: the API answered 500 Internal Server Error, 6 times in a row", f.fails(paged("", once)))
	answer("3600", 429)
	assert.Contains(t, f.fails(paged("", once)), "a wait of 1h0m0s")
	answer("0", 401)
	assert.Contains(t, f.fails(paged("", once)), "check the source's secret")
	assert.EqualValues(t, 1, calls.Load())
	_, err := f.test("")
	require.ErrorContains(t, err, "401")

	answer("0", 404)
	said, err := f.test("")
	require.NoError(t, err)
	assert.Contains(t, said, "says nothing of the secret")
	_, err = f.test("/orders")
	require.ErrorContains(t, err, "404")
}

func TestTheSecretGoesOnlyToItsOwnHost(t *testing.T) {
	f := newFixture(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was asked") }))
	defer elsewhere.Close()
	f.serve(func(w http.ResponseWriter, r *http.Request) string {
		switch r.URL.Path {
		case "/v1/moved":
			http.Redirect(w, r, elsewhere.URL, http.StatusFound)
		case "/v1/linked":
			w.Header().Set("Link", "<"+elsewhere.URL+">; rel=next")
		}
		return fmt.Sprintf(`[{"authorization":%q,"key":%q}]`, r.Header.Get("Authorization"), r.Header.Get("X-Key"))
	})
	for path, want := range map[string]string{
		"moved": "redirects to another host", "linked": "not to the source's own host", elsewhere.URL: "below the source's URL", "a/%2e%2e/../b": "below the source's URL",
	} {
		table := paged("", byHeader)
		table.Source.API.Path = path
		assert.Contains(t, f.fails(table), want)
	}
	sent := func(user, header, text string) string {
		f.set(Settings{User: &user, Header: &header, Secret: hidden(text)})
		return f.read(paged("", once), "").rows[0]
	}
	assert.Equal(t, "Bearer s|", sent("", "", "s"))
	assert.Equal(t, "Basic dTpz|", sent("u", "", "s"))
	assert.Equal(t, "|s", sent("", "X-Key", "s"))
	assert.Equal(t, "|", sent("", "", ""))
}

func TestAnUntrustedCertificateIsRefusedAtOnce(t *testing.T) {
	f := newFixture(t)
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	f.set(Settings{URL: &server.URL, Secret: hidden(token)})
	_, err := f.try(paged("", once), "")
	require.True(t, fault.Is(err))
	assert.Contains(t, err.Error(), "certificate")
	assert.NotContains(t, err.Error(), "in a row")
}

func FuzzPage(f *testing.F) {
	f.Add(`{"a":{"b":[{"id":1}]},"meta":{"after":"x","has_more":true}}`, "a.b", `<?p=2>; rel="next"`)
	f.Add(`[{}]`, "", "")
	base := &url.URL{Scheme: "https", Host: "api.example.com", Path: "/v1"}
	f.Fuzz(func(t *testing.T, body, path, link string) {
		got, err := parsePage(reply{status: http.StatusOK, header: http.Header{"Link": {link}}, body: []byte(body)}, path, 100)
		if err != nil {
			return
		}
		for _, paging := range []medallion.Paging{byPage, byCursor, byHeader, {Type: "link", Next: "meta.after"}} {
			p := newPager(paging, base)
			if p.turn(got, got.signs(), base) == nil && p.address != nil {
				require.True(t, p.address.Scheme == "https" && strings.EqualFold(p.address.Hostname(), base.Host) && portOf(p.address) == "443")
			}
		}
	})
}
