package warehousetest

import (
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// fillTexts fills a table of one column, and then ends with an error, or nil.
func (f *fixture) fillTexts(end error, texts ...string) (warehouse.Built, error) {
	return f.w.Fill(f.Context(), f.tenant, "scratch_a_1", func(to warehouse.Filler) error {
		require.NoError(f, to.Widen(schema.String))
		for _, text := range texts {
			if err := to.Add([]warehouse.Value{warehouse.Text(text)}); err != nil {
				return err
			}
		}
		return end
	})
}

func testFill(f *fixture) {
	at := time.Date(2026, 12, 31, 23, 59, 59, 999_999_000, time.UTC)
	texts := []string{"", "twelve bytes", "thirteen byte", "thirteen byte", "a\x00b", "ação \"\\\n\u2028 🙂", strings.Repeat("é\x00", 100_000)}
	var want [][]any
	built, err := f.w.Fill(f.Context(), f.tenant, "scratch_a_1", func(to warehouse.Filler) error {
		require.NoError(f, errors.Join(to.Widen(schema.Int64), to.Widen(schema.Timestamp)))
		require.NoError(f, to.Add([]warehouse.Value{{}, {}}))
		require.NoError(f, to.Add([]warehouse.Value{warehouse.Integer(math.MinInt64), warehouse.Integer(at.UnixMicro())}))
		want = [][]any{{nil, nil, nil, nil}, {int64(math.MinInt64), at, nil, nil}}
		require.NoError(f, to.Widen(schema.String))
		for i, text := range texts {
			n := int64(math.MaxInt64 - len(texts) + i)
			require.NoError(f, to.Add([]warehouse.Value{warehouse.Integer(n), {}, warehouse.Text(text)}))
			want = append(want, []any{n, nil, text, nil})
		}
		return to.Widen(schema.String)
	})
	require.NoError(f, err)
	assert.EqualValues(f, len(want), built.Rows)
	f.restart()
	assert.Equal(f, want, f.answer(f.query(built.Table, "SELECT c1, c2, c3, c4 FROM t ORDER BY c1")))
	assert.Equal(f, []string{"scratch_a_1"}, f.scratchTables())
}

func testFillIsAtomic(f *fixture) {
	refusal := errors.New("the second file is bad")
	_, err := f.fillTexts(refusal, "x")
	require.Equal(f, refusal, err)
	assert.Empty(f, f.scratchTables())

	built, err := f.fillTexts(nil, "first")
	require.NoError(f, err)
	_, err = f.fillTexts(refusal, "x")
	require.Equal(f, refusal, err)
	_, err = f.fillTexts(nil, "x", "not UTF-8: \xff")
	require.True(f, fault.Is(err), err)
	assert.Equal(f, [][]any{{"first"}}, f.answer(f.query(built.Table, "SELECT * FROM t")))

	built, err = f.fillTexts(nil)
	require.NoError(f, err)
	assert.Equal(f, [][]any{{int64(0)}}, f.answer(f.query(built.Table, "SELECT COUNT(c1) FROM t")))
}

func renamed(scratch warehouse.Table, name string, columns ...string) warehouse.Table {
	kept := warehouse.Table{Name: name, Columns: slices.Clone(scratch.Columns)}
	for i, column := range columns {
		kept.Columns[i].Name = column
	}
	return kept
}

func testKeep(f *fixture) {
	build := func(text string) warehouse.Table {
		built, err := f.w.Build(f.Context(), f.query(warehouse.Table{}, "SELECT '%s', 2, 3, DATE '2026-01-02', 5, 6", text), "scratch_a_1")
		require.NoError(f, err)
		return built.Table
	}
	scratch := build("first")
	kept := renamed(scratch, "silver_a_1", "c2", "c1", "c3", "2026", "ação", "rowid")
	kept.Layout = warehouse.Layout{PartitionBy: "2026", ClusterBy: []string{"c2", "ação"}}
	expect := func(text string) {
		f.Helper()
		require.NoError(f, f.w.Keep(f.Context(), f.tenant, scratch, kept))
		assert.Equal(f, [][]any{{text, int64(2), int64(3), "2026-01-02", int64(5), int64(6)}},
			f.answer(f.query(kept, "SELECT c2, c1, c3, CAST(`2026` AS STRING), `ação`, rowid FROM t")))
		assert.Empty(f, f.scratchTables())
	}
	expect("first")
	f.restart()
	expect("first")
	build("again")
	expect("again")

	require.NoError(f, f.w.Drop(f.Context(), f.tenant, kept.Name))
	assert.True(f, fault.IsNotFound(f.w.Keep(f.Context(), f.tenant, scratch, kept)))
}

func testKeepRefusals(f *fixture) {
	versioned := f.request("rows", record("k", "1", "2"))
	f.append(versioned)
	built, err := f.fillTexts(nil, "x")
	require.NoError(f, err)
	keep := func(scratch, as warehouse.Table) error { return f.w.Keep(f.Context(), f.tenant, scratch, as) }
	assert.Error(f, keep(built.Table, renamed(built.Table, "rows")))
	assert.Error(f, keep(built.Table, renamed(built.Table, "scratch_b_1")))
	assert.Error(f, keep(built.Table, warehouse.Table{Name: "kept", Columns: textFields}))
	assert.Error(f, keep(versioned.Table, renamed(versioned.Table, "kept")))
	assert.EqualValues(f, 1, f.count("rows"))
	assert.Equal(f, []string{"scratch_a_1"}, f.scratchTables())
}

func testCommitOfMarts(f *fixture) {
	mart := func(name string) warehouse.Table {
		own := []schema.Field{{Name: "day", Type: schema.Of(schema.Date)}, {Name: "rowid", Type: schema.Of(schema.Int64)}, {Name: warehouse.ColumnRetired, Type: schema.Of(schema.Int64)}}
		return warehouse.Table{Name: name, Columns: slices.Concat(own, warehouse.Stamps()), Layout: warehouse.Layout{PartitionBy: "day", ClusterBy: []string{"rowid"}}}
	}
	marts := []warehouse.Table{mart("gold_a"), mart("gold_b")}
	commit := func(id string, lists ...string) (warehouse.Receipt, error) {
		c := warehouse.Commit{Tenant: f.tenant, ID: id, Pipeline: "p"}
		for i, list := range lists {
			query := f.query(marts[i], "SELECT DATE '2026-01-02' AS day, DIV(6, n) AS rowid FROM UNNEST(ARRAY<INT64>[%s]) AS n", list)
			c.Inserts = append(c.Inserts, warehouse.Insert{Table: marts[i], Query: query, Clear: true})
		}
		return f.w.Commit(f.Context(), c)
	}
	expect := func(sums ...any) {
		f.Helper()
		for i, sum := range sums {
			assert.Equal(f, [][]any{{sum}}, f.rowsOf(marts[i], "SELECT SUM(rowid) FROM t WHERE _eclusaRetired IS NULL"))
		}
	}
	receipt, err := commit("first", "1, 2", "3")
	require.NoError(f, err)
	assert.EqualValues(f, 3, receipt.Rows)
	_, err = commit("failing", "6", "0")
	require.Error(f, err)
	expect(int64(9), int64(2))

	receipt, err = commit("emptying", "", "")
	require.NoError(f, err)
	f.restart()
	expect(nil, nil)
	found, err := f.w.Receipt(f.Context(), f.tenant, "emptying")
	require.NoError(f, err)
	assert.Equal(f, receipt.Counter, found.Counter)
	require.NoError(f, f.w.Purge(f.Context(), f.tenant, "gold_a", receipt.Counter))
	assert.Empty(f, f.rowsOf(marts[0], "SELECT day FROM t"))
}

func testCommitOfNothing(f *fixture) {
	before := f.pin()
	commit := warehouse.Commit{Tenant: f.tenant, ID: "run", Pipeline: "p"}
	first, err := f.w.Commit(f.Context(), commit)
	require.NoError(f, err)
	assert.Greater(f, first.Counter, before)
	f.skew.Store(int64(-time.Hour))
	f.restart()
	again, err := f.w.Commit(f.Context(), commit)
	require.NoError(f, err)
	assert.Equal(f, warehouse.Receipt{Counter: first.Counter, Repeated: true}, again)
	assert.Greater(f, f.pin(), first.Counter, "a reader must see the commit, though no row has its counter")
}
