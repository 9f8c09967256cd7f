package bigquery

import (
	"context"
	"slices"
	"testing"

	bq "cloud.google.com/go/bigquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/test/bqserver"
)

const filledTable = "scratch_task_1"

func fillWith(ctx context.Context, w *Warehouse, text string) (warehouse.Built, error) {
	return w.Fill(ctx, rigTenant, filledTable, func(to warehouse.Filler) error {
		for _, kind := range []schema.Kind{schema.String, schema.Timestamp} {
			if err := to.Widen(kind); err != nil {
				return err
			}
		}
		return to.Add([]warehouse.Value{warehouse.Text(text), warehouse.Integer(1)})
	})
}

func (r *rig) firstColumn(table *bq.Table) (values []any) {
	r.Helper()
	rows, err := r.w.rowsOf(r.Context(), job{Tenant: rigTenant, SQL: "SELECT * FROM " + path(table)})
	require.NoError(r, err)
	for _, row := range rows {
		values = append(values, row[0])
	}
	return values
}

func TestAFillIsOneLoadJob(t *testing.T) {
	r := newRig(t)
	_, err := fillWith(r.work("task"), r.w, "x")
	require.NoError(t, err)
	jobs := r.server.Jobs()
	require.Len(t, jobs, 1)
	assert.Len(t, jobs[0].SourceURIs, 1)
	area, _, err := r.w.landingOf(t.Context(), rigTenant)
	require.NoError(t, err)
	for object := range area.List(t.Context(), "") {
		assert.Fail(t, "an object is left", object.Name)
	}
}

func TestAFillWithNoBucketSendsItsFile(t *testing.T) {
	r := newRig(t)
	r.w.config.Landing = nil
	r.server.Inject(bqserver.Fault{Kind: bqserver.LostReply})
	r.server.Inject(bqserver.Fault{Kind: bqserver.JobRateLimit})
	_, err := fillWith(t.Context(), r.w, "x")
	require.NoError(t, err)
	ran := slices.DeleteFunc(r.server.Jobs(), func(j bqserver.Job) bool { return j.Executions == 0 })
	require.Len(t, ran, 1)
	assert.True(t, ran[0].Uploaded)
	assert.Equal(t, []any{"x"}, r.firstColumn(r.w.working(rigTenant, filledTable)))
}

func TestARepeatedFillStopsTheEarlierOne(t *testing.T) {
	r := newRig(t)
	hold := r.interrupt(r.work("task"), filledTable, func(ctx context.Context) error {
		_, err := fillWith(ctx, r.w, "earlier")
		return err
	})
	_, err := fillWith(r.work("task"), r.other, "later")
	require.NoError(t, err)
	assert.Equal(t, "stopped", r.server.Jobs()[0].Reason)
	hold.Release()
	assert.Equal(t, []any{"later"}, r.firstColumn(r.w.working(rigTenant, filledTable)))
}

func TestKeepIsRepeatedAndLaidOut(t *testing.T) {
	r := newRig(t)
	built, err := fillWith(r.work("task"), r.w, "x")
	require.NoError(t, err)
	kept := warehouse.Table{
		Name: "bronze_kept", Layout: warehouse.Layout{PartitionBy: "at", ClusterBy: []string{"v"}},
		Columns: []schema.Field{{Name: "v", Type: schema.Of(schema.String)}, {Name: "at", Type: schema.Of(schema.Timestamp)}},
	}
	r.interrupt(r.work("task"), "_kept.", func(ctx context.Context) error { return r.w.Keep(ctx, rigTenant, built.Table, kept) })
	require.NoError(t, r.other.Keep(r.work("task"), rigTenant, built.Table, kept))
	assert.Equal(t, []any{"x"}, r.firstColumn(r.w.managed(rigTenant, kept.Name)))
	assert.Empty(t, r.jobs("_work."), "the platform's SQL names nothing that the tenant can write")
	copied, err := exists(t.Context(), r.w.managed(rigTenant, filledTable))
	require.NoError(t, err)
	assert.False(t, copied)

	mart := warehouse.Table{Name: "gold_mart", Columns: slices.Concat(kept.Columns, warehouse.Stamps()), Layout: kept.Layout}
	require.NoError(t, r.w.Ensure(t.Context(), rigTenant, mart))
	for _, name := range []string{kept.Name, mart.Name} {
		found, err := r.w.managed(rigTenant, name).Metadata(t.Context())
		require.NoError(t, err)
		assert.Equal(t, &bq.TimePartitioning{Type: bq.MonthPartitioningType, Field: "at"}, found.TimePartitioning)
		assert.Equal(t, []string{"v"}, found.Clustering.Fields)
	}
}

func TestATableBuiltAnewStopsTheEarlierBuild(t *testing.T) {
	r := newRig(t)
	build := func(ctx context.Context, w *Warehouse, value string) error {
		_, err := w.Build(ctx, warehouse.Query{Tenant: rigTenant, SQL: "SELECT '" + value + "'", Anew: true}, filledTable)
		return err
	}
	hold := r.interrupt(r.work("task"), "earlier", func(ctx context.Context) error { return build(ctx, r.w, "earlier") })
	require.NoError(t, build(r.work("task"), r.other, "later"))
	assert.Equal(t, "stopped", r.jobs("earlier")[0].Reason)
	hold.Release()
	assert.Equal(t, []any{"later"}, r.firstColumn(r.w.working(rigTenant, filledTable)))
}
