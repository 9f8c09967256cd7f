package duckdb_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/googlesql"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb"
	"github.com/eclusa-data/eclusa/internal/warehouse/warehousetest"
)

const tenant = "a"

func openEngine(t testing.TB, adjust func(*duckdb.Config)) *duckdb.Warehouse {
	t.Helper()
	config := duckdb.Config{Dir: t.TempDir()}
	if adjust != nil {
		adjust(&config)
	}
	engine, err := duckdb.Open(config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, engine.Close()) })
	return engine
}

func query(sql string) warehouse.Query { return warehouse.Query{Tenant: tenant, SQL: sql} }

func TestDescribeRefusesWhatRunningWould(t *testing.T) {
	_, err := openEngine(t, nil).Describe(t.Context(), query("SELECT SESSION_USER()"))
	assert.Equal(t, codes.Unimplemented, fault.Code(err))
}

func TestADeeplyNestedStoredColumnCanBeRead(t *testing.T) {
	const depth = 8
	engine := openEngine(t, nil)
	nested := schema.ArrayOf(schema.Of(schema.Int64))
	for range depth - 1 {
		nested = schema.ArrayOf(schema.StructOf(schema.Field{Name: "a", Type: nested}))
	}
	table := warehouse.Table{Name: "deep", Columns: append(warehouse.Metadata(), schema.Field{Name: "a", Type: nested})}
	require.NoError(t, engine.Ensure(t.Context(), tenant, table))
	page, err := engine.Query(t.Context(), warehouse.Query{Tenant: tenant, SQL: "SELECT a, TO_JSON_STRING(a) FROM t", Scope: warehouse.Relations{"t": {Table: table}}}, 0)
	require.NoError(t, err)
	assert.Equal(t, nested, page.Columns[0].Type)
}

func TestAMissingStoredTableIsNotTheUsersFault(t *testing.T) {
	engine := openEngine(t, nil)
	_, err := engine.Query(t.Context(), warehouse.Query{Tenant: "other", SQL: "SELECT * FROM orders", Scope: warehousetest.SampleScope(t, engine, tenant)}, 0)
	require.Error(t, err)
	assert.False(t, fault.Is(err))
}

const endless = "SELECT MAX(a * b - c) FROM UNNEST(GENERATE_ARRAY(1, 100000)) a, UNNEST(GENERATE_ARRAY(1, 100000)) b, UNNEST(GENERATE_ARRAY(1, 100000)) c"

func TestAQueryStopsAtItsTimeLimit(t *testing.T) {
	engine := openEngine(t, func(config *duckdb.Config) { config.QueryTimeout = 300 * time.Millisecond })
	_, err := engine.Query(t.Context(), query(endless), 0)
	assert.Equal(t, codes.ResourceExhausted, fault.Code(err), err)
}

func TestCancellingStopsABuild(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	_, err := openEngine(t, nil).Build(ctx, query(endless), "scratch")
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

// What the analyzer's limits let through must not overflow DuckDB's stack or take it for ever.
func TestLongAndDeepQueriesRun(t *testing.T) {
	const deep = googlesql.MaxDepth - 20
	const calls = googlesql.MaxBrackets - 5
	repeat := strings.Repeat
	numbered := func(count int, format string) (text string) {
		for i := range count {
			text += fmt.Sprintf(format, i, i+1)
		}
		return text
	}
	const from = " FROM UNNEST([1]) AS x"
	engine := openEngine(t, func(config *duckdb.Config) { config.QueryTimeout = time.Minute })
	for name, sql := range map[string]string{
		"integer operators": "SELECT x" + repeat(" * x", deep) + from,
		"float operators":   "SELECT x" + repeat(" / x", deep) + from,
		"numeric operators": "SELECT CAST(x AS NUMERIC)" + repeat(" * x", 100) + from,
		"NOT":               "SELECT IF(" + repeat("NOT ", deep) + "x = 1, 1, 0)" + from,
		"CASE":              "SELECT " + repeat("CASE x WHEN 0 THEN 0 ELSE ", deep) + "x" + repeat(" END", deep) + from,
		"calls":             "SELECT " + repeat("NULLIF(", calls) + "x" + repeat(", 0)", calls) + from,
		"casts":             "SELECT " + repeat("CAST(CAST(", calls/2) + "x" + repeat(" AS STRING) AS INT64)", calls/2) + from,
		"IN":                "SELECT " + repeat("IF(", calls) + "x" + repeat(" IN (1, 2, 3), 1, 0)", calls) + from,
		"long IN":           "SELECT x" + from + " WHERE x IN (" + numbered(2000, "%d, %d, ") + "0)",
		"subqueries":        repeat("SELECT x * x AS x FROM (", 100) + "SELECT x" + from + repeat(") WHERE x > 0", 100),
		"set operations":    "SELECT MAX(x) FROM (SELECT 1 AS x" + repeat(" UNION ALL SELECT 1", 1000) + ")",
		"distinct unions":   "SELECT 1" + repeat(" UNION DISTINCT SELECT 1", 1000),
		"intersections":     "SELECT 1" + repeat(" INTERSECT DISTINCT SELECT 1", 500),
		"joins":             "WITH t AS (SELECT x" + from + ") SELECT x FROM t" + numbered(60, " JOIN t AS t%d_%d USING (x)"),
		"named queries": "WITH t0 AS (SELECT x" + from + ")" +
			numbered(290, ", t%[2]d AS (SELECT x * x AS x FROM t%[1]d)") + " SELECT x FROM t290",
	} {
		t.Run(name, func(t *testing.T) {
			page, err := engine.Query(t.Context(), query(sql), 0)
			require.NoError(t, err)
			assert.Equal(t, []string{"1"}, warehousetest.RenderRows(page))
		})
	}
	t.Run("a plan that is too deep is refused", func(t *testing.T) {
		_, err := engine.Query(t.Context(), query("SELECT "+numbered(2000, "(SELECT x + %d + %d), ")+from), 0)
		assert.Equal(t, codes.ResourceExhausted, fault.Code(err), err)
	})
}

func BenchmarkLatestOfThreeMillionVersions(b *testing.B) {
	engine := openEngine(b, nil)
	q := query(`SELECT mdmId, CAST(quantity AS INT64) * CAST(price AS INT64) FROM versions
		QUALIFY ROW_NUMBER() OVER (PARTITION BY mdmTenantId, mdmId ORDER BY counter DESC) = 1`)
	q.Scope = warehouse.Relations{"versions": warehousetest.Stored(b, engine, tenant, "versions", `
		SELECT 'tenant' AS mdmTenantId, TO_HEX(MD5(CAST(MOD(n, 1000000) AS STRING))) AS mdmId, n AS counter,
			CAST(MOD(n, 9) AS STRING) AS quantity, CAST(MOD(n, 5000) AS STRING) AS price
		FROM UNNEST(GENERATE_ARRAY(1, 3000000)) AS n`)}
	for b.Loop() {
		built, err := engine.Build(b.Context(), q, "latest")
		require.NoError(b, err)
		require.EqualValues(b, 1_000_000, built.Rows)
	}
}
