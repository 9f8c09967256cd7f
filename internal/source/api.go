package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/eclusa-data/eclusa/internal/bronze"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/tabular"
)

// apiRead is one pass over an endpoint's pages.
type apiRead struct {
	connection
	medallion.API
	table   medallion.Table
	extract *Extract
	landing *landing
	// watermark is nil unless the API is asked for new rows alone. The records have it under a key that is column in Bronze.
	watermark *watermark
	column    string
	// columns remembers each key's name in Bronze.
	columns map[string]string
	// followed is set by a watermark that is a time or a number. An epoch is one that could be a past time.
	followed bool
	epoch    int64
}

// readAPI lands every page before it gives a row, so that a read that fails loads nothing.
func (s Service) readAPI(ctx context.Context, c connection, r Request, e *Extract) (part bronze.Part, err error) {
	a := &apiRead{connection: c, API: *r.Table.Source.API, table: r.Table, extract: e, column: watermarkOf(r.Table), columns: map[string]string{}}
	first, err := a.firstAddress(r.Cursor)
	if err != nil {
		return part, c.blame(err)
	}
	if a.landing, err = s.openLanding(ctx, c.id, r, e); err != nil {
		return part, err
	}
	if err := a.land(ctx, newPager(a.Paging, first)); err != nil {
		return part, err
	}
	path, _, _ := strings.Cut(a.Path, "?")
	part.Source, part.Rows = c.name+":"+path, noRows(r.Table)
	if a.landing.rows > 0 {
		if part.Rows, err = a.landing.open(ctx); err != nil {
			return part, err
		}
	}
	next := a.nextCursor()
	part.Rows = drained{part.Rows, func() { e.cursor = next }}
	return part, nil
}

func (a *apiRead) firstAddress(cursor string) (*url.URL, error) {
	address, err := a.endpoint(a.Path)
	if err != nil {
		return nil, err
	}
	for name, value := range a.Query {
		address = withParameter(address, name, value)
	}
	if a.column == "" || a.Since == "" {
		return address, nil
	}
	a.watermark = newWatermark(cursor, a.table.LookbackDays, time.Now(), address.String(), a.User, a.table.Source.Records, a.Since, a.column)
	if since := a.since(); since != "" {
		a.extract.notef("%s was asked for %s=%s", a.table.Name, a.Since, shown(a.table, since))
		address = withParameter(address, a.Since, since)
	}
	return address, nil
}

// since is one step before the watermark, written as the API wrote it, because an API may take it to mean "after".
func (a *apiRead) since() string {
	if from, ok := a.watermark.fromTime(); ok {
		return from.Add(-time.Second).Format(a.watermark.Layout)
	}
	from, ok := a.watermark.fromMark()
	if !ok {
		return ""
	}
	whole, _, _ := strings.Cut(from.Largest, ".")
	number, _ := new(big.Int).SetString(whole, 10)
	if number.Sign() <= 0 {
		return ""
	}
	return number.Sub(number, big.NewInt(1)).String()
}

func (a *apiRead) land(ctx context.Context, pages *pager) error {
	number, total := 0, 0
	for pages.address != nil {
		number++
		got, says, err := a.readPage(ctx, pages)
		if err != nil {
			return a.blame(fmt.Errorf("page %d of %s: %w", number, a.table.Name, err))
		}
		// No API promises an order, so no later run could be sure to find the rest.
		if a.landing.rows+len(got.records) > a.MaxRows {
			return a.blame(fault.Exhausted("%s has more than %d rows, so none were loaded: raise its maxRows, or ask for fewer with its query", a.table.Name, a.MaxRows))
		}
		for _, record := range got.records {
			a.follow(record)
			if err := a.landing.add(ctx, record); err != nil {
				return err
			}
		}
		total = max(total, says.total)
	}
	if a.skippedPageZero(ctx, pages) {
		return a.blame(fmt.Errorf("%s has rows on page 0, which was not read: set its paging's first to 0", a.table.Name))
	}
	if err := a.landing.flush(ctx); err != nil {
		return err
	}
	a.extract.notef("%s: %s in %s landed in %s", a.table.Name, english.Plural(a.landing.rows, "row", ""), english.Plural(number, "page", ""), a.landing.folder)
	if total > a.landing.rows {
		a.extract.warnf("the API gave %d rows of %s, but a total of %d: check the paging, and its first page", a.landing.rows, a.table.Name, total)
	}
	return nil
}

