// Package runs tests the services together on a real catalog and warehouse,
// with the test in Temporal's place, so that it can repeat and break any stage.
package runs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/access"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/catalog/catalogtest"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/field"
	"github.com/eclusa-data/eclusa/internal/intake"
	"github.com/eclusa-data/eclusa/internal/model"
	"github.com/eclusa-data/eclusa/internal/pipeline"
	"github.com/eclusa-data/eclusa/internal/query"
	"github.com/eclusa-data/eclusa/internal/run"
	"github.com/eclusa-data/eclusa/internal/scope"
	"github.com/eclusa-data/eclusa/internal/staging"
	"github.com/eclusa-data/eclusa/internal/task"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb"
)

// fixture has staging table erp.items (id, v) and data model items.
type fixture struct {
	*testing.T
	run.Runner
	actor catalog.Actor
	dir   string
	close func() error

	openCatalog func() (*catalog.Catalog, error)
}

var modelFields = []field.Field{
	{Name: "id", Type: field.String},
	{Name: "n", Type: field.Long},
	{Name: "price", Type: field.Decimal},
	{Name: "day", Type: field.Date},
	{Name: "lines", Type: field.Object, Repeated: true, Fields: []field.Field{{Name: "sku", Type: field.String}, {Name: "cost", Type: field.Decimal}}},
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, dir: t.TempDir(), openCatalog: catalogtest.Opener(t)}
	f.open()
	t.Cleanup(func() { require.NoError(t, f.close()) })

	secret, err := access.Service{Catalog: f.Catalog}.Bootstrap(t.Context(), "")
	require.NoError(t, err)
	f.actor, err = access.Service{Catalog: f.Catalog}.Authenticate(t.Context(), secret, "")
	require.NoError(t, err)
	_, err = f.stagings().ApplyConnector(t.Context(), f.actor, "erp")
	require.NoError(t, err)
	_, err = f.stagings().Apply(t.Context(), f.actor, "erp", "items", catalog.StagingDefinition{
		Key: []string{"id"}, Fields: []field.Field{{Name: "id", Type: field.String}, {Name: "v", Type: field.String}},
	})
	require.NoError(t, err)
	f.addModel("items")
	return f
}

func (f *fixture) open() {
	definitions, err := f.openCatalog()
	require.NoError(f, err)
	w, err := duckdb.Open(duckdb.Config{Dir: f.dir})
	require.NoError(f, err)
	f.Catalog, f.Warehouse, f.close = definitions, w, func() error { return errors.Join(w.Close(), definitions.Close()) }
}

func (f *fixture) restart() {
	require.NoError(f, f.close())
	f.open()
}

func (f *fixture) stagings() staging.Service {
	return staging.Service{Catalog: f.Catalog, Store: f.Warehouse}
}
func (f *fixture) models() model.Service {
	return model.Service{Catalog: f.Catalog, Warehouse: f.Warehouse}
}
func (f *fixture) tasks() task.Service { return task.Service{Catalog: f.Catalog, Orchestrator: idle{}} }
func (f *fixture) pipelines() pipeline.Service {
	return pipeline.Service{Catalog: f.Catalog, Warehouse: f.Warehouse}
}

type idle struct{}

func (idle) Start(context.Context, catalog.Task, catalog.Tenant) error { return nil }
func (idle) Cancel(context.Context, catalog.Task) error                { return nil }

func (f *fixture) send(records string) { f.sendBatch("", records) }

func (f *fixture) sendBatch(batch, records string) {
	f.Helper()
	_, err := intake.Service{Catalog: f.Catalog, Store: f.Warehouse}.Send(f.Context(), f.actor, intake.Request{Connector: "erp", Table: "items", Body: []byte(records), BatchID: batch})
	require.NoError(f, err)
}

// publish makes a script the pipeline "p". Settings are more keys of its manifest entry.
func (f *fixture) publish(script string, settings ...string) {
	f.Helper()
	f.publishAll(map[string]string{"p.csql": script}, entry("p", "items", settings...))
}

