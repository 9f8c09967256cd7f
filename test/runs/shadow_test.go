package runs

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/diff"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/field"
	"github.com/eclusa-data/eclusa/internal/run"
	"github.com/eclusa-data/eclusa/internal/shadow"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

func (f *fixture) shadows() shadow.Service { return shadow.Service{Runner: f.Runner} }

// redraft makes a script the draft of "p", which writes to a model.
func (f *fixture) redraft(model, script string) {
	f.Helper()
	f.draftAll(map[string]string{"p.csql": script}, entry("p", model))
}

func (f *fixture) defineModel(name string, fields ...field.Field) {
	f.Helper()
	_, err := f.models().Apply(f.Context(), f.actor, name, catalog.ModelDefinition{Fields: fields})
	require.NoError(f, err)
	_, err = f.models().Publish(f.Context(), f.actor, name)
	require.NoError(f, err)
}

func (f *fixture) startShadow() run.Ref {
	f.Helper()
	started, err := f.shadows().Start(f.Context(), f.tasks(), f.actor, "p")
	require.NoError(f, err)
	return run.RefOf(started)
}

// completeShadow goes through a shadow's stages as its workflow does.
func (f *fixture) completeShadow(ref run.Ref) (catalog.Task, []diff.Table) {
	f.Helper()
	err := f.shadows().Begin(f.Context(), ref)
	for _, side := range shadow.Sides() {
		if err == nil {
			err = f.shadows().Build(f.Context(), ref, side)
		}
	}
	if err == nil {
		err = f.shadows().Compare(f.Context(), ref)
	}
	if fault.Is(err) {
		err = f.RecordFailure(f.Context(), ref, err)
	}
	require.NoError(f, err)
	require.NoError(f, f.SweepScratchAfter(f.Context(), ref))
	ended, _ := f.finish(ref)
	s, err := f.Catalog.Shadow(f.Context(), ref.Tenant, ref.Task)
	require.NoError(f, err)
	return ended, s.Progress.Tables
}

// diffOf completes a shadow of one table, and returns the result with its name in SQL.
func (f *fixture) diffOf(ref run.Ref) (diff.Table, string) {
	f.Helper()
	ended, tables := f.completeShadow(ref)
	require.Equal(f, catalog.Completed, ended.Status, ended.Error)
	require.Len(f, tables, 1)
	return tables[0], warehouse.DiffName(tables[0].Name, ref.Task)
}

func (f *fixture) compareScripts(published, draft string) (diff.Table, string) {
	f.Helper()
	f.publish(published)
	f.redraft("items", draft)
	return f.diffOf(f.startShadow())
}

func (f *fixture) scratchTables() []string {
	tables, err := f.Warehouse.Scratch(f.Context(), f.actor.Tenant.ID)
	require.NoError(f, err)
	return tables
}

func diffCounts(t diff.Table) string {
	return fmt.Sprintf("+%d -%d ~%d =%d", t.Added, t.Removed, t.Changed, t.Unchanged)
}

const shadowedItems = "SELECT id, CAST(v AS INT64) AS n, mdmDeleted --metadata--\nFROM stg_erp_items AS stg"

// sqlmesh#2810
func TestShadowCountsARepeatedRowAsAdded(t *testing.T) {
	const row = "SELECT '1' AS __mdmId, 'a' AS id"
	table, _ := newFixture(t).compareScripts(row, row+" UNION ALL "+row)
	assert.Equal(t, "+1 -0 ~0 =1", diffCounts(table))
}

// sqlmesh#5007
func TestShadowMatchesAKeyWithANullPart(t *testing.T) {
	f := newFixture(t)
	for _, key := range []string{"'1' AS __mdmId, CAST(NULL AS STRING) AS __mdmTenantId", "TO_JSON_STRING((1, NULL)) AS __mdmId"} {
		script := "SELECT " + key + ", '1' AS id, CAST(NULL AS INT64) AS n"
		table, name := f.compareScripts(script, script+" -- edited")
		assert.Equal(t, "+0 -0 ~0 =1", diffCounts(table))
		assert.False(t, table.Differs())
		assert.Equal(t, "[]", f.rows("SELECT * FROM "+name))
	}
}

