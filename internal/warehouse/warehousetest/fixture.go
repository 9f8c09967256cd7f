package warehousetest

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

type fixture struct {
	*testing.T
	backend Backend
	w       warehouse.Warehouse
	close   func() error
	tenant  string
	// bulk marks each request as a package.
	bulk bool
	// skew is added to the wall clock.
	skew atomic.Int64
}

func (f *fixture) open() {
	f.w, f.close = f.backend(func() time.Time { return time.Now().Add(time.Duration(f.skew.Load())) })
}

func (f *fixture) restart() {
	require.NoError(f, f.close())
	f.open()
}

var textFields = []schema.Field{{Name: "a", Type: schema.Of(schema.String)}, {Name: "b", Type: schema.Of(schema.String)}}

func table(name string, fields ...schema.Field) warehouse.Table {
	return warehouse.Table{Name: name, Columns: slices.Concat(fields, warehouse.Metadata())}
}

func record(id string, a, b any) warehouse.Record {
	return warehouse.Record{ID: id, Values: []any{a, b}}
}

// request appends to a table with textFields.
func (f *fixture) request(name string, records ...warehouse.Record) warehouse.Append {
	return warehouse.Append{
		Tenant: f.tenant, Table: table(name, textFields...), Fields: textFields, Bulk: f.bulk,
		Constants: []warehouse.Constant{{Column: warehouse.ColumnTenantID, Value: f.tenant}},
		Batches:   func(yield func([]warehouse.Record, error) bool) { yield(records, nil) },
	}
}

func (f *fixture) append(request warehouse.Append) warehouse.Receipt {
	f.Helper()
	receipt, err := f.w.Append(f.Context(), request)
	require.NoError(f, err)
	return receipt
}

func (f *fixture) pin() int64 {
	f.Helper()
	instant, err := f.w.Pin(f.Context(), f.tenant)
	require.NoError(f, err)
	return instant
}

// query reads a table as "t".
func (f *fixture) query(t warehouse.Table, sql string, args ...any) warehouse.Query {
	return warehouse.Query{Tenant: f.tenant, SQL: fmt.Sprintf(sql, args...), Scope: warehouse.Relations{"t": {Table: t}}}
}

func (f *fixture) rowsOf(t warehouse.Table, sql string, args ...any) [][]any {
	f.Helper()
	require.NoError(f, f.w.Ensure(f.Context(), f.tenant, t))
	return f.answer(f.query(t, sql, args...))
}

func (f *fixture) count(name string) int64 {
	f.Helper()
	return f.rowsOf(table(name, textFields...), "SELECT COUNT(*) FROM t")[0][0].(int64)
}

func (f *fixture) scratchTables() []string {
	f.Helper()
	names, err := f.w.Scratch(f.Context(), f.tenant)
	require.NoError(f, err)
	return names
}

// scripts is a query whose last script is its own, and the others its preludes.
func (f *fixture) scripts(scripts ...string) warehouse.Query {
	last := len(scripts) - 1
	return warehouse.Query{Tenant: f.tenant, Preludes: scripts[:last], SQL: scripts[last]}
}

func (f *fixture) answer(query warehouse.Query) [][]any {
	f.Helper()
	page, err := f.w.Query(f.Context(), query, 0)
	require.NoError(f, err, "%q %s", query.Preludes, query.SQL)
	return page.Rows
}

func (f *fixture) execute(sql string) [][]any {
	f.Helper()
	return f.answer(warehouse.Query{Tenant: f.tenant, SQL: sql, Writable: true})
}

func (f *fixture) describe(query warehouse.Query) warehouse.Description {
	f.Helper()
	described, err := f.w.Describe(f.Context(), query)
	require.NoError(f, err, "%q %s", query.Preludes, query.SQL)
	return described
}

func (f *fixture) objects() []warehouse.Object {
	f.Helper()
	objects, err := f.w.Objects(f.Context(), f.tenant)
	require.NoError(f, err)
	return objects
}
