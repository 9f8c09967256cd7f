package task

import (
	"context"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
)

// checkSwitch refuses a task that would ingest while ingestion is off.
func checkSwitch(ctx context.Context, q catalog.Queries, t catalog.Task) error {
	refusal := q.CheckSwitch(ctx, governingTenant(t), catalog.IngestionSwitch)
	if !catalog.IsSwitchedOff(refusal) {
		return refusal
	}
	if ingesting, err := ingests(ctx, q, t); err != nil || !ingesting {
		return err
	}
	return refusal
}

// governingTenant is empty for a connection's run, which is kept in one tenant and loads many.
func governingTenant(t catalog.Task) string {
	if t.Kind == catalog.LoadRun {
		return ""
	}
	return t.TenantID
}

// ingests reports whether a task is a batch load, or runs a medallion definition.
func ingests(ctx context.Context, q catalog.Queries, t catalog.Task) (bool, error) {
	if !t.Kind.RunsPipeline() {
		return t.Kind == catalog.LoadRun || t.Kind == catalog.BatchLoad, nil
	}
	p, err := q.Pipeline(ctx, t.TenantID, t.Subject)
	if fault.IsNotFound(err) {
		return false, nil
	}
	return p.Published.Medallion != nil || t.Kind == catalog.ShadowRun && p.Draft.Medallion != nil, err
}

// Halt cancels the unfinished tasks that a stop forbids, and returns them for Drive.
func Halt(ctx context.Context, q catalog.Queries, stop catalog.Stop) (halted []catalog.Task, err error) {
	if stop.Switch != catalog.IngestionSwitch {
		return nil, nil
	}
	tasks, err := q.UnfinishedTasks(ctx)
	for _, t := range tasks {
		if t.CancelRequested || !stop.IsGlobal() && governingTenant(t) != stop.TenantID {
			continue
		}
		if ingesting, err := ingests(ctx, q, t); err != nil {
			return nil, err
		} else if !ingesting {
			continue
		}
		if err := CancelFor(ctx, q, &t, stop.Refusal()); err != nil {
			return nil, err
		}
		halted = append(halted, t)
	}
	return halted, err
}

// CancelFor cancels a task on a kill switch's refusal, and logs that.
func CancelFor(ctx context.Context, q catalog.Queries, t *catalog.Task, refusal error) error {
	t.CancelRequested = true
	if err := q.SaveTask(ctx, *t); err != nil {
		return err
	}
	return q.Log(ctx, *t, catalog.Warn, "Cancelling, since "+refusal.Error())
}