func TestShadowComparesRetypedColumnsAsStored(t *testing.T) {
	table, _ := newFixture(t).compareScripts(
		"SELECT '1' AS __mdmId, 5 AS price, DATE '2026-01-02' AS day, 7 AS n, NULL AS lines",
		"SELECT '1' AS __mdmId, NUMERIC '5.000000001' AS price, TIMESTAMP '2026-01-02' AS day, 'x' AS id, JSON '1' AS extra")
	assert.Equal(t, []diff.SchemaChange{
		{Column: "price", Before: "INT64", After: "NUMERIC", Stored: true},
		{Column: "day", Before: "DATE", After: "TIMESTAMP", Stored: true},
		{Column: "id", After: "STRING", Stored: true},
		{Column: "extra", After: "JSON"},
		{Column: "n", Before: "INT64", Stored: true},
		{Column: "lines", Before: "NULL", Stored: true},
	}, table.Schema)
	changed := map[string]int64{}
	for _, column := range table.Columns {
		changed[column.Name] = column.Changed
	}
	assert.Equal(t, map[string]int64{"price": 1, "day": 0, "id": 1, "n": 1, "lines": 0}, changed)
}

func TestShadowOfANewPipelineOrANewModel(t *testing.T) {
	f := newFixture(t)
	f.send(`[{"id": "a", "v": "1"}, {"id": "b", "v": "2"}]`)
	f.redraft("items", shadowedItems)
	table, _ := f.diffOf(f.startShadow())
	assert.Equal(t, "+2 -0 ~0 =0", diffCounts(table))

	f.publish(shadowedItems)
	f.addModel("others")
	f.redraft("others", shadowedItems)
	_, tables := f.completeShadow(f.startShadow())
	require.Len(t, tables, 2)
	assert.Equal(t, "items +0 -2 ~0 =0", tables[0].Name+" "+diffCounts(tables[0]))
	assert.Equal(t, "others +2 -0 ~0 =0", tables[1].Name+" "+diffCounts(tables[1]))
}

func TestShadowIsFrozenAndHoldsUpNoRun(t *testing.T) {
	f := newFixture(t)
	f.send(`[{"id": "a", "v": "1"}, {"id": "b", "v": "2"}]`)
	f.publish(shadowedItems)
	f.redraft("items", strings.Replace(shadowedItems, "CAST(v AS INT64)", "IF(id = 'a', 10, CAST(v AS INT64))", 1))
	ref := f.startShadow()
	f.publish(shadowedItems + " WHERE id != 'b'")
	require.NoError(t, f.shadows().Begin(t.Context(), ref))
	require.NoError(t, f.shadows().Build(t.Context(), ref, shadow.Draft))

	f.send(`[{"id": "a", "v": "3"}, {"id": "c", "v": "4"}]`)
	f.increment("p")
	require.NoError(t, f.SweepScratch(t.Context(), ref.Tenant))
	f.restart()

	table, name := f.diffOf(ref)
	assert.Equal(t, "+0 -0 ~1 =1", diffCounts(table))
	assert.Equal(t, `[["changed",["n"],1,10]]`, f.rows("SELECT change, changed_columns, before.n, after.n FROM "+name))
	assert.Equal(t, `[["a",3],["c",4]]`, f.rows("SELECT id, n FROM deduplicated_items ORDER BY id"))
}

func TestShadowSeesOneTimeAndNoneOfItsOwnOutput(t *testing.T) {
	f := newFixture(t)
	const script = "SELECT CURRENT_TIMESTAMP() AS day, (SELECT COUNT(*) FROM items) AS n --metadata--\nFROM stg_erp_items AS stg"
	f.send(`[{"id": "a", "v": "1"}]`)
	f.publish(script)
	f.increment("p")
	f.redraft("items", strings.Replace(script, "(SELECT COUNT(*) FROM items)", "0", 1))
	table, _ := f.diffOf(f.startShadow())
	assert.Equal(t, "+0 -0 ~0 =1", diffCounts(table))
}

