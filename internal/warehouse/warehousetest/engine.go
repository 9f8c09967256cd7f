package warehousetest

import (
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

func (f *fixture) rendered(query warehouse.Query) string {
	f.Helper()
	page, err := f.w.Query(f.Context(), query, 0)
	require.NoError(f, err, query.SQL)
	return strings.Join(RenderRows(page), "; ")
}

func testDescribe(f *fixture) {
	query := f.scripts("WITH baskets AS (SELECT 1 / 0 AS x) SELECT x, x, id || '' FROM baskets, Orders")
	query.Scope = SampleScope(f, f.w, f.tenant)
	description := f.describe(query)
	assert.Equal(f, "STRUCT<x FLOAT64, x FLOAT64, STRING>", schema.StructOf(description.Columns...).String())
	assert.Equal(f, []string{"orders"}, description.Reads)
}

func testBuild(f *fixture) {
	const scratch = "scratch_a"
	read := func(built warehouse.Built) string {
		return f.rendered(f.query(built.Table, "SELECT * FROM t ORDER BY 1"))
	}
	for sql, want := range map[string]string{
		"SELECT 1 AS a, 'x' AS A, [2]":                                                                   `1, "x", [2]`,
		"SELECT AS STRUCT 1 AS a, 2 AS b":                                                                "1, 2",
		"SELECT AS VALUE 'v' -- a comment":                                                               `"v"`,
		"SELECT -n AS `a b` FROM UNNEST([1, 2, 3]) AS n ORDER BY n DESC LIMIT 2;":                        "-3; -2",
		"WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r WHERE n < 2) SELECT -n FROM r": "-2; -1",
		"CREATE TEMP FUNCTION f(x ANY TYPE) AS (x + 1); SELECT 0; SELECT f(1)":                           "2",
	} {
		built, err := f.w.Build(f.Context(), f.scripts(sql), scratch)
		require.NoError(f, err, sql)
		assert.Equal(f, want, read(built), sql)
	}
	built, err := f.w.Build(f.Context(), f.scripts("SELECT n, NULL AS untyped, CAST(NULL AS INT64) FROM UNNEST([1, 2]) AS n"), scratch)
	require.NoError(f, err)
	assert.Equal(f, []string{"n", "untyped", ""}, built.Names)
	assert.Equal(f, []bool{false, true, false}, built.Nulls)
	assert.EqualValues(f, 2, built.Rows)

	_, err = f.w.Build(f.Context(), f.scripts("SELECT CAST(n AS INT64) FROM UNNEST(['1', 'abc']) AS n"), scratch)
	assert.Equal(f, codes.OutOfRange, fault.Code(err))
	assert.EqualError(f, err, "Bad int64 value: abc")
	assert.Equal(f, "1, NULL, NULL; 2, NULL, NULL", read(built))
}

func testDeclaredStruct(f *fixture) {
	table := Stored(f, f.w, f.tenant, "wide", "SELECT [STRUCT(1 AS a, 'later' AS b)] AS items").Table
	table.Columns[0].Type = schema.ArrayOf(schema.StructOf(schema.Field{Name: "a", Type: schema.Of(schema.Int64)}))
	assert.Equal(f, [][]any{{true, `[{"a":1}]`}}, f.answer(f.query(table, "SELECT c1[0] IS NOT DISTINCT FROM STRUCT(1), TO_JSON_STRING(c1) FROM t")))
}

func testPages(f *fixture) {
	page, err := f.w.Query(f.Context(), f.scripts("SELECT n, n, -n FROM UNNEST(GENERATE_ARRAY(1, 25)) AS n ORDER BY 3"), 10)
	next := int64(25)
	for ; ; page, err = f.w.NextPage(f.Context(), f.tenant, page.NextToken, 7) {
		require.NoError(f, err)
		assert.EqualValues(f, 25, page.TotalRows)
		assert.Equal(f, "STRUCT<n INT64, n INT64, INT64>", schema.StructOf(page.Columns...).String())
		for _, row := range page.Rows {
			assert.Equal(f, []any{next, next, -next}, row)
			next--
		}
		if page.NextToken == "" {
			break
		}
	}
	assert.Zero(f, next)

	page, err = f.w.Query(f.Context(), f.scripts("SELECT [REPEAT('x', 1000000), REPEAT('y', 1000000), REPEAT('z', 1000000)] FROM UNNEST([1, 2])"), 0)
	require.NoError(f, err)
	assert.Equal(f, 1, len(page.Rows))
	assert.NotEmpty(f, page.NextToken)
}

func testTokens(f *fixture) {
	page, err := f.w.Query(f.Context(), f.scripts("SELECT RAND() FROM UNNEST([1, 2])"), 1)
	require.NoError(f, err)
	token := page.NextToken
	for _, other := range []string{"two", "three"} {
		_, err := f.w.Query(f.Context(), warehouse.Query{Tenant: other, SQL: "SELECT 1"}, 0)
		require.NoError(f, err)
		_, err = f.w.NextPage(f.Context(), other, token, 0)
		assert.True(f, fault.IsNotFound(err))
	}
	first, err := f.w.NextPage(f.Context(), f.tenant, token, 0)
	require.NoError(f, err)
	again, err := f.w.NextPage(f.Context(), f.tenant, token, 0)
	require.NoError(f, err)
	assert.Equal(f, first, again)

	for _, forged := range []string{"", ".", token + "9", "x" + token} {
		_, err = f.w.NextPage(f.Context(), f.tenant, forged, 0)
		assert.True(f, fault.IsNotFound(err), forged)
	}
}

func testViewer(f *fixture) {
	f.execute(workingObjects)
	before := f.execute(workingState)
	for _, sql := range []string{
		"INSERT w (id) VALUES (3)", "TRUNCATE TABLE w", "DROP TABLE w", "ALTER TABLE w RENAME TO x", "CREATE TABLE x (n INT64)",
		"CREATE OR REPLACE VIEW v AS SELECT 1 AS n", "DROP FUNCTION twice", "BEGIN TRANSACTION; DELETE w WHERE TRUE; COMMIT",
	} {
		_, err := f.w.Query(f.Context(), f.scripts(sql), 0)
		assert.Equal(f, codes.PermissionDenied, fault.Code(err), sql)
	}
	assert.Equal(f, "2", f.rendered(f.scripts("CREATE TEMP TABLE w AS SELECT id FROM w; DELETE w WHERE id = 1; SELECT * FROM w")))
	assert.Equal(f, before, f.execute(workingState))
}

func testSQLIsolation(f *fixture) {
	f.execute(workingObjects + "; CREATE TEMP TABLE kept AS SELECT 1 AS n")
	_, err := f.w.Query(f.Context(), f.scripts("SELECT * FROM kept"), 0)
	assert.ErrorContains(f, err, "Table not found")

	f.tenant = "two"
	assert.Empty(f, f.objects())
	for _, sql := range []string{"SELECT * FROM w", "SELECT * FROM one.w", "SELECT * FROM `carol-one.one.v`", "SELECT one.twice(1)", "DROP TABLE one.w"} {
		_, err := f.w.Query(f.Context(), warehouse.Query{Tenant: f.tenant, SQL: sql, Writable: true}, 0)
		assert.Equal(f, codes.InvalidArgument, fault.Code(err), sql)
	}
}

func testVariables(f *fixture) {
	const declared = "DECLARE n INT64 DEFAULT 5; DECLARE day DATE DEFAULT '2026-02-03'; "
	for sql, want := range map[string]string{
		"SELECT n, (SELECT n FROM UNNEST([1]) AS n)":                                                                                      "5, 1",
		"SELECT t.n, STRUCT(n).n, STRUCT<m INT64>(n).m FROM (SELECT n) AS t":                                                              "5, 5, 5",
		"SELECT x + n, SUM(x * n) FROM UNNEST([1, 1]) AS x GROUP BY 1 HAVING SUM(x * n) > n":                                              "6, 10",
		"SELECT SUM(x) OVER w FROM UNNEST([1]) AS x WINDOW w AS (ORDER BY x + n), idle AS (ORDER BY x)":                                   "1",
		"SELECT x * n AS y FROM UNNEST([1, 1]) AS x GROUP BY ALL":                                                                         "5",
		"CREATE TEMP FUNCTION f(a ANY TYPE) AS (a + 1); SELECT f(x + n) FROM UNNEST([1]) AS x GROUP BY f(x + n)":                          "7",
		"SELECT x + n, COUNT(*) FROM UNNEST([1, 1]) AS x GROUP BY x + n":                                                                  "6, 2",
		"SELECT DATE_ADD(day, INTERVAL x * n DAY) AS d FROM UNNEST([2, 1, 2]) AS x GROUP BY DATE_ADD(day, INTERVAL x * n DAY) ORDER BY d": "2026-02-08; 2026-02-13",
		"SELECT x + n FROM (SELECT 1 AS x, 2 AS n) GROUP BY x + n":                                                                        "3",
		"SELECT x, x + n FROM UNNEST([1]) AS x GROUP BY x + n":                                                                            "InvalidArgument: neither grouped nor aggregated [at 1:74]",
		"SELECT n, x FROM UNNEST([2, 1]) AS x ORDER BY n, x":                                                                              "5, 1; 5, 2",
		"SELECT DATE_TRUNC(day, DAY), DATE_TRUNC(day, MONTH)":                                                                             "2026-02-03, 2026-02-01",
		`DECLARE s DEFAULT CONCAT("';--", '\n\\'); SELECT s`:                                                                              `"';--\n\\"`,
		"DECLARE f DEFAULT IEEE_DIVIDE(-1, 0); DECLARE b DEFAULT b'\\xff' || b''; DECLARE j DEFAULT PARSE_JSON('[1]'); SELECT f, b, j":    `-Inf, b"\xff", "[1]"`,
		"DECLARE a DEFAULT [n, NULL]; DECLARE none DEFAULT IF(n > 9, [1], NULL); SELECT ARRAY_LENGTH(a), none IS NULL":                    "2, true",
		"FOR r IN (SELECT [x, NULL] AS a, x FROM UNNEST([1, 2]) AS x ORDER BY x DESC) DO SET n = n * 10 + r.a[0]; END FOR; SELECT n":      "521",
	} {
		page, err := f.w.Query(f.Context(), f.scripts(declared+sql), 0)
		Case{SQL: sql, Want: strings.Split(want, "; ")}.Check(f.T, page, err)
	}
}

func testTransactions(f *fixture) {
	const start = "DECLARE step INT64 DEFAULT 0; CREATE OR REPLACE TABLE w AS SELECT 1 AS n; CREATE TEMP FUNCTION f(x INT64) AS (x + 1); "
	for sql, want := range map[string]string{
		"BEGIN TRANSACTION; INSERT w VALUES (f(1)); UPDATE w SET n = f(n) WHERE TRUE; SET step = @@row_count; COMMIT":      "2, 5",
		"BEGIN TRANSACTION; INSERT w VALUES (2); CREATE TEMP TABLE t AS SELECT * FROM w; INSERT w SELECT * FROM t; COMMIT": "0, 6",
		"BEGIN TRANSACTION; INSERT w VALUES (2); SET step = (SELECT SUM(n) FROM w); ROLLBACK":                              "3, 1",
		`BEGIN BEGIN TRANSACTION; INSERT w VALUES (2); SET step = 1; UPDATE w SET n = DIV(1, n - 2) WHERE TRUE; SET step = 2; COMMIT;
		 EXCEPTION WHEN ERROR THEN ROLLBACK; END`: "1, 1",
	} {
		query := f.scripts(start+sql, "SELECT step, SUM(n) FROM w")
		assert.Equal(f, want, f.rendered(query), sql)
	}
	run := func(sql string) (warehouse.Page, error) {
		return f.w.Query(f.Context(), warehouse.Query{Tenant: f.tenant, SQL: sql, Writable: true}, 0)
	}
	f.execute(start)
	page, err := run("BEGIN TRANSACTION; INSERT w VALUES (2), (3); COMMIT")
	require.NoError(f, err)
	assert.EqualValues(f, 2, page.AffectedRows)
	_, err = run("BEGIN TRANSACTION; INSERT w VALUES (4);\n  DELETE w WHERE DIV(1, n - 2) = 1; COMMIT")
	assert.Equal(f, codes.OutOfRange, fault.Code(err))
	assert.ErrorContains(f, err, "[at 2:3]")
	assert.Equal(f, [][]any{{int64(6)}}, f.execute("SELECT SUM(n) FROM w"))
}
