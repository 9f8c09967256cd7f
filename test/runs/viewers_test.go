package runs

import (
	"encoding/json"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/field"
	"github.com/eclusa-data/eclusa/internal/query"
	"github.com/eclusa-data/eclusa/internal/scope"
	"github.com/eclusa-data/eclusa/internal/task"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

func (f *fixture) viewer() catalog.Actor {
	return catalog.Actor{Tenant: f.actor.Tenant, Key: catalog.Key{ID: "viewer", Role: catalog.Viewer, SecretHash: "the viewer's"}}
}

func (f *fixture) userSQL() query.Service {
	return query.Service{Catalog: f.Catalog, Warehouse: f.Warehouse}
}

// viewed returns, as JSON, the rows that a viewer gets, or else the error.
func (f *fixture) viewed(sql string) string {
	page, err := f.userSQL().Run(f.Context(), f.viewer(), sql, 0)
	if err != nil {
		return err.Error()
	}
	encoded, err := json.Marshal(append([][]any{}, page.Rows...))
	assert.NoError(f, err)
	return string(encoded)
}

func (f *fixture) markItems(fields ...field.Field) {
	f.Helper()
	_, err := f.stagings().Apply(f.Context(), f.actor, "erp", "items", catalog.StagingDefinition{Key: []string{"id"}, Fields: fields})
	require.NoError(f, err)
}

var openID, personalV = field.Field{Name: "id", Type: field.String}, field.Field{Name: "v", Type: field.String, Personal: true}

func TestAViewerGetsNoPersonalValueFromAStagingTable(t *testing.T) {
	f := newPersonalFixture(t)
	f.markItems(openID, personalV, field.Field{Name: "age", Type: field.Long, Personal: true}, contactField(true),
		field.Field{Name: "phones", Type: field.String, Repeated: true, Personal: true})
	f.send(`{"id": "open", "v": "secret", "age": 41, "contact": {"email": "secret@example.com"}, "phones": ["secret"]}`)
	f.sql(`CREATE VIEW seen AS SELECT id, UPPER(v) AS v FROM deduplicated_stg_erp_items;
		CREATE FUNCTION first_v() AS ((SELECT MAX(v) FROM stg_erp_items))`)

	for sql, want := range map[string]string{
		"SELECT id, v, age, contact, ARRAY_LENGTH(phones) FROM deduplicated_stg_erp_items":    `[["open","***",null,null,null]]`,
		"SELECT DISTINCT v FROM INGESTION_STG_ERP_ITEMS":                                      `[["***"]]`,
		"SELECT DISTINCT v FROM " + "`" + f.actor.Tenant.ID + ".stg_erp_items`":               `[["***"]]`,
		"SELECT COUNT(*) FROM stg_erp_items WHERE v = 'secret' OR age > 40":                   `[[0]]`,
		"SELECT COUNT(*) FROM stg_erp_items JOIN UNNEST(['secret']) AS guess ON v = guess":    `[[0]]`,
		"SELECT COUNTIF(TO_JSON_STRING(t) LIKE '%secret%'), COUNT(*) FROM stg_erp_items AS t": `[[0,2]]`,
		"SELECT DISTINCT LENGTH(mdmId) FROM stg_erp_items":                                    `[[32]]`,
		"SELECT * FROM seen": `[["open","***"]]`,
		"SELECT first_v()":   `[["***"]]`,
		"CREATE TEMP TABLE mine AS SELECT v FROM stg_erp_items; SELECT DISTINCT v FROM mine":                           `[["***"]]`,
		"BEGIN SELECT ERROR(v) FROM stg_erp_items; EXCEPTION WHEN ERROR THEN SELECT @@error.message LIKE '%***%'; END": `[[true]]`,
		"SELECT COUNT(v) FROM superseded_stg_erp_items":                                                                `[[0]]`,
	} {
		assert.Equal(t, want, f.viewed(sql), sql)
	}
	assert.Contains(t, f.viewed("SELECT CAST(v AS INT64) FROM stg_erp_items"), "***")
	assert.Equal(t, `[["secret"]]`, f.rows("SELECT DISTINCT v FROM stg_erp_items"))

	f.markItems(field.Field{Name: "id", Type: field.String, Personal: true})
	f.send(`{"id": "another"}`)
	assert.Equal(t, `[["***","***"],["***","***"]]`, f.viewed("SELECT id, mdmId FROM deduplicated_stg_erp_items"), "records are told apart under the mask")
}

func TestAViewerGetsNothingComputedFromAPersonalValue(t *testing.T) {
	f := newPersonalFixture(t)
	f.addModel("later")
	write := func(pipeline, model, script string) {
		f.publishAll(map[string]string{pipeline + ".csql": script}, entry(pipeline, model))
		f.increment(pipeline)
	}
	write("p", "items", "SELECT id AS __mdmId, id, LENGTH(v) AS n, v AS __mdmCrosswalk FROM stg_erp_items")
	write("q", "later", "SELECT CAST(n AS STRING) AS __mdmId, id, n + 1 AS price, 7 AS n FROM deduplicated_items")
	const later = "SELECT mdmId, id, price, n FROM deduplicated_later"
	assert.Equal(t, `[["open","open",null,"***"]]`, f.viewed("SELECT mdmId, id, n, mdmCrosswalk FROM items"))
	assert.Equal(t, `[["***","open",null,7]]`, f.viewed(later))
	assert.Equal(t, `[["***","open",null,7]]`, f.viewed("IF FALSE THEN SELECT * FROM missing; END IF; "+later))

	tables := scope.Tenant{Catalog: f.Catalog, Store: f.Warehouse, ID: f.actor.Tenant.ID}
	personal, err := tables.Personal(t.Context(), "Deduplicated_Later")
	require.NoError(t, err)
	assert.Equal(t, []string{"price", "mdmId"}, personal)

	t.Run("many viewers at once do not wait for each other's turn", func(t *testing.T) {
		var viewers sync.WaitGroup
		for range 40 {
			viewers.Go(func() { assert.Equal(t, `[["***","open",null,7]]`, f.viewed(later)) })
		}
		viewers.Wait()
	})
	t.Run("an untraced scope masks the whole model", func(t *testing.T) {
		tables.Masked = true
		page, err := f.Warehouse.Query(t.Context(), warehouse.Query{Tenant: tables.ID, SQL: later, Scope: tables}, 0)
		require.NoError(t, err)
		assert.Equal(t, [][]any{{"***", "***", nil, nil}}, page.Rows)
	})
	t.Run("a version published since the trace stops the query", func(t *testing.T) {
		prepared, err := f.userSQL().For(t.Context(), f.viewer(), "SELECT id FROM items")
		require.NoError(t, err)
		write("p", "items", "SELECT id AS __mdmId, v AS id FROM stg_erp_items")
		_, err = f.Warehouse.Query(t.Context(), prepared, 0)
		assert.Equal(t, codes.Aborted, fault.Code(err))
		assert.Equal(t, `[["***"]]`, f.viewed("SELECT DISTINCT id FROM items"))
	})
	t.Run("a deleted pipeline's rows have no known source", func(t *testing.T) {
		require.NoError(t, f.pipelines().Delete(t.Context(), f.actor, "q"))
		assert.Equal(t, `[["***","***",null,null]]`, f.viewed(later))
	})
}

func TestAViewsNewDefinitionIsTraced(t *testing.T) {
	f := newPersonalFixture(t)
	f.sql("CREATE VIEW source AS SELECT id AS a FROM stg_erp_items")
	f.publish("SELECT 'k' AS __mdmId, a AS id FROM source")
	f.run()
	assert.Equal(t, `[["open"]]`, f.viewed("SELECT id FROM deduplicated_items"))
	f.sql("CREATE OR REPLACE VIEW source AS SELECT v AS a FROM stg_erp_items")
	f.run()
	assert.Equal(t, `[["***"]]`, f.viewed("SELECT id FROM deduplicated_items"))
}

func TestWorkingTablesCloseToViewersWithTheFirstMark(t *testing.T) {
	f := newFixture(t)
	f.send(`{"id": "open", "v": "secret"}`)
	f.sql("CREATE TABLE w AS SELECT v FROM stg_erp_items; CREATE VIEW over_w AS SELECT * FROM w; CREATE FUNCTION in_w() AS ((SELECT MAX(v) FROM w))")
	reads := []string{"SELECT * FROM w", "SELECT * FROM over_w", "SELECT in_w()"}
	for _, sql := range reads {
		assert.Equal(t, `[["secret"]]`, f.viewed(sql))
	}
	f.markItems(openID, personalV)
	for _, sql := range reads {
		_, err := f.userSQL().Run(t.Context(), f.viewer(), sql, 0)
		assert.Equal(t, codes.PermissionDenied, fault.Code(err), sql)
	}
	assert.Equal(t, `[[1]]`, f.viewed("WITH w AS (SELECT 1) SELECT * FROM w"))
	assert.Equal(t, `[[2]]`, f.viewed("CREATE TEMP TABLE w AS SELECT 2 AS n; SELECT * FROM w"))
}

func TestOnlyTheKeyThatAskedPagesThroughAResult(t *testing.T) {
	f := newPersonalFixture(t)
	first, err := f.userSQL().Run(t.Context(), f.actor, "SELECT v FROM stg_erp_items, UNNEST([1, 2, 3])", 1)
	require.NoError(t, err)
	_, err = f.userSQL().NextPage(t.Context(), f.viewer(), first.NextToken, 1)
	assert.True(t, fault.IsNotFound(err), err)

	page := first
	for range 2 {
		page, err = f.userSQL().NextPage(t.Context(), f.actor, page.NextToken, 1)
		require.NoError(t, err)
		assert.Equal(t, [][]any{{"secret"}}, page.Rows)
	}
	assert.Empty(t, page.NextToken)
}

func TestADiffIsMaskedForViewersByMarksOldAndNew(t *testing.T) {
	f := newFixture(t)
	f.send(`{"id": "open", "v": "secret"}`)
	f.draftAll(map[string]string{"p.csql": "SELECT v AS __mdmId, id, LENGTH(v) AS n, LENGTH(v) AS __mdmCounterForEntity FROM stg_erp_items"}, entry("p", "items"))
	diffQuery := func() (string, catalog.Shadow) {
		ref := f.startShadow()
		f.diffOf(ref)
		shadow, err := f.Catalog.Shadow(t.Context(), ref.Tenant, ref.Task)
		require.NoError(t, err)
		return "SELECT mdmId, after.id, after.n, before IS NULL FROM " + warehouse.DiffName("items", ref.Task), shadow
	}
	early, shadow := diffQuery()
	assert.Equal(t, `[["secret","open",6,true]]`, f.viewed(early))

	f.markItems(openID, personalV)
	late, _ := diffQuery()
	assert.Equal(t, `[["***","open",null,true]]`, f.viewed(early))
	assert.Equal(t, `[["***","open",null,true]]`, f.viewed(late))
	assert.Equal(t, `[[null]]`, f.viewed("SELECT draft_counter FROM "+warehouse.DiffName("items", shadow.TaskID)))
	assert.Equal(t, `[["secret","open",6,true]]`, f.rows(late))

	tables, err := f.userSQL().Diffs(t.Context(), f.viewer(), shadow)
	require.NoError(t, err)
	samples, err := tables[0].Samples(t.Context(), f.Warehouse, f.actor.Tenant.ID)
	require.NoError(t, err)
	assert.Equal(t, "*** [open ***]", fmt.Sprint(samples[0].ID, " ", samples[0].After))
	assert.Empty(t, tables[0].Columns[1].DraftSum)
}

func TestAFailureQuotesNoPersonalValue(t *testing.T) {
	f := newPersonalFixture(t)
	for script, want := range map[string]string{
		"SELECT id AS __mdmId, CAST(v AS INT64) AS n FROM stg_erp_items":                                                      "Bad int64 value: ***",
		"SELECT id AS __mdmId, IF(v = '', 1, ERROR(v)) AS n FROM stg_erp_items":                                               "p.csql",
		"DECLARE x STRING DEFAULT (SELECT MAX(v) FROM stg_erp_items); RAISE USING MESSAGE = x; SELECT 'k' AS __mdmId, 1 AS n": "The SQL failed on a value: ***",
		"SELECT v AS __mdmId, n FROM stg_erp_items, UNNEST([1, 2]) AS n":                                                      "record *** has two different rows",
	} {
		f.publish(script)
		ended, log := f.run()
		assert.Contains(t, ended.Error, want, script)
		assert.NotContains(t, ended.Error+log, "secret", script)
	}

	f.addModel("apart")
	f.publishAll(map[string]string{"q.csql": "SELECT 'k' AS __mdmId, CAST(a AS INT64) AS n FROM UNNEST(['plain']) AS a"}, entry("q", "apart"))
	ended, _ := f.complete(f.request(task.Request{Pipeline: "q"}))
	assert.Contains(t, ended.Error, "plain", "a pipeline that reads nothing personal keeps its message")
}

func TestAnOldFailureIsKeptFromViewersOnceItsValueIsMarked(t *testing.T) {
	f := newFixture(t)
	f.send(`{"id": "open", "v": "secret"}`)
	f.publish("SELECT id AS __mdmId, CAST(v AS INT64) AS n FROM stg_erp_items")
	ended, _ := f.run()
	followed := func(actor catalog.Actor) (seen string) {
		require.NoError(t, f.tasks().Follow(t.Context(), actor, ended.ID, func(now catalog.Task, lines []catalog.LogLine) error {
			seen += fmt.Sprint(now.Error, lines)
			return nil
		}))
		return seen
	}
	assert.Contains(t, followed(f.viewer()), "secret")
	f.markItems(openID, personalV)
	assert.NotContains(t, followed(f.viewer()), "secret")
	assert.Contains(t, followed(f.viewer()), "Running version 1")
	assert.Contains(t, followed(f.actor), "secret")

	screen, err := f.tasks().ScreenFor(t.Context(), f.viewer())
	require.NoError(t, err)
	lines := screen.Log([]catalog.LogLine{{Level: catalog.Warn, Message: `File "a \" failed: b.csv" failed: row 1: "secret" is no LONG`}})
	assert.Regexp(t, `^File "a \\" failed: b.csv" failed: the reason .* member role$`, lines[0].Message)
}