func TestShadowWritesNothingLive(t *testing.T) {
	f := newFixture(t)
	f.sql("CREATE TABLE rates AS SELECT 1 AS rate")
	f.send(`[{"id": "a", "v": "1"}]`)
	prepared := entry("p", "items", `"prepareScripts": ["prepare.sql"]`)
	scripts := map[string]string{
		"prepare.sql": "UPDATE rates SET rate = rate + 1 WHERE TRUE; CREATE OR REPLACE TABLE made AS SELECT * FROM rates",
		"p.csql":      "SELECT rate AS n --metadata--\nFROM stg_erp_items AS stg, made",
	}
	f.publishAll(scripts, prepared)
	scripts["prepare.sql"] = strings.Replace(scripts["prepare.sql"], "+ 1", "+ 5", 1)
	f.draftAll(scripts, prepared)

	ref := f.startShadow()
	require.NoError(t, f.shadows().Begin(t.Context(), ref))
	f.sql("UPDATE rates SET rate = 100 WHERE TRUE")
	table, name := f.diffOf(ref)
	assert.Equal(t, `[[2,6]]`, f.rows("SELECT before.n, after.n FROM "+name))
	assert.Equal(t, `[[100,0]]`, f.rows("SELECT rate, (SELECT COUNT(*) FROM items) FROM rates"))
	_, err := f.query("SELECT * FROM made")
	assert.ErrorContains(t, err, "not found")
	assert.Equal(t, []string{table.Scratch.Name}, f.scratchTables())
	ended, _ := f.increment("p")
	assert.Zero(t, ended.Since, "the watermark has not moved")
}

func TestShadowNamesTheSideThatFails(t *testing.T) {
	f := newFixture(t)
	f.send(`[{"id": "a", "v": "x"}]`)
	const sound = "SELECT 'a' AS __mdmId, 1 AS n"
	for _, c := range []struct{ published, draft, want string }{
		{shadowedItems, sound, `^published version 1: p.csql.*x`},
		{sound, shadowedItems, `^the draft: p.csql.*x`},
		{sound, "SELECT CAST(NULL AS STRING) AS __mdmId", `^the draft: p.csql: __mdmId is NULL`},
		{sound, sound + " UNION ALL SELECT 'a', 2", `^the draft: p.csql: record "a" has two different rows`},
	} {
		f.publish(c.published)
		f.redraft("items", c.draft)
		ended, _ := f.completeShadow(f.startShadow())
		assert.Equal(t, catalog.Failed, ended.Status)
		assert.Regexp(t, c.want, ended.Error)
		assert.Empty(t, f.scratchTables())
	}
}

func TestACancelledShadowLeavesNothingAndItsRetryStartsAfresh(t *testing.T) {
	f := newFixture(t)
	f.redraft("items", shadowedItems)
	ref := f.startShadow()
	require.NoError(t, f.shadows().Begin(t.Context(), ref))
	require.NoError(t, f.shadows().Build(t.Context(), ref, shadow.Draft))
	_, err := f.tasks().Cancel(t.Context(), f.actor, ref.Task)
	require.NoError(t, err)
	require.ErrorIs(t, f.shadows().Compare(t.Context(), ref), run.ErrStopped)
	require.NoError(t, f.SweepScratchAfter(t.Context(), ref))
	ended, _ := f.finish(ref)
	assert.Equal(t, catalog.Canceled, ended.Status)
	assert.Empty(t, f.scratchTables())

	f.send(`[{"id": "a", "v": "1"}]`)
	retried, err := f.tasks().Retry(t.Context(), f.actor, ref.Task)
	require.NoError(t, err)
	table, _ := f.diffOf(run.RefOf(retried))
	assert.Equal(t, "+1 -0 ~0 =0", diffCounts(table))
}

