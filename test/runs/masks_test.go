package runs

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/diff"
)

// newPersonalFixture has one item, whose v is personal.
func newPersonalFixture(t *testing.T) *fixture {
	f := newFixture(t)
	f.markItems(openID, personalV)
	f.send(`{"id": "open", "v": "secret"}`)
	return f
}

// sampled returns how a shadow shows the one value of a query.
func (f *fixture) sampled(prepare, query string) any {
	f.Helper()
	f.draftAll(map[string]string{"first.sql": prepare, "p.csql": "SELECT 'k' AS __mdmId, (" + query + ") AS id"}, entry("p", "items", `"prepareScripts": ["first.sql"]`))
	table, _ := f.diffOf(f.startShadow())
	samples, err := table.Samples(f.Context(), f.Warehouse, f.actor.Tenant.ID)
	require.NoError(f, err)
	require.Len(f, samples, 1)
	return samples[0].After[0]
}

func TestShadowMasksWhatOthersLeftInAWorkingTable(t *testing.T) {
	f := newPersonalFixture(t)
	f.sql("CREATE TABLE w AS SELECT v AS a FROM stg_erp_items; CREATE VIEW over_w AS SELECT a FROM w")
	const fill = " SELECT id AS a FROM stg_erp_items"
	for _, c := range []struct{ prepare, table, want string }{
		{"SELECT 1", "w", diff.Mask},
		{"SELECT 1", "over_w", diff.Mask},
		{"INSERT w" + fill, "w", diff.Mask},
		{"CREATE TABLE IF NOT EXISTS w AS" + fill, "w", diff.Mask},
		{"IF FALSE THEN CREATE OR REPLACE TABLE w AS" + fill + "; END IF", "w", diff.Mask},
		{"CREATE OR REPLACE TABLE w AS SELECT * FROM w", "w", diff.Mask},
		{"ALTER TABLE w RENAME TO x", "x", diff.Mask},
		{"CREATE OR REPLACE TABLE w AS" + fill, "w", "open"},
		{"DROP TABLE IF EXISTS w; CREATE TABLE IF NOT EXISTS w AS" + fill, "w", "open"},
		{"SELECT 1", "(" + fill + " WHERE v IN (SELECT a FROM w))", "open"},
	} {
		assert.Equal(t, c.want, f.sampled(c.prepare, "SELECT MAX(a) FROM "+c.table), c)
	}
}

func TestShadowMasksRowsThatOutliveTheirDefinition(t *testing.T) {
	f := newPersonalFixture(t)
	write := func(pipeline, model, column string) {
		f.publishAll(map[string]string{pipeline + ".csql": "SELECT " + column + " AS __mdmId, " + column + " AS id FROM stg_erp_items"}, entry(pipeline, model))
		f.increment(pipeline)
	}
	shown := func(model string) any { return f.sampled("SELECT 1", "SELECT MAX(id) FROM deduplicated_"+model) }

	f.addModel("edited")
	assert.Nil(t, shown("edited"))
	write("q", "edited", "id")
	assert.Equal(t, "open", shown("edited"))
	write("q", "edited", "v")
	write("q", "edited", "id")
	assert.Equal(t, diff.Mask, shown("edited"))

	f.addModel("orphaned")
	write("r", "orphaned", "v")
	require.NoError(t, f.pipelines().Delete(t.Context(), f.actor, "r"))
	assert.Equal(t, diff.Mask, shown("orphaned"))
	write("r", "orphaned", "id")
	assert.Equal(t, diff.Mask, shown("orphaned"))
}
