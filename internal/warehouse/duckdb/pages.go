package duckdb

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"

	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/internal/warehouse/script"
)

// Query implements warehouse.Engine.
//
// The driver would hold a whole result outside the memory limit, so the rows go
// to a table that DuckDB can spill, and only a page at a time comes out.
func (w *Warehouse) Query(ctx context.Context, query warehouse.Query, pageSize int) (warehouse.Page, error) {
	db, release, err := w.acquire(ctx, query.Tenant)
	if err != nil {
		return warehouse.Page{}, err
	}
	r := &result{id: rand.Text(), tenant: query.Tenant, db: db, release: release, log: w.config.Log}
	s := &session{script: script.Session{Query: query}, db: db, destination: r.table()}
	var page warehouse.Page
	if err = w.execute(ctx, s); err == nil {
		page, err = r.firstPage(ctx, s, pageSize)
	}
	if err != nil || page.NextToken == "" {
		r.discard()
	} else {
		w.results.keep(r, cmp.Or(w.config.ResultLifetime, script.ResultLifetime))
	}
	return page, err
}

// NextPage implements warehouse.Engine. A token can be used again, so a lost reply loses no rows.
func (w *Warehouse) NextPage(ctx context.Context, tenant, token string, pageSize int) (warehouse.Page, error) {
	id, position, _ := strings.Cut(token, ".")
	start, err := strconv.ParseInt(position, 10, 64)
	r := w.results.find(tenant, id)
	if r == nil || err != nil || start < 0 || start >= r.rows {
		return warehouse.Page{}, script.ErrExpired
	}
	return r.page(ctx, start, pageSize)
}

func (r *result) firstPage(ctx context.Context, s *session, pageSize int) (warehouse.Page, error) {
	if s.script.Outcome == nil {
		return warehouse.Page{AffectedRows: s.script.Affected}, nil
	}
	r.columns, r.rows = s.script.Outcome.Fields(), s.rows
	if err := script.CheckResult(r.rows); err != nil {
		return warehouse.Page{}, err
	}
	return r.page(ctx, 0, pageSize)
}

func (r *result) page(ctx context.Context, start int64, pageSize int) (warehouse.Page, error) {
	r.reading.RLock()
	defer r.reading.RUnlock()
	if r.discarded {
		return warehouse.Page{}, script.ErrExpired
	}
	rows, err := readRows(ctx, r.db.sql, r.pageQuery(start, script.PageRows(pageSize)), r.columns)
	if err != nil {
		return warehouse.Page{}, cmp.Or(context.Cause(ctx), classify(err))
	}
	for _, row := range rows {
		for i, column := range r.columns {
			row[i] = withoutNullArrays(row[i], column.Type)
		}
	}
	page := warehouse.Page{Columns: r.columns, Rows: rows, TotalRows: r.rows}
	if next := start + int64(len(rows)); next < r.rows {
		page.NextToken = r.id + "." + strconv.FormatInt(next, 10)
	}
	return page, nil
}

// pageQuery relies on a new table's row ids, which count from 0 in the order of its query.
func (r *result) pageQuery(start int64, rows int) string {
	if r.rows <= 1 {
		return "FROM " + r.table() // a page always has room for one
	}
	const bytesPerValue = 16
	sizes := []string{strconv.Itoa(bytesPerValue * len(r.columns))}
	for i, column := range r.columns {
		switch name := resolved.OutputName(i); column.Type.Kind {
		case schema.String, schema.JSON, schema.Bytes, schema.Array, schema.Struct:
			sizes = append(sizes, "strlen(CAST("+name+" AS VARCHAR))")
		}
	}
	return fmt.Sprintf(`SELECT * FROM %s WHERE rowid >= %d AND rowid < %d
		QUALIFY coalesce(sum(list_sum([%s])) OVER (ORDER BY rowid ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) < %d
		ORDER BY rowid`, r.table(), start, start+int64(rows), strings.Join(sizes, ", "), script.MaxPageBytes)
}