func TestADiffIsQueryableUntilItExpires(t *testing.T) {
	f := newFixture(t)
	f.redraft("items", "SELECT 'a' AS __mdmId")
	ref := f.startShadow()
	_, name := f.diffOf(ref)
	require.NoError(t, f.SweepScratch(t.Context(), ref.Tenant))
	assert.Equal(t, `[["added","a"]]`, f.rows("SELECT change, mdmId FROM "+strings.ToUpper(name)))
	assert.True(t, warehouse.IsReserved(name))
	f.sql("CREATE TABLE shadow_notes AS SELECT 1 AS n")

	s, err := f.Catalog.Shadow(t.Context(), ref.Tenant, ref.Task)
	require.NoError(t, err)
	s.Expires = catalog.Now()
	require.NoError(t, f.Catalog.SaveShadow(t.Context(), s))
	_, err = f.query("SELECT * FROM " + name)
	assert.ErrorContains(t, err, "has expired")
	require.NoError(t, f.SweepScratch(t.Context(), ref.Tenant))
	assert.Empty(t, f.scratchTables())
}

func TestShadowMasksWhatComesFromPersonalFields(t *testing.T) {
	f := newFixture(t)
	text := func(names ...string) (fields []field.Field) {
		for _, name := range names {
			name, personal := strings.CutSuffix(name, "!")
			fields = append(fields, field.Field{Name: name, Type: field.String, Personal: personal})
		}
		return fields
	}
	_, err := f.stagings().Apply(t.Context(), f.actor, "erp", "items", catalog.StagingDefinition{Key: []string{"id"}, Fields: text("id!", "v", "email!", "phone")})
	require.NoError(t, err)
	f.send(`[{"id": "secret-id", "v": "open", "email": "secret@example.com", "phone": "secret-555"}]`)
	f.defineModel("first", text("a", "b")...)
	f.defineModel("second", text("a", "b")...)
	f.defineModel("third", append(text("a", "b", "direct", "contact!", "prefix"), field.Field{Name: "n", Type: field.Long})...)
	f.publishAll(map[string]string{
		"one.csql": "SELECT UPPER(email) AS a, v AS b --metadata--\nFROM stg_erp_items AS stg",
		"two.csql": "SELECT 'k' AS __mdmId, LOWER(a) AS a, b FROM deduplicated_first",
	}, entry("one", "first"), entry("two", "second"))
	f.increment("one")
	f.increment("two")
	f.redraft("third", `SELECT s.a, s.b, SUBSTR(email, 1, 8) AS direct, phone AS contact, LEFT(phone, 8) AS prefix, LENGTH(email) AS n --metadata--
		FROM stg_erp_items AS stg, deduplicated_second AS s`)

	table, _ := f.diffOf(f.startShadow())
	samples, err := table.Samples(t.Context(), f.Warehouse, f.actor.Tenant.ID)
	require.NoError(t, err)
	assert.Equal(t, []diff.Sample{{
		Change: "added", Tenant: f.actor.Tenant.ID, ID: diff.Mask, DraftRows: 1,
		After: []any{diff.Mask, "open", diff.Mask, diff.Mask, diff.Mask, diff.Mask},
	}}, samples)
	assert.Empty(t, table.Columns[5].DraftSum, "a sum of one record is its value")
}

func TestShadowOfAWideModel(t *testing.T) {
	f := newFixture(t)
	var fields []field.Field
	script := "SELECT 'a' AS __mdmId"
	for i := range 300 {
		fields = append(fields, field.Field{Name: fmt.Sprint("w", i), Type: []field.Type{field.Long, field.Decimal, field.Double}[i%3]})
		script += fmt.Sprint(", n AS w", i)
	}
	f.defineModel("wide", fields...)
	f.publishAll(map[string]string{"p.csql": script + " FROM UNNEST([1]) AS n"}, entry("p", "wide"))
	f.redraft("wide", script+" FROM UNNEST([2]) AS n")
	table, _ := f.diffOf(f.startShadow())
	require.Len(t, table.Columns, len(fields))
	for _, column := range table.Columns {
		require.Equal(t, "1: 1 to 2", fmt.Sprintf("%d: %s to %s", column.Changed, column.PublishedSum, column.DraftSum), column.Name)
	}
}