func (a *apiRead) readPage(ctx context.Context, pages *pager) (got page, says signs, err error) {
	r, err := a.fetch(ctx, pages.address)
	if err != nil {
		return got, says, err
	}
	if got, err = parsePage(r, a.table.Source.Records, a.MaxRows); err != nil {
		return got, says, err
	}
	says = got.signs()
	return got, says, pages.turn(got, says, r.from)
}

// skippedPageZero catches an API that counts from 0, where nothing else would show the loss. One that counts from 1
// fails, or gives nothing or a page that was read. Page 1 is asked for again in case its records only change by themselves.
func (a *apiRead) skippedPageZero(ctx context.Context, pages *pager) bool {
	if pages.Type != pagePaging || pages.First != nil && *pages.First != 1 {
		return false
	}
	peek := func(number string) (got page, ok bool) {
		r, err := a.send(ctx, withParameter(pages.base, pages.Param, number))
		if err == nil && r.failure() == nil {
			got, err = parsePage(r, a.table.Source.Records, a.MaxRows)
			return got, err == nil
		}
		return got, false
	}
	zero, ok := peek("0")
	if !ok || len(zero.records) == 0 || pages.seen[zero.digest()] {
		return false
	}
	one, ok := peek("1")
	return ok && (len(one.records) == 0 || pages.seen[one.digest()])
}

func (a *apiRead) follow(record json.RawMessage) {
	if a.watermark == nil {
		return
	}
	var values []json.RawMessage
	for key, value := range objectOf(record) {
		if _, known := a.columns[key]; !known {
			a.columns[key] = medallion.ColumnName(key)
		}
		if a.columns[key] == a.column {
			values = append(values, value)
		}
	}
	if len(values) != 1 {
		return
	}
	text := scalarText(values[0])
	if a.watermark.seeNumber(text) || a.watermark.seeTime(text) {
		a.followed = true
	}
	if number, err := strconv.ParseInt(text, 10, 64); err == nil && isPastEpoch(number, a.watermark.now) {
		a.epoch = max(a.epoch, number)
	}
}

// isPastEpoch reports whether a number counts the seconds, milliseconds or microseconds to a moment of this century that has come.
func isPastEpoch(number int64, now time.Time) bool {
	const year2000 = 946_684_800
	for _, perSecond := range []int64{1, 1e3, 1e6} {
		if seconds := number / perSecond; seconds >= year2000 && seconds <= now.Unix() {
			return true
		}
	}
	return false
}

func (a *apiRead) nextCursor() string {
	if a.watermark == nil {
		return ""
	}
	if a.landing.rows > 0 && !a.followed {
		a.extract.warnf("no row of %s has an ISO 8601 time or a number in its watermark %s, so the next run reads these rows again", a.table.Name, a.column)
	}
	// Beside numbers that are past times, a larger one is a time to come. If they are ids, starting lower only reads more.
	if a.epoch > 0 {
		a.watermark.largestText = strconv.FormatInt(a.epoch, 10)
	}
	return a.watermark.next()
}

// drained calls done at the end of the rows.
type drained struct {
	tabular.CellReader
	done func()
}

func (d drained) Next() (tabular.Row, error) {
	row, err := d.CellReader.Next()
	if errors.Is(err, io.EOF) {
		d.done()
	}
	return row, err
}

// emptyTable is an answer with no records. It has the declared columns, since it does not show that any has vanished.
type emptyTable []string

func noRows(table medallion.Table) tabular.CellReader {
	var columns emptyTable
	for _, c := range table.Columns {
		if name := c.Bronze(); !slices.Contains(columns, name) {
			columns = append(columns, name)
		}
	}
	return columns
}

func (e emptyTable) Columns() []string        { return e }
func (emptyTable) Next() (tabular.Row, error) { return tabular.Row{}, io.EOF }
func (emptyTable) Close() error               { return nil }
