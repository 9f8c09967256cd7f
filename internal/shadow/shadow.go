// Package shadow runs a draft and the published version over the same data, into scratch
// only, and compares their outputs. Its stages are Begin, Build for each side, and Compare.
// Each may be repeated. The run package then sweeps the scratch tables and ends the task.
package shadow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/diff"
	"github.com/eclusa-data/eclusa/internal/pipeline"
	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/run"
	"github.com/eclusa-data/eclusa/internal/task"
)

// Lifetime is how long a diff can be queried.
const Lifetime = 7 * 24 * time.Hour

// Service runs shadows.
type Service struct{ run.Runner }

func (s Service) pipelines() pipeline.Service {
	return pipeline.Service{Catalog: s.Catalog, Warehouse: s.Warehouse}
}

// Start freezes a pipeline's draft and the number of its published version, and starts their comparison.
func (s Service) Start(ctx context.Context, tasks task.Service, actor catalog.Actor, name string) (catalog.Task, error) {
	tenant := actor.Tenant.ID
	p, err := s.Catalog.Pipeline(ctx, tenant, name)
	if err != nil {
		return catalog.Task{}, err
	}
	draft, err := s.pipelines().Bind(ctx, tenant, p.Draft)
	if err != nil {
		return catalog.Task{}, fmt.Errorf("the draft of pipeline %s: %w", p.Name, err)
	}
	return tasks.Start(ctx, actor, "pipeline.shadow", func(q catalog.Queries) (catalog.Task, bool, error) {
		t, created, err := task.Record(ctx, q, catalog.TaskRequest{TenantID: tenant, Kind: catalog.ShadowRun, Subject: p.Name}, "")
		if err != nil {
			return t, false, err
		}
		return t, created, q.SaveShadow(ctx, catalog.Shadow{TaskID: t.ID, PipelineID: p.ID, Draft: draft, Checksum: draft.Checksum(), PublishedVersion: p.PublishedVersion})
	})
}

// An attempt is a shadow's state at the start of a stage.
type attempt struct {
	catalog.Shadow
	task catalog.Task
}

func load(ctx context.Context, q catalog.Queries, ref run.Ref) (a attempt, err error) {
	if a.task, err = run.Wanted(ctx, q, ref); err == nil {
		a.Shadow, err = q.Shadow(ctx, ref.Tenant, ref.Task)
	}
	return a, err
}

// change edits an attempt that is still wanted, and logs the lines that edit returns.
func (s Service) change(ctx context.Context, ref run.Ref, edit func(*attempt) []string) (a attempt, err error) {
	err = s.Catalog.Update(ctx, func(q catalog.Queries) error {
		if a, err = load(ctx, q, ref); err != nil {
			return err
		}
		for _, line := range edit(&a) {
			if err := q.Log(ctx, a.task, catalog.Info, line); err != nil {
				return err
			}
		}
		return errors.Join(q.SaveTask(ctx, a.task), q.SaveShadow(ctx, a.Shadow))
	})
	return a, err
}

// Compare makes each table's diff, and marks the task as done.
func (s Service) Compare(ctx context.Context, ref run.Ref) error {
	a, err := load(ctx, s.Catalog.Queries, ref)
	if err != nil || a.task.Done {
		return err
	}
	masked, err := s.masks(ctx, a)
	if err != nil {
		return err
	}
	published, draft := a.Progress.Published.Outputs, a.Progress.Draft.Outputs
	names := slices.AppendSeq(slices.Collect(maps.Keys(published)), maps.Keys(draft))
	slices.Sort(names)
	var tables []diff.Table
	for i, name := range slices.Compact(names) {
		table, err := diff.Comparison{
			Engine: s.Warehouse, Tenant: ref.Tenant, Name: name, Published: outputOf(published, name), Draft: outputOf(draft, name),
			Masks: func(column string) bool { return masked.Derives(name, column) || a.isPersonal(name, column) },
		}.Run(ctx, ref.Scratch("diff", i))
		if err != nil {
			return fmt.Errorf("comparing %s: %w", name, err)
		}
		tables = append(tables, table)
	}
	_, err = s.change(ctx, ref, func(a *attempt) (lines []string) {
		a.task.Done, a.Progress.Tables, a.Expires = true, tables, catalog.Now()+catalog.Time(Lifetime.Microseconds())
		for _, t := range tables {
			lines = append(lines, fmt.Sprintf("Compared %s: %d added, %d removed, %d changed, %d unchanged", t.Name, t.Added, t.Removed, t.Changed, t.Unchanged))
		}
		return lines
	})
	return err
}

func outputOf(outputs map[string]plan.Output, table string) *plan.Output {
	if output, found := outputs[table]; found {
		return &output
	}
	return nil
}
