package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/layers"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/refine"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Job returns the builder of a medallion plan's tables.
func (r Runner) Job(task catalog.Task, pipelineID string, compiled plan.Plan) *refine.Job {
	return &refine.Job{
		Catalog: r.Catalog, Warehouse: r.Warehouse, Sources: r.Sources,
		Task: task, PipelineID: pipelineID, Spec: *compiled.Medallion, Functions: compiled.Steps[0].Functions,
	}
}

// buildLayer returns lines for the log even if it fails.
func (r Runner) buildLayer(ctx context.Context, task catalog.Task, v version, before []catalog.TaskStep) (result plan.Result, _ []catalog.LogLine, err error) {
	index := len(before)
	step := v.Steps[index]
	if step.Withdraws() {
		result.Layer = &plan.LayerTable{Name: step.Output, Gone: true}
		return result, []catalog.LogLine{{Level: catalog.Info, Message: fmt.Sprintf("Only later versions made %s, which goes", step.Output)}}, nil
	}
	if index == 0 {
		if err := layers.CheckFree(ctx, r.Catalog, r.Warehouse, task.TenantID, task.Subject, v.Outputs()); err != nil {
			return result, nil, err
		}
	}
	job := r.Job(task, v.pipelineID, v.Plan)
	job.Built = layersOf(before)
	table, err := job.Build(ctx, step.Output, RefOf(task).output(index))
	table.Version = task.Version
	result.Layer, result.Drift = &table, job.Drift
	if table.Layer == medallion.Gold {
		result.Rows = plan.RowCounts{Returned: table.Rows, Written: table.Rows}
	}
	if last := index+1 == len(v.Steps) || v.Steps[index+1].Withdraws(); err != nil || !last {
		return result, job.Lines, err
	}
	if err = r.Catalog.CheckSwitch(ctx, task.TenantID, catalog.DashboardSwitch); err == nil {
		result.Dashboard, err = job.Dashboard(ctx)
	} else if fault.Is(err) {
		return result, append(job.Lines, catalog.LogLine{Level: catalog.Warn, Message: "The dashboard is not refreshed: " + err.Error()}), nil
	}
	return result, job.Lines, err
}

func layersOf(steps []catalog.TaskStep) (built plan.Layers) {
	for _, step := range steps {
		if step.Result.Layer != nil {
			built = append(built, *step.Result.Layer)
		}
	}
	return built
}

func (r Runner) keeper(tenant string) layers.Keeper {
	return layers.Keeper{Catalog: r.Catalog, Store: r.Warehouse, Tenant: tenant}
}

// prepareLayers returns the marts' part of a commit.
func (r Runner) prepareLayers(ctx context.Context, task catalog.Task, v version, built plan.Layers) ([]warehouse.Insert, error) {
	if len(built) == 0 {
		return nil, nil
	}
	return r.keeper(task.TenantID).Prepare(ctx, layers.Commit{
		ID: RefOf(task).ID(), Pipeline: task.Subject, MaxBytesBilled: v.Steps[0].MaxBytesBilled,
		Suffix: fmt.Sprintf("%.12s_%d", task.ID, task.Attempt), Built: built,
	})
}

// writtenTables lists the stored tables that an attempt's commit writes to.
func (r Runner) writtenTables(ctx context.Context, ref Ref, steps []catalog.TaskStep) (tables []string, err error) {
	for _, step := range steps {
		if step.Result.Layer == nil {
			tables = append(tables, step.Result.Target.Name)
		}
	}
	if len(tables) == len(steps) {
		return tables, nil
	}
	generations, err := r.Catalog.Generations(ctx, ref.Tenant)
	for _, g := range generations {
		if g.CommitID == ref.ID() && g.Layer == medallion.Gold {
			tables = append(tables, g.Stored.Name)
		}
	}
	return tables, err
}

