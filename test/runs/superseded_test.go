package runs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/diff"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/intake"
	"github.com/eclusa-data/eclusa/internal/query"
	"github.com/eclusa-data/eclusa/internal/staging"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/internal/warehouse/bigquery"
	"github.com/eclusa-data/eclusa/test/bqserver"
)

func onBothWarehouses(t *testing.T, test func(*fixture)) {
	t.Run("DuckDB", func(t *testing.T) { test(newFixture(t)) })
	t.Run("BigQuery", func(t *testing.T) {
		f := newFixture(t)
		w, err := bigquery.Open(t.Context(), bigquery.Config{Project: bqserver.Project, Location: bqserver.Location, Endpoint: bqserver.New(t).URL, Catalog: f.Catalog})
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, w.Close()) })
		f.Warehouse = w
		test(f)
	})
}

// loadLate loads one CSV file of id, v and DELETED, as a package that is named after its place in the order.
// All the packages belong to one attempt at a task, in which BigQuery answers a repeated query as it did before.
func (f *fixture) loadLate(store warehouse.Warehouse, batch string, sequence int64, rows string) (intake.Loaded, error) {
	ctx := warehouse.WithWork(f.Context(), warehouse.Work{Task: "load", Attempt: 1})
	table, err := f.Catalog.Staging(f.Context(), f.actor.Tenant.ID, "erp", "items")
	require.NoError(f, err)
	return intake.Service{Catalog: f.Catalog, Store: store}.Load(ctx, intake.Package{
		Tenant: f.actor.Tenant.ID, Table: table, ID: fmt.Sprint(batch, "/", sequence), Loader: intake.LoaderPrefix + "erp", DeletedField: "DELETED",
		Files: []intake.PackedFile{{Name: "items.csv", BatchID: batch, Sequence: &sequence, Late: true, Open: func(context.Context) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader("id,v,DELETED\n" + rows)), nil
		}}},
	})
}

func (f *fixture) requireLoaded(batch string, sequence int64, rows string, staged, superseded int64) {
	f.Helper()
	loaded, err := f.loadLate(f.Warehouse, batch, sequence, rows)
	require.NoError(f, err)
	require.Equal(f, []int64{staged, superseded}, []int64{loaded.Rows, loaded.Superseded})
}

const (
	survivingItems  = "SELECT id, v FROM deduplicated_stg_erp_items ORDER BY id"
	supersededItems = `SELECT id, v, mdmDeleted, mdmBatchId, mdmSupersededByBatchId, mdmSupersededByBatchIdSequence
		FROM superseded_stg_erp_items ORDER BY mdmBatchId, id, v`
)

func TestSupersededRowsStayOutOfStagingEvenAfterConsolidation(t *testing.T) {
	onBothWarehouses(t, func(f *fixture) {
		assert.Equal(f, "[]", f.rows(supersededItems))
		f.send(`{"id": "kept", "v": "sent"}`)
		f.requireLoaded("8", 1, "older,8\nedited,8", 2, 0)
		f.requireLoaded("10", 2, "kept,10\ngone,10,true\nedited,10", 3, 0)
		f.send(`[{"id": "edited", "v": "first"}, {"id": "edited", "v": "sent"}]`)
		f.sendBatch("99", `{"id": "sent", "v": "sent"}`)
		assert.EqualValues(f, 6, f.consolidate("erp.items").RowsAfter, "five records, and the loaded version of one")

		const late = "kept,9\nkept,,true\ngone,9\nedited,9\nolder,9\nsent,9\nnew,9"
		f.requireLoaded("9", 7, late, 3, 4)
		f.requireLoaded("9", 7, late, 3, 4)
		assert.JSONEq(f, `[["edited","sent"],["kept","10"],["new","9"],["older","9"],["sent","9"]]`, f.rows(survivingItems))
		assert.JSONEq(f, `[["edited","9",false,"9","10",2],["gone","9",false,"9","10",2],["kept",null,true,"9","10",2],["kept","9",false,"9","10",2]]`, f.rows(supersededItems))
		f.requireLoaded("10", 1, "kept,early", 0, 1)
	})
}

// stagingDown fails a package between its two writes.
type stagingDown struct{ warehouse.Warehouse }

func (s stagingDown) Append(ctx context.Context, request warehouse.Append) (warehouse.Receipt, error) {
	if strings.HasPrefix(request.Table.Name, staging.Prefix) {
		return warehouse.Receipt{}, errors.New("crashed")
	}
	return s.Warehouse.Append(ctx, request)
}

func TestSupersededRowsAreListedOnceAcrossCrashes(t *testing.T) {
	onBothWarehouses(t, func(f *fixture) {
		const late = "a,1\nb,1\nc,1"
		f.requireLoaded("2", 1, "a,2", 1, 0)
		for range 2 {
			_, err := f.loadLate(stagingDown{f.Warehouse}, "1", 1, late)
			require.ErrorContains(f, err, "crashed")
		}
		f.requireLoaded("3", 1, "a,3\nb,3", 2, 0)
		f.requireLoaded("1", 1, late, 1, 2)
		assert.JSONEq(f, `[["a","3"],["b","3"],["c","1"]]`, f.rows(survivingItems))
		assert.JSONEq(f, `[["a","1",false,"1","2",1],["b","1",false,"1","3",1]]`, f.rows(supersededItems))
	})
}

func TestSupersededRowsAreFoundPastOneQueryAndOnePage(t *testing.T) {
	const records = 90_000
	f := newFixture(t)
	var rows strings.Builder
	for id := range records {
		fmt.Fprintf(&rows, "%d,x\n", id)
	}
	f.requireLoaded("2", 1, rows.String(), records, 0)
	f.requireLoaded("1", 1, rows.String()+"new,x", 1, records)
}

func TestSupersededListFollowsItsStagingTable(t *testing.T) {
	f := newPersonalFixture(t)
	f.requireLoaded("2", 1, "z,new", 1, 0)
	f.requireLoaded("1", 1, "z,old", 0, 1)
	assert.Equal(t, diff.Mask, f.sampled("SELECT 1", "SELECT MAX(v) FROM superseded_stg_erp_items"))
	assert.Equal(t, "z", f.sampled("SELECT 1", "SELECT MAX(id) FROM superseded_stg_erp_items"))
	for _, write := range []string{"CREATE TABLE superseded_stg_other (a INT64)", "DELETE superseded_stg_erp_items WHERE TRUE"} {
		_, err := query.Service{Catalog: f.Catalog, Warehouse: f.Warehouse}.Run(t.Context(), f.actor, write, 0)
		assert.True(t, fault.Is(err), write)
	}

	table, err := f.Catalog.Staging(t.Context(), f.actor.Tenant.ID, "erp", "items")
	require.NoError(t, err)
	require.NoError(t, f.stagings().Delete(t.Context(), f.actor, "erp", "items"))
	assert.True(t, fault.IsNotFound(f.Warehouse.Ensure(t.Context(), f.actor.Tenant.ID, staging.Superseded(table))))
}

func TestEachPackageOfATaskLooksUpTheLatestVersionsAnew(t *testing.T) {
	onBothWarehouses(t, func(f *fixture) {
		f.requireLoaded("b", 1, "1,old,false\n", 1, 0)
		f.requireLoaded("b", 5, "1,gone,true\n", 1, 0)
		f.requireLoaded("b", 3, "1,revived,false\n", 0, 1)
		assert.Equal(f, `[]`, f.rows(survivingItems))
	})
}
