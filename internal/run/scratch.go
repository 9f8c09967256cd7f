package run

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/diff"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Scratch names one of an attempt's tables. The name leads back to the task, which is how a sweep knows whether it is needed.
func (r Ref) Scratch(role string, index int) string {
	return fmt.Sprintf("%s%s_%d_%s%d", warehouse.ScratchPrefix, r.Task, r.Attempt, role, index)
}

func (r Ref) output(step int) string { return r.Scratch("", step) }

func (r Ref) remainder(step int) string { return r.output(step) + "_remainder" }

// SweepScratch drops the scratch tables whose attempts are over, except for diffs that have not expired.
// A worker that was given up for dead can finish building one after its task has cleaned up.
func (r Runner) SweepScratch(ctx context.Context, tenant string) error {
	return r.SweepScratchAfter(ctx, Ref{Tenant: tenant})
}

// SweepScratchAfter is SweepScratch for a task that is about to end, and takes its tables too.
func (r Runner) SweepScratchAfter(ctx context.Context, ending Ref) error {
	tables, err := r.Warehouse.Scratch(ctx, ending.Tenant)
	if err != nil {
		return err
	}
	for _, table := range tables {
		needed, err := r.needs(ctx, table, ending)
		if err == nil && !needed || fault.IsNotFound(err) {
			err = r.Warehouse.Drop(ctx, ending.Tenant, table)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// needs reports whether a scratch table is still of use. It is NotFound if nothing owns it.
func (r Runner) needs(ctx context.Context, table string, ending Ref) (bool, error) {
	if until, leased := warehouse.ScratchLease(table); leased {
		return time.Now().Before(until), nil
	}
	id, _, _ := strings.Cut(strings.TrimPrefix(table, warehouse.ScratchPrefix), "_")
	task, err := r.Catalog.Task(ctx, ending.Tenant, id)
	if err != nil {
		return false, err
	}
	if working := !task.HasEnded() && RefOf(task) != ending; working || task.Kind != catalog.ShadowRun {
		return working, nil
	}
	shadow, err := r.Catalog.Shadow(ctx, ending.Tenant, id)
	return shadow.IsLive() && slices.ContainsFunc(shadow.Progress.Tables, func(t diff.Table) bool { return t.Scratch.Name == table }), err
}