// settleLayers records that an attempt's tables have landed, or discards them if the counter is 0.
func (r Runner) settleLayers(ctx context.Context, task catalog.Task, built plan.Layers, counter int64) error {
	ref := RefOf(task)
	if len(built) == 0 {
		return nil
	} else if counter == 0 {
		return r.keeper(ref.Tenant).Discard(ctx, ref.ID())
	}
	if err := r.Catalog.LandGenerations(ctx, ref.Tenant, ref.ID(), counter); err != nil {
		return err
	}
	v, err := versionOf(ctx, r.Catalog.Queries, task)
	if err != nil || v.Medallion == nil {
		return err
	}
	for _, table := range v.Medallion.Tables {
		if len(table.Source.Files) > 0 {
			cursor := built.Find(medallion.Bronze.Table(table.Name)).Extraction.Cursor
			if err := r.Sources.Uploads.Release(ctx, ref.Tenant, task.Subject, table.Name, cursor); err != nil {
				return err
			}
		}
	}
	return r.sweepLayers(ctx, task)
}

// SweepLayers removes every tenant's old generations of medallion tables, as far as nothing reads them.
func (r Runner) SweepLayers(ctx context.Context) error {
	tenants, err := r.Catalog.TenantsWithOldGenerations(ctx, time.Now().Add(-layers.Grace).UnixMicro())
	for _, tenant := range tenants {
		err = errors.Join(err, r.sweepLayers(ctx, catalog.Task{TaskRequest: catalog.TaskRequest{TenantID: tenant}}))
	}
	return err
}

func (r Runner) sweepLayers(ctx context.Context, asking catalog.Task) error {
	horizon, err := r.Horizon(ctx, asking)
	if errors.Is(err, ErrBusy) {
		return nil
	} else if err != nil {
		return err
	}
	return r.keeper(asking.TenantID).Sweep(ctx, min(horizon, time.Now().Add(-layers.Grace).UnixMicro()))
}

// recordRefresh stores what a completed medallion run made and ingested, and its dashboard.
func recordRefresh(ctx context.Context, q catalog.Queries, task catalog.Task, steps []catalog.TaskStep) error {
	report := reportOf(task, steps)
	if task.Status != catalog.Completed || task.DryRun || len(report.Tables) == 0 {
		return nil
	}
	p, err := q.Pipeline(ctx, task.TenantID, task.Subject)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(steps, func(s catalog.TaskStep) bool { return s.Result.Dashboard != nil }); i >= 0 {
		dashboard := *steps[i].Result.Dashboard
		report.KPIs = dashboard.KPIs
		if err := q.SaveDashboard(ctx, catalog.Dashboard{PipelineID: p.ID, TaskID: task.ID, Dashboard: dashboard, Refreshed: task.Ended}); err != nil {
			return err
		}
	}
	var ingested int64
	for _, table := range layersOf(steps) {
		if table.Extraction != nil {
			ingested += table.Extraction.Ingested
		}
	}
	account := warehouse.Account{Tenant: task.TenantID, Task: task.ID, Month: warehouse.MonthOf(time.UnixMicro(int64(task.Ended)))}
	if err := q.AddUsage(ctx, account, "bronze", 0, ingested); err != nil {
		return err
	}
	return q.AddRefresh(ctx, catalog.Refresh{TaskID: task.ID, PipelineID: p.ID, Report: report, Created: task.Ended})
}

func reportOf(task catalog.Task, steps []catalog.TaskStep) catalog.RefreshReport {
	report := catalog.RefreshReport{Version: task.Version, Took: time.Duration(task.Ended-task.Started) * time.Microsecond}
	for _, step := range steps {
		if t := step.Result.Layer; t != nil && !t.Gone {
			report.Tables = append(report.Tables, catalog.RefreshTable{Name: t.Name, Layer: t.Layer, Rows: t.Rows, Rejections: t.Rejections})
			report.Drift = append(report.Drift, step.Result.Drift...)
		}
	}
	return report
}

func describeReport(report catalog.RefreshReport) string {
	totals := report.Totals()
	text := fmt.Sprintf("%s together: Silver has %s", english.Plural(len(report.Tables), "table", ""), english.Plural(int(totals.Silver), "row", ""))
	if totals.Marts == 0 {
		return text
	}
	return fmt.Sprintf("%s, and %s %s", text, english.Plural(totals.Marts, "mart has", "marts have"), english.Plural(int(totals.Gold), "row", ""))
}
