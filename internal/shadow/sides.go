package shadow

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/manifest"
	"github.com/eclusa-data/eclusa/internal/model"
	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/run"
	"github.com/eclusa-data/eclusa/internal/scope"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Side is one of the two definitions that a shadow runs.
type Side string

// The sides.
const (
	Published Side = "published"
	Draft     Side = "draft"
)

// Sides lists them in the order that they are built. The draft is the likelier to fail.
func Sides() []Side { return []Side{Draft, Published} }

func (a *attempt) built(side Side) **catalog.ShadowSide {
	if side == Draft {
		return &a.Progress.Draft
	}
	return &a.Progress.Published
}

func (a *attempt) nameOf(side Side) string {
	if side == Draft {
		return "the draft"
	}
	return fmt.Sprintf("published version %d", a.PublishedVersion)
}

// plan is empty for a published side that has no version.
func (s Service) plan(ctx context.Context, a attempt, side Side) (plan.Plan, error) {
	if side == Draft {
		return plan.Compile(a.Draft), nil
	} else if a.PublishedVersion == 0 {
		return plan.Plan{}, nil
	}
	version, err := s.Catalog.PipelineVersion(ctx, a.PipelineID, a.PublishedVersion)
	return plan.Compile(version.Definition), err
}

// eachStep visits a side's scripts with what they read and return, and names the side in a failure. A medallion pipeline has none.
func (s Service) eachStep(ctx context.Context, a attempt, side Side, visit func(int, plan.Step, warehouse.Description) error) error {
	compiled, err := s.plan(ctx, a, side)
	if err != nil || compiled.Medallion != nil {
		return err
	}
	for i, step := range compiled.Steps {
		described, err := s.pipelines().Describe(ctx, a.task.TenantID, step)
		if err == nil {
			err = visit(i, step, described)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", a.nameOf(side), err)
		}
	}
	return nil
}

// Begin fixes the data that both sides read. It takes no table's lock.
func (s Service) Begin(ctx context.Context, ref run.Ref) error {
	// Running comes before the instant, so that consolidation never passes it.
	if err := s.Admit(ctx, ref); err != nil {
		return err
	}
	a, err := s.change(ctx, ref, func(a *attempt) []string {
		if a.task.Instant == 0 {
			a.task.Version, a.Progress = a.PublishedVersion, catalog.ShadowProgress{}
		}
		return nil
	})
	if err == nil && a.task.Instant == 0 {
		a, err = s.pin(ctx, a.task)
	}
	if err != nil || a.Progress.Copies != nil {
		return err
	}
	copies, err := s.copyWorkingTables(ctx, ref, a)
	if err != nil {
		return err
	}
	before, err := warehouse.UsageOf(ctx, s.Warehouse, ref.Tenant, ref.Task)
	if err == nil {
		_, err = s.change(ctx, ref, func(a *attempt) []string { a.Progress.Copies, a.Progress.Before = copies, before; return nil })
	}
	return err
}

func (s Service) pin(ctx context.Context, task catalog.Task) (attempt, error) {
	ref := run.RefOf(task)
	var instant int64
	err := s.AfterSharing(ctx, task, func(ctx context.Context) (err error) {
		instant, err = s.Warehouse.Pin(ctx, ref.Tenant)
		return err
	})
	if err != nil {
		return attempt{}, err
	}
	return s.change(ctx, ref, func(a *attempt) []string {
		if a.task.Instant == 0 {
			a.task.Instant, a.task.Cutoff = instant, instant
		}
		against := a.nameOf(Published)
		if a.PublishedVersion == 0 {
			against = "nothing, since no version is published,"
		}
		return []string{fmt.Sprintf("Comparing the draft of %s with %s on all data as of %s", a.task.Subject, against, a.now().Format(time.RFC3339Nano))}
	})
}

func (a *attempt) now() time.Time { return time.UnixMicro(a.task.Instant).UTC() }

