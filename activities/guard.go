package activities

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.uber.org/zap"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/run"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// HeartbeatInterval is how often an activity offers a heartbeat, through which it learns that it was cancelled.
const HeartbeatInterval = 500 * time.Millisecond

// Interrupted is the type of the error of a stage whose worker stopped in good order.
const Interrupted = "Interrupted"

// longestBackoff is in steps of Runs.Backoff.
const longestBackoff = 8

// guard runs a stage with heartbeats, and replaces its error with one that is safe to store in a history.
func (a *Runs) guard(ctx context.Context, ref run.Ref, stage func(context.Context) error) error {
	work, stop := context.WithCancel(warehouse.WithWork(ctx, warehouse.Work{Task: ref.Task, Attempt: ref.Attempt}))
	defer stop()
	go heartbeat(work, stop, a.Grace)

	err := a.outlastFullDisk(work, ref, stage)
	if fault.Is(err) && work.Err() == nil {
		cause := err
		if err = a.outlastFullDisk(work, ref, func(ctx context.Context) error { return a.Runner.RecordFailure(ctx, ref, cause) }); err == nil {
			return expected("Failed", "the run failed: the reason is in the task's log", temporal.ApplicationErrorOptions{NonRetryable: true})
		}
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case work.Err() != nil:
		return expected(Interrupted, "the worker stopped", temporal.ApplicationErrorOptions{})
	case errors.Is(err, run.ErrBusy):
		// Retries add nothing to a history, so a wait of any length keeps it short.
		return expected("Busy", run.ErrBusy.Error(), temporal.ApplicationErrorOptions{})
	case errors.Is(err, run.ErrStopped):
		return expected("Stopped", run.ErrStopped.Error(), temporal.ApplicationErrorOptions{NonRetryable: true})
	default:
		a.Log.Error("activity failed", zap.String("activity", activity.GetInfo(ctx).ActivityType.Name), zap.String("task", ref.Task), zap.Error(err))
		delay := a.Backoff * time.Duration(min(activity.GetInfo(ctx).Attempt, longestBackoff))
		return temporal.NewApplicationErrorWithOptions("internal error: see the server's log", "Internal", temporal.ApplicationErrorOptions{NextRetryDelay: delay})
	}
}

// guarded is guard for a stage that has a result.
func guarded[T any](ctx context.Context, a *Runs, ref run.Ref, stage func(context.Context) (T, error)) (result T, err error) {
	err = a.guard(ctx, ref, func(ctx context.Context) (err error) {
		result, err = stage(ctx)
		return err
	})
	return result, err
}

func expected(kind, message string, options temporal.ApplicationErrorOptions) error {
	options.Category = temporal.ApplicationErrorCategoryBenign
	return temporal.NewApplicationErrorWithOptions(message, kind, options)
}

func recovering(ctx context.Context, stage func(context.Context) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return stage(ctx)
}

// heartbeat beats until the work ends, and ends the work once the worker has been stopping for the grace period.
func heartbeat(work context.Context, stop func(), grace time.Duration) {
	ticker := time.NewTicker(HeartbeatInterval)
	defer ticker.Stop()
	stopping := activity.GetWorkerStopChannel(work)
	var graceOver <-chan time.Time
	for {
		select {
		case <-ticker.C:
			activity.RecordHeartbeat(work)
		case <-stopping:
			stopping, graceOver = nil, time.After(grace)
		case <-graceOver:
			stop()
			return
		case <-work.Done():
			return
		}
	}
}
