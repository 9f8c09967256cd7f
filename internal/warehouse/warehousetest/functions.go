package warehousetest

import (
	"maps"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/eclusa-data/eclusa/internal/warehouse"
)

func testDescribesNulls(f *fixture) {
	assert.Equal(f, []bool{true, false, false}, f.describe(f.scripts("SELECT NULL, CAST(NULL AS INT64), 1")).Nulls)
}

const library = `
	CREATE FUNCTION base(x INT64) RETURNS INT64 AS (x + 1);
	CREATE FUNCTION typed(x INT64) AS (base(x) * 10);
	CREATE FUNCTION generic(x ANY TYPE) AS (base(x) * 100);
	CREATE FUNCTION ` + "`some-project.lib`" + `.far() AS ('old');
	CREATE VIEW v AS SELECT base(0) AS n`

func testDescribesFunctions(f *fixture) {
	f.execute(library)
	for _, c := range []struct{ scripts, want []string }{
		{[]string{"SELECT 1"}, nil},
		{[]string{"SELECT TYPED(1)"}, []string{"base", "typed"}},
		{[]string{"SELECT one.generic(1)"}, []string{"base", "generic"}},
		{[]string{"SELECT `some-project.lib`.far()"}, []string{"some-project.lib.far"}},
		{[]string{"SELECT * FROM v"}, []string{"base"}},
		{[]string{"DECLARE n DEFAULT base(1)", "SELECT n"}, []string{"base"}},
		{[]string{"IF FALSE THEN RETURN; ELSEIF base(1) = 0 THEN RETURN; END IF; SELECT 1"}, []string{"base"}},
		{[]string{"CREATE TEMP FUNCTION mine(x ANY TYPE) AS (typed(x))", "SELECT mine(1)"}, []string{"base", "typed"}},
		{[]string{"CREATE TEMP FUNCTION typed(x INT64) AS (x); SELECT typed(1)"}, nil},
		{[]string{"CREATE TEMP FUNCTION base(x INT64) AS (x); SELECT typed(base(1))"}, []string{"base", "typed"}},
		{[]string{"CREATE FUNCTION IF NOT EXISTS base(x INT64) AS (x)", "SELECT typed(1)"}, []string{"typed"}},
		{[]string{"SELECT typed(1); CREATE OR REPLACE FUNCTION typed(x INT64) AS (x)", "SELECT typed(1)"}, []string{"base"}},
	} {
		assert.Equal(f, c.want, slices.Sorted(maps.Keys(f.describe(f.scripts(c.scripts...)).Functions)), c.scripts)
	}
	base := warehouse.Function{Parameters: []warehouse.Parameter{{Name: "x", Type: "INT64"}}, Returns: "INT64", Body: "x + 1"}
	assert.Equal(f, base, f.describe(f.scripts("SELECT base(1)")).Functions["base"])
	assert.Contains(f, f.objects(), warehouse.Object{Kind: "FUNCTION", Name: "base", Function: &base})
}

func testOverlay(f *fixture) {
	f.execute(library)
	query := f.scripts("CREATE OR REPLACE TABLE w AS SELECT base(5) AS n", "SELECT typed(1), one.generic(1), v.n, w.n, `some-project.lib`.far() FROM v, w")
	query.Functions = f.describe(query).Functions
	f.execute("CREATE OR REPLACE FUNCTION base(x INT64) AS (-1); DROP FUNCTION generic; DROP FUNCTION `some-project.lib`.far; CREATE TABLE w (n INT64)")
	before := f.objects()

	assert.Equal(f, [][]any{{int64(20), int64(200), int64(1), int64(6), "old"}}, f.answer(query))
	assert.Equal(f, query.Functions, f.describe(query).Functions)
	assert.Equal(f, before, f.objects())
	f.restart()
	assert.Equal(f, before, f.objects())
}

func testOverlayYields(f *fixture) {
	query := f.scripts("CREATE OR REPLACE FUNCTION word() AS ('own'); CREATE TABLE other (n INT64)", "SELECT word(), other()")
	query.Functions = map[string]warehouse.Function{"word": {Body: "'overlaid'"}, "other": {Body: "'overlaid'"}}
	query.Once = "run"
	for range 2 {
		assert.Equal(f, [][]any{{"own", "overlaid"}}, f.answer(query))
	}

	query.Once, query.Preludes = "", []string{"DROP FUNCTION other"}
	_, err := f.w.Query(f.Context(), query, 0)
	assert.ErrorContains(f, err, "Function not found: other")
}

func testNow(f *fixture) {
	query := f.scripts(`
		DECLARE began DEFAULT CURRENT_TIMESTAMP();
		CREATE TABLE w AS SELECT CURRENT_TIMESTAMP() AS t;
		BEGIN TRANSACTION; INSERT w VALUES (CURRENT_TIMESTAMP()), (began); COMMIT`,
		"SELECT DISTINCT STRING(t), CAST(CURRENT_DATE() AS STRING) FROM w")
	query.Now = time.Date(2020, 2, 3, 23, 5, 6, 7000, time.FixedZone("", -3*60*60))
	assert.Equal(f, [][]any{{"2020-02-04 02:05:06.000007+00", "2020-02-04"}}, f.answer(query))
}