func entry(name, output string, settings ...string) string {
	return fmt.Sprintf(`{"pipelineName": %q, "processScript": "%[1]s.csql", "outputDataModelName": %q%s}`,
		name, output, strings.Join(append([]string{""}, settings...), ", "))
}

func (f *fixture) draftAll(scripts map[string]string, entries ...string) []pipeline.Status {
	f.Helper()
	drafts, _, err := f.pipelines().Apply(f.Context(), f.actor, "pipelines.json", `{"pipelines": [`+strings.Join(entries, ", ")+`]}`, scripts)
	require.NoError(f, err)
	return drafts
}

// publishAll confirms whatever is destructive.
func (f *fixture) publishAll(scripts map[string]string, entries ...string) {
	f.Helper()
	for _, draft := range f.draftAll(scripts, entries...) {
		reviewed, err := f.pipelines().Review(f.Context(), f.actor.Tenant.ID, draft.Name)
		require.NoError(f, err)
		_, err = f.pipelines().Publish(f.Context(), f.actor, draft.Name, pipeline.Approval{Checksum: reviewed.Checksum, Destructive: len(reviewed.Changes.Destructive())})
		require.NoError(f, err)
	}
}

func (f *fixture) start() run.Ref { return f.request(task.Request{Pipeline: "p", AllData: true}) }

func (f *fixture) request(r task.Request) run.Ref {
	f.Helper()
	started, err := f.tasks().Run(f.Context(), f.actor, r)
	require.NoError(f, err)
	return run.RefOf(started)
}

// finish ends a task, and returns it with its log.
func (f *fixture) finish(ref run.Ref) (catalog.Task, string) {
	f.Helper()
	_, err := f.Finish(f.Context(), ref)
	require.NoError(f, err)
	ended, err := f.Catalog.Task(f.Context(), ref.Tenant, ref.Task)
	require.NoError(f, err)
	lines, err := f.Catalog.LogLines(f.Context(), ref.Task, 0)
	require.NoError(f, err)
	var log strings.Builder
	for _, line := range lines {
		fmt.Fprintln(&log, line.Message)
	}
	return ended, log.String()
}

// run runs "p" on all data.
func (f *fixture) run() (catalog.Task, string) { return f.complete(f.start()) }

// increment runs a pipeline from its last task, and it must complete.
func (f *fixture) increment(pipeline string) (catalog.Task, string) {
	f.Helper()
	ended, log := f.complete(f.request(task.Request{Pipeline: pipeline}))
	require.Equal(f, catalog.Completed, ended.Status, log)
	return ended, log
}

// complete goes through a run's stages as its workflow does.
func (f *fixture) complete(ref run.Ref) (catalog.Task, string) {
	f.Helper()
	steps, err := f.Begin(f.Context(), ref)
	for step := 0; err == nil && step < steps; step++ {
		err = f.Build(f.Context(), ref, step)
	}
	if err == nil && steps > 0 {
		err = f.Commit(f.Context(), ref)
	}
	if fault.Is(err) {
		err = f.RecordFailure(f.Context(), ref, err)
	}
	require.NoError(f, err)
	return f.finish(ref)
}

func (f *fixture) query(sql string) (warehouse.Page, error) {
	tenant := f.actor.Tenant.ID
	return f.Warehouse.Query(f.Context(), warehouse.Query{Tenant: tenant, SQL: sql, Scope: scope.Tenant{Catalog: f.Catalog, Store: f.Warehouse, ID: tenant}}, 0)
}

// rows returns a query's rows as JSON.
func (f *fixture) rows(sql string) string {
	f.Helper()
	page, err := f.query(sql)
	require.NoError(f, err)
	encoded, err := json.Marshal(append([][]any{}, page.Rows...))
	require.NoError(f, err)
	return string(encoded)
}

func (f *fixture) addModel(name string) { f.defineModel(name, modelFields...) }

func (f *fixture) sql(script string) {
	f.Helper()
	_, err := query.Service{Catalog: f.Catalog, Warehouse: f.Warehouse}.Run(f.Context(), f.actor, script, 0)
	require.NoError(f, err)
}