// copyWorkingTables pins what an instant cannot: working tables keep no versions.
func (s Service) copyWorkingTables(ctx context.Context, ref run.Ref, a attempt) (map[string]warehouse.Table, error) {
	copies := map[string]warehouse.Table{}
	for _, side := range Sides() {
		err := s.eachStep(ctx, a, side, func(_ int, _ plan.Step, described warehouse.Description) error {
			for _, name := range described.WorkingTables {
				if _, copied := copies[name]; copied {
					continue
				}
				query := warehouse.Query{Tenant: ref.Tenant, SQL: "SELECT * FROM " + sqltext.Identifier(name), Scope: s.tables(a)}
				built, err := s.Warehouse.Build(ctx, query, ref.Scratch("copy", len(copies)))
				if err != nil {
					return err
				}
				copies[name] = built.Table
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return copies, nil
}

func (s Service) tables(a attempt) scope.Tenant {
	return scope.Tenant{Catalog: s.Catalog, Store: s.Warehouse, ID: a.task.TenantID, Instant: a.task.Instant}
}

// Build runs one side's steps on all data, in a sandbox, and checks their outputs as a run does.
func (s Service) Build(ctx context.Context, ref run.Ref, side Side) error {
	a, err := load(ctx, s.Catalog.Queries, ref)
	if err != nil || *a.built(side) != nil {
		return err
	}
	result := &catalog.ShadowSide{Outputs: map[string]plan.Output{}}
	compiled, err := s.plan(ctx, a, side)
	if err == nil && compiled.Medallion != nil {
		err = s.buildMedallion(ctx, a, side, compiled, result)
	} else if err == nil {
		err = s.buildScripts(ctx, a, side, result)
	}
	if err != nil {
		return err
	}
	if result.Usage, err = s.usageSinceLastStage(ctx, a); err != nil {
		return err
	}
	_, err = s.change(ctx, ref, func(a *attempt) []string {
		if *a.built(side) = result; len(result.Outputs) == 0 {
			return nil
		}
		return []string{fmt.Sprintf("Built %s in %s", a.nameOf(side), result.Took.Round(time.Millisecond))}
	})
	return err
}

// usageSinceLastStage leaves out what the task had cost before this side, even if the side is built twice.
func (s Service) usageSinceLastStage(ctx context.Context, a attempt) (warehouse.Usage, error) {
	usage, err := warehouse.UsageOf(ctx, s.Warehouse, a.task.TenantID, a.task.ID)
	earlier := []warehouse.Usage{a.Progress.Before}
	if a.Progress.Draft != nil {
		earlier = append(earlier, a.Progress.Draft.Usage)
	}
	for _, spent := range earlier {
		usage.BytesBilled, usage.SlotMillis = usage.BytesBilled-spent.BytesBilled, usage.SlotMillis-spent.SlotMillis
	}
	return usage, err
}

func (s Service) buildScripts(ctx context.Context, a attempt, side Side, result *catalog.ShadowSide) error {
	var reads []string
	err := s.eachStep(ctx, a, side, func(i int, step plan.Step, described warehouse.Description) error {
		reads = append(reads, described.Reads...)
		return s.buildStep(ctx, a, step, run.RefOf(a.task).Scratch(string(side), i), result)
	})
	if err == nil {
		result.SourceRows, err = s.countSources(ctx, a, reads)
	}
	return err
}

func (s Service) buildStep(ctx context.Context, a attempt, step plan.Step, scratch string, result *catalog.ShadowSide) error {
	t := a.task
	target, err := model.Target(ctx, s.Catalog.Queries, t.TenantID, step.Output)
	if err != nil {
		return err
	}
	scripts, err := step.Expand(manifest.Params{TaskID: t.ID})
	if err != nil {
		return err
	}
	tables := s.tables(a)
	tables.Without = scope.Output{Model: step.Output, Pipeline: t.Subject, Whole: step.Clear}
	query := scripts.Query(t.TenantID, tables)
	query.Now, query.Sandbox = a.now(), &warehouse.Sandbox{Copies: a.Progress.Copies}

	start := time.Now()
	built, err := s.Warehouse.Build(ctx, query, scratch)
	if err != nil {
		return scripts.Locate(err)
	}
	result.Took += time.Since(start)
	result.ReturnedRows += built.Rows
	result.Outputs[step.Output], err = plan.Inspect(ctx, s.Warehouse, built, target, plan.Run{Tenant: t.TenantID, TaskID: t.ID, Pipeline: t.Subject})
	if err != nil {
		return fmt.Errorf("%s: %w", step.Script.Path, err)
	}
	return nil
}

// countSources counts the versions in the staging tables and models that a side reads.
func (s Service) countSources(ctx context.Context, a attempt, reads []string) (int64, error) {
	tables, counts := s.tables(a), []string{"0"}
	for _, read := range reads {
		name := scope.Parse(read)
		count := "(SELECT COUNT(*) FROM " + sqltext.Identifier(name.Base) + ")"
		if _, err := tables.Stored(ctx, name); err == nil && !slices.Contains(counts, count) {
			counts = append(counts, count)
		} else if err != nil && !fault.Is(err) {
			return 0, err
		}
	}
	page, err := s.Warehouse.Query(ctx, warehouse.Query{Tenant: a.task.TenantID, SQL: "SELECT " + strings.Join(counts, " + "), Scope: tables, Batch: true}, 1)
	if err != nil {
		return 0, err
	}
	return page.Rows[0][0].(int64), nil
}
