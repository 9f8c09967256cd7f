// Package activities exposes the stages of a run to Temporal. Only references
// cross: whatever could quote data, errors included, stays in the catalog and the log.
package activities

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/eclusa-data/eclusa/internal/bucket"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/delivery"
	"github.com/eclusa-data/eclusa/internal/disk"
	"github.com/eclusa-data/eclusa/internal/egress"
	"github.com/eclusa-data/eclusa/internal/run"
)

// Runs are the activities of a pipeline run. Each is idempotent.
type Runs struct {
	Runner    run.Runner
	Deliverer *delivery.Deliverer
	// Buckets, Egress and SpoolDir are for loads.
	Buckets  *bucket.Opener
	Egress   egress.Policy
	SpoolDir string
	// Disk holds the data directory, if there is one.
	Disk disk.Folder
	// Grace is how long a stage may go on once its worker has been told to stop.
	Grace time.Duration
	// Backoff, if set, is how much longer each retry after an internal error waits, so that attempts outlast an outage.
	Backoff time.Duration
	// Ended, if set, is told of each attempt that this process ends.
	Ended func(catalog.Task)
	Log   *zap.Logger
}

// BeginRun waits for the run's tables, fixes what it reads, and counts its steps.
func (a *Runs) BeginRun(ctx context.Context, ref run.Ref) (int, error) {
	return guarded(ctx, a, ref, func(ctx context.Context) (int, error) { return a.Runner.Begin(ctx, ref) })
}

// AdmitTask is retried until the task's tenant has room for it.
func (a *Runs) AdmitTask(ctx context.Context, ref run.Ref) error {
	return a.guard(ctx, ref, func(ctx context.Context) error { return a.Runner.Admit(ctx, ref) })
}

// BuildStep executes a step's SQL into scratch and checks the rows.
func (a *Runs) BuildStep(ctx context.Context, ref run.Ref, step int) error {
	return a.guard(ctx, ref, func(ctx context.Context) error { return a.Runner.Build(ctx, ref, step) })
}

// CommitRun lands what the steps built.
func (a *Runs) CommitRun(ctx context.Context, ref run.Ref) error {
	return a.guard(ctx, ref, func(ctx context.Context) error { return a.Runner.Commit(ctx, ref) })
}

// FinishRun cleans up and ends the task.
func (a *Runs) FinishRun(ctx context.Context, ref run.Ref) (outcome run.Outcome, err error) {
	err = a.guard(ctx, ref, func(ctx context.Context) (err error) {
		began := catalog.Now()
		if outcome, err = a.Runner.Finish(ctx, ref); err == nil {
			a.reportEnd(ctx, ref, began)
		}
		return err
	})
	return outcome, err
}

// reportEnd passes over an attempt that had ended before this call, so that a repeat counts nothing.
func (a *Runs) reportEnd(ctx context.Context, ref run.Ref, began catalog.Time) {
	if a.Ended == nil {
		return
	}
	if task, err := a.Runner.Catalog.Task(ctx, ref.Tenant, ref.Task); err == nil && task.Attempt == ref.Attempt && task.Ended >= began {
		a.Ended(task)
	}
}

// AwaitTask is retried until an attempt is over.
func (a *Runs) AwaitTask(ctx context.Context, ref run.Ref) error {
	return a.guard(ctx, ref, func(ctx context.Context) error { return a.Runner.CheckOver(ctx, ref) })
}
