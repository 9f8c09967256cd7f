package run

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/layers"
	"github.com/eclusa-data/eclusa/internal/manifest"
	"github.com/eclusa-data/eclusa/internal/model"
	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Build makes a step's rows in a scratch table, and checks them.
func (r Runner) Build(ctx context.Context, ref Ref, index int) error {
	task, err := Wanted(ctx, r.Catalog.Queries, ref)
	if err != nil {
		return err
	}
	before, err := r.Catalog.TaskSteps(ctx, task.ID)
	if err != nil || len(before) > index {
		return err
	}
	v, err := versionOf(ctx, r.Catalog.Queries, task)
	if err != nil {
		return err
	}
	build := r.buildModel
	if layers.IsName(v.Steps[index].Output) {
		build = r.buildLayer
	}
	result, lines, failure := build(ctx, task, v, before)
	if failure != nil && !fault.Is(failure) {
		return failure
	}
	return cmp.Or(r.Catalog.Update(ctx, func(q catalog.Queries) error {
		if _, err := Wanted(ctx, q, ref); err != nil {
			return err
		}
		if err := q.LogAll(ctx, task, lines); err != nil || failure != nil {
			return err
		}
		return q.AddTaskStep(ctx, task.ID, catalog.TaskStep{Step: index, Result: result})
	}), failure)
}

func (r Runner) buildModel(ctx context.Context, task catalog.Task, v version, before []catalog.TaskStep) (plan.Result, []catalog.LogLine, error) {
	result, mapping, err := r.build(ctx, task, v, len(before))
	if err != nil {
		return result, nil, err
	}
	return result, report(v.Steps[len(before)], mapping, result), nil
}

func (r Runner) build(ctx context.Context, task catalog.Task, v version, index int) (result plan.Result, mapping plan.Mapping, err error) {
	step, ref := v.Steps[index], RefOf(task)
	target, err := model.Target(ctx, r.Catalog.Queries, task.TenantID, step.Output)
	if step.Withdraws() && fault.Is(err) {
		return result, mapping, nil // The model was deleted, and its rows with it.
	} else if err != nil {
		return result, mapping, err
	}
	if err := r.Warehouse.Ensure(ctx, task.TenantID, target.Stored()); err != nil {
		return result, mapping, err
	}
	// A run that replaces its own rows leaves other pipelines' alone, even if its version clears.
	checker := plan.Checker{Engine: r.Warehouse, Tenant: task.TenantID, Target: target.Stored(), Clear: step.Clear && !task.Replaces()}
	if checker.Replaces, err = r.replaced(ctx, task, v, step.Output); err != nil {
		return result, mapping, err
	}
	run := plan.Run{Tenant: task.TenantID, TaskID: task.ID, Pipeline: task.Subject, Customers: task.Customers.IDs()}
	result = plan.Result{Target: checker.Target, Replaces: checker.Replaces}
	if !step.Withdraws() {
		built, err := r.execute(ctx, task, v, step, ref.output(index))
		if err != nil {
			return result, mapping, err
		}
		if mapping, err = plan.Map(built.Outputs(), built.Nulls, target, run); err == nil {
			checker.Mapping, checker.Scratch = mapping, built.Table
			result, err = checker.Check(ctx)
		}
		if err != nil {
			return result, mapping, fmt.Errorf("%s: %w", step.Script.Path, err)
		}
		if task.Customers != "" {
			result.Others = built.Rows - result.Rows.Returned
		}
		if err := r.countOwners(ctx, task, &result); err != nil {
			return result, mapping, err
		}
	}
	if result.Replaces != nil {
		err = plan.Replacement{Engine: r.Warehouse, Run: run, Instant: task.Instant}.Settle(ctx, &result, ref.remainder(index))
	}
	return result, mapping, err
}

// execute runs a step's scripts into a scratch table.
func (r Runner) execute(ctx context.Context, task catalog.Task, v version, step plan.Step, scratch string) (built warehouse.Built, err error) {
	scripts, err := step.Expand(manifest.Params{TaskID: task.ID, Incremental: task.Since != 0, StartFrom: v.startFrom(task.Since), TenantIDs: task.Customers.IDs()})
	if err != nil {
		return built, err
	}
	tables, err := r.tables(ctx, task, v, step)
	if err != nil {
		return built, err
	}
	query := scripts.Query(task.TenantID, tables)
	if task.DryRun {
		query.Sandbox = &warehouse.Sandbox{}
	} else {
		query.Once, err = r.executionName(ctx, task, query)
	}
	if err == nil {
		built, err = r.Warehouse.Build(ctx, query, scratch)
	}
	if err != nil {
		return built, scripts.Locate(err)
	}
	return built, nil
}

// executionName keeps a repeat from running a prepare script's finished statements again.
//
// That holds across a task's attempts too, unless the scripts read the platform's
// tables: a new attempt has a new instant, and what they made from the old one would miss rows.
func (r Runner) executionName(ctx context.Context, task catalog.Task, query warehouse.Query) (string, error) {
	if len(query.Preludes) == 0 {
		return "", nil
	}
	query.SQL = "SELECT 1"
	described, err := r.Warehouse.Describe(ctx, query)
	if err != nil {
		return "", err
	}
	attempt := 0
	for _, name := range described.Reads {
		if _, err := query.Scope.Relation(ctx, name); err == nil {
			attempt = task.Attempt
		} else if !fault.IsNotFound(err) {
			return "", err
		}
	}
	return fmt.Sprintf("prepare/%s/%d", task.ID, attempt), nil
}

// report accounts for everything that a step returned and the model will not get.
func report(step plan.Step, mapping plan.Mapping, result plan.Result) (lines []catalog.LogLine) {
	rows := result.Rows
	add := func(level catalog.Level, format string, args ...any) {
		lines = append(lines, catalog.LogLine{Level: level, Message: fmt.Sprintf(format, args...)})
	}
	if step.Withdraws() {
		add(catalog.Info, "Only later versions wrote to %s, which loses their %s", step.Output, english.Plural(int(rows.Replaced), "row", ""))
		return lines
	}
	add(catalog.Info, "%s returned %s", step.Script.Path, english.Plural(int(rows.Returned+result.Others), "row", ""))
	if result.Others > 0 {
		add(catalog.Info, "Left out as those of tenants that the run is not for: %s", english.Plural(int(result.Others), "row", ""))
	}
	if len(mapping.Dropped) > 0 {
		add(catalog.Warn, "Columns that %s lacks were left out: %s", step.Output, strings.Join(mapping.Dropped, ", "))
	}
	if len(mapping.Missing) > 0 {
		add(catalog.Warn, "Fields of %s that the script does not return are NULL: %s", step.Output, strings.Join(mapping.Missing, ", "))
	}
	if !mapping.Deletes && !step.Clear && result.Replaces == nil {
		add(catalog.Warn, "The script returns no mdmDeleted, so it never deletes a record from %s", step.Output)
	}
	if result.Clear && len(result.Customers) > 0 {
		add(catalog.Info, "These rows replace all that %s has for the run's customers", step.Output)
	} else if result.Clear {
		add(catalog.Info, "These rows replace all that %s has", step.Output)
	}
	if rows.Repeated > 0 {
		add(catalog.Info, "Left out as exact repeats of other rows: %s", english.Plural(int(rows.Repeated), "row", ""))
	}
	if rows.Outdated > 0 {
		add(catalog.Warn, "Records that keep their values, because %s has a version with a higher __mdmCounterForEntity: %d", step.Output, rows.Outdated)
	}
	return lines
}
