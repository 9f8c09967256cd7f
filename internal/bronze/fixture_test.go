package bronze_test

import (
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/bronze"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/tabular"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/internal/warehouse/bigquery"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb"
	"github.com/eclusa-data/eclusa/test/bqserver"
)

const tenant = "one"

var noon = time.Date(2026, 12, 31, 12, 0, 0, 0, time.UTC)

type fixture struct {
	testing.TB
	w      warehouse.Warehouse
	tables int
}

func onDuckDB(t testing.TB) *fixture {
	w, err := duckdb.Open(duckdb.Config{Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, w.Close()) })
	return &fixture{TB: t, w: w}
}

func onBoth(t *testing.T, test func(*fixture)) {
	t.Run("duckdb", func(t *testing.T) { test(onDuckDB(t)) })
	t.Run("bigquery", func(t *testing.T) {
		ledger, err := catalog.Open(t.Context(), filepath.Join(t.TempDir(), "catalog.db"))
		require.NoError(t, err)
		defer func() { require.NoError(t, ledger.Close()) }()
		w, err := bigquery.Open(t.Context(), bigquery.Config{Project: bqserver.Project, Location: bqserver.Location, Endpoint: bqserver.New(t).URL, Catalog: ledger})
		require.NoError(t, err)
		defer func() { require.NoError(t, w.Close()) }()
		test(&fixture{TB: t, w: w})
	})
}

// lines is a CellReader. "+a,b" adds columns, and any other line is a row, in which # marks a number and ~ is NULL.
type lines struct {
	columns, rest []string
}

func (l *lines) Columns() []string { return l.columns }
func (l *lines) Close() error      { return nil }

func (l *lines) Next() (row tabular.Row, err error) {
	for ; len(l.rest) > 0 && strings.HasPrefix(l.rest[0], "+"); l.rest = l.rest[1:] {
		l.columns = append(l.columns, strings.Split(l.rest[0][1:], ",")...)
	}
	if len(l.rest) == 0 {
		return row, io.EOF
	}
	for i, text := range strings.Split(l.rest[0], ",") {
		switch digits, isNumber := strings.CutPrefix(text, "#"); {
		case i >= len(l.columns):
			row.Extra = append(row.Extra, text)
		case isNumber:
			row.Cells = append(row.Cells, tabular.Cell{Text: digits, Kind: tabular.NumberCell})
		case text == "~":
			row.Cells = append(row.Cells, tabular.Cell{Kind: tabular.NullCell})
		default:
			row.Cells = append(row.Cells, tabular.Cell{Text: text})
		}
	}
	l.rest = l.rest[1:]
	return row, nil
}

// partsOf makes the parts f1, f2 and so on, each of lines that | divides.
func partsOf(texts ...string) iter.Seq2[bronze.Part, error] {
	return func(yield func(bronze.Part, error) bool) {
		for i, text := range texts {
			if !yield(bronze.Part{Source: fmt.Sprint("f", i+1), Rows: &lines{rest: strings.Split(text, "|")}}, nil) {
				return
			}
		}
	}
}

func (f *fixture) request(parts iter.Seq2[bronze.Part, error]) bronze.Request {
	f.tables++
	return bronze.Request{Tenant: tenant, Scratch: fmt.Sprint("scratch_task_", f.tables), At: noon, Parts: parts}
}

func (f *fixture) load(parts ...string) bronze.Table {
	f.Helper()
	table, err := bronze.Load(f.Context(), f.w, f.request(partsOf(parts...)))
	require.NoError(f, err)
	return table
}

func (f *fixture) keep(table bronze.Table) bronze.Table {
	f.Helper()
	kept := table.As(strings.Replace(table.Stored.Name, "scratch", "bronze", 1))
	require.NoError(f, f.w.Keep(f.Context(), tenant, table.Stored, kept.Stored))
	return kept
}

func (f *fixture) query(relation warehouse.Relation, sql string) warehouse.Page {
	f.Helper()
	page, err := f.w.Query(f.Context(), warehouse.Query{Tenant: tenant, Scope: warehouse.Relations{"t": relation}, SQL: sql}, 0)
	require.NoError(f, err)
	return page
}

// show gives some columns of a table in order of arrival, as a line for each row.
func (f *fixture) show(table bronze.Table, columns string) (rows []string) {
	f.Helper()
	for _, row := range f.query(table.Whole(), "SELECT "+columns+" FROM t ORDER BY _sequence").Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = fmt.Sprint(cell); cell == nil {
				cells[i] = "~"
			}
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	require.EqualValues(f, len(rows), table.Rows)
	return rows
}

func namesOf(columns []bronze.Column) (names []string) {
	for _, column := range columns {
		names = append(names, column.Name)
	}
	return names
}
