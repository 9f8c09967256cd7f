package duckdb

import (
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

func TestATableTooLargeForMemoryIsConsolidatedInPasses(t *testing.T) {
	const ids, versions = 120_000, 3
	w, err := Open(Config{Dir: t.TempDir(), MemoryLimit: 64 << 20})
	require.NoError(t, err)
	defer w.Close()
	require.Greater(t, w.passesFor(ids*versions), int64(1))
	for version := range versions {
		records := make([]warehouse.Record, ids)
		for i := range records {
			records[i] = warehouse.Record{ID: strconv.Itoa(i), Values: []any{strconv.Itoa(version)}}
		}
		_, err := w.Append(t.Context(), warehouse.Append{
			Tenant: "tenant", Table: groupTable, Fields: groupFields, Constants: []warehouse.Constant{{Column: warehouse.ColumnTenantID, Value: "tenant"}},
			Batches: func(yield func([]warehouse.Record, error) bool) { yield(records, nil) },
		})
		require.NoError(t, err)
	}
	report, err := w.Consolidate(t.Context(), warehouse.Consolidation{Tenant: "tenant", Table: groupTable, Horizon: math.MaxInt64})
	require.NoError(t, err)
	assert.EqualValues(t, ids, report.RowsAfter)

	db, release, err := w.acquire(t.Context(), "tenant")
	require.NoError(t, err)
	defer release()
	rows, err := readRows(t.Context(), db.sql, "SELECT v, count(DISTINCT mdmId) FROM stg_t GROUP BY v", []schema.Field{groupFields[0], {Type: schema.Of(schema.Int64)}})
	require.NoError(t, err)
	assert.Equal(t, [][]any{{"2", int64(ids)}}, rows)
}
