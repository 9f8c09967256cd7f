package warehousetest

import (
	"math"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

var rankedModel = table("model", schema.Field{Name: "seq", Type: schema.Of(schema.Int64)}, schema.Field{Name: warehouse.ColumnRetired, Type: schema.Of(schema.Int64)})

// commit lands one insert under a new id, and returns its counter.
func (f *fixture) commit(insert warehouse.Insert, sql string) int64 {
	f.Helper()
	insert.Query = f.query(insert.Table, "%s", sql)
	receipt, err := f.w.Commit(f.Context(), warehouse.Commit{Tenant: f.tenant, ID: sql, Pipeline: "p", Inserts: []warehouse.Insert{insert}})
	require.NoError(f, err)
	return receipt.Counter
}

func (f *fixture) lastChange(table string, instant int64) int64 {
	f.Helper()
	last, err := f.w.LastChange(f.Context(), f.tenant, table, instant)
	require.NoError(f, err)
	return last
}

func (f *fixture) consolidate(t warehouse.Table, rank string, horizon int64) warehouse.Consolidated {
	f.Helper()
	report, err := f.w.Consolidate(f.Context(), warehouse.Consolidation{Tenant: f.tenant, Table: t, Rank: rank, Horizon: horizon})
	require.NoError(f, err)
	return report
}

func testLastChange(f *fixture) {
	assert.Zero(f, f.lastChange("rows", math.MaxInt64))
	var counters []int64
	for _, day := range []int64{0, 0, 2, 4, 6, 6} {
		f.skew.Store(day * int64(24*time.Hour))
		counters = append(counters, f.append(f.request("rows", record("k", nil, nil), warehouse.Record{ID: "k", Step: 1, Values: []any{nil, nil}})).Counter)
	}
	f.append(f.request("rows"))
	f.restart()
	var previous int64
	for _, counter := range counters {
		assert.Equal(f, previous, f.lastChange("rows", counter-1))
		assert.Equal(f, counter, f.lastChange("rows", counter))
		previous = counter + 1
	}
	assert.Equal(f, previous, f.lastChange("rows", math.MaxInt64), "a write of no rows is no change")

	filled := f.commit(warehouse.Insert{Table: rankedModel}, "SELECT 'k' AS mdmId")
	f.commit(warehouse.Insert{Table: rankedModel}, "SELECT 'nothing' AS mdmId LIMIT 0")
	assert.Equal(f, filled, f.lastChange("model", math.MaxInt64))
	cleared := f.commit(warehouse.Insert{Table: rankedModel, Clear: true}, "SELECT 'clear' AS mdmId LIMIT 0")
	assert.Equal(f, cleared, f.lastChange("model", math.MaxInt64), "a clearing that leaves no row is a change")
	assert.Equal(f, filled, f.lastChange("model", cleared-1))
}

func testConsolidate(f *fixture) {
	rows := table("rows", textFields...)
	assert.True(f, f.consolidate(rows, "", f.pin()).Skipped, "a table that does not exist")
	f.append(f.request("rows", record("changed", "1", nil), record("gone", "2", nil), record("same", "3", nil)))
	f.append(f.request("rows", record("changed", "4", nil), warehouse.Record{ID: "gone", Deleted: true, Values: []any{"5", nil}}))
	horizon := f.pin()
	f.append(f.request("rows", record("changed", "6", nil)))
	const left = "SELECT STRING_AGG(a ORDER BY a) FROM t"

	report := f.consolidate(rows, "", horizon)
	assert.Equal(f, []any{false, int64(6), int64(4)}, []any{report.Skipped, report.RowsBefore, report.RowsAfter})
	assert.Equal(f, [][]any{{"3,4,5,6"}}, f.rowsOf(rows, left))
	f.restart()
	assert.True(f, f.consolidate(rows, "", horizon).Skipped)
	assert.False(f, f.consolidate(rows, "", f.pin()).Skipped)
	assert.Equal(f, [][]any{{"3,5,6"}}, f.rowsOf(rows, left))
}

func testConsolidateModel(f *fixture) {
	add := warehouse.Insert{Table: rankedModel}
	const ofTenant = "SELECT 'k' AS mdmId, 'x' AS mdmTenantId, "
	f.commit(add, ofTenant+"9 AS seq")
	f.commit(warehouse.Insert{Table: rankedModel, Clear: true}, ofTenant+"5 AS seq")
	tied := f.commit(add, ofTenant+"2 + 3 AS seq")
	f.commit(add, ofTenant+"4 AS seq")
	other := f.commit(add, "SELECT 'k' AS mdmId, 'y' AS mdmTenantId, 1 AS seq")

	report := f.consolidate(rankedModel, "seq", f.pin())
	assert.Equal(f, []int64{5, 2}, []int64{report.RowsBefore, report.RowsAfter})
	assert.Equal(f, [][]any{{tied}, {other}}, f.rowsOf(rankedModel, "SELECT mdmCounterForEntity FROM t ORDER BY 1"))
}

func testScratch(f *fixture) {
	assert.Empty(f, f.scratchTables())
	lookalike := f.request(warehouse.StoredName("scratch_pad", "0123456789abcdef"), record("k", nil, nil))
	f.append(lookalike)
	for _, name := range []string{"scratch_a_1", "scratch_b_1"} {
		_, err := f.w.Build(f.Context(), f.query(lookalike.Table, "SELECT mdmId FROM t"), name)
		require.NoError(f, err)
	}
	assert.ElementsMatch(f, []string{"scratch_a_1", "scratch_b_1"}, f.scratchTables())

	require.NoError(f, f.w.Drop(f.Context(), f.tenant, "scratch_a_1", "scratch_never_1", lookalike.Table.Name))
	assert.Equal(f, []string{"scratch_b_1"}, f.scratchTables())
	assert.True(f, fault.IsNotFound(f.w.Ensure(f.Context(), f.tenant, lookalike.Table)))
	assert.Zero(f, f.lastChange(lookalike.Table.Name, math.MaxInt64))
	_, err := f.w.Build(f.Context(), f.query(lookalike.Table, "SELECT 1"), "scratch_a_1")
	assert.NoError(f, err, "a scratch table's name can be used again")
}

func testSize(f *fixture) {
	request := f.request("rows", record("k", "x", nil))
	request.Ingests = true
	f.append(request)
	size, err := f.w.Size(f.Context(), f.tenant)
	require.NoError(f, err)
	assert.Positive(f, size.Bytes)
	assert.False(f, size.Changed.IsZero())

	size, err = f.w.Size(f.Context(), "unused")
	require.NoError(f, err)
	assert.Zero(f, size)
}
