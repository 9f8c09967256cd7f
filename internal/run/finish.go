package run

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/dustin/go-humanize/english"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/refine"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Commit lands every built step and moves the watermark, together and once.
func (r Runner) Commit(ctx context.Context, ref Ref) error {
	task, err := Wanted(ctx, r.Catalog.Queries, ref)
	if err != nil {
		return err
	}
	if task.DryRun {
		return r.Change(ctx, ref, func(_ catalog.Queries, task *catalog.Task) error {
			task.Done = true
			return nil
		})
	}
	v, err := versionOf(ctx, r.Catalog.Queries, task)
	if err != nil {
		return err
	}
	steps, err := r.Catalog.TaskSteps(ctx, task.ID)
	if err != nil {
		return err
	}
	commit := warehouse.Commit{Tenant: ref.Tenant, ID: ref.ID(), Pipeline: v.pipelineID, Marks: v.marks, Watermark: task.Cutoff}
	if commit.Inserts, err = r.prepareLayers(ctx, task, v, layersOf(steps)); err != nil {
		return err
	}
	for _, step := range steps {
		commit.Inserts = append(commit.Inserts, step.Result.Inserts(ref.Tenant)...)
	}
	_, err = r.Warehouse.Commit(ctx, commit)
	return err
}

// Outcome is how a task ended.
type Outcome struct {
	Status catalog.Status `json:"status"`
	// Next are the tasks that it led to.
	Next []Launch `json:"next,omitempty"`
}

// Finish removes the scratch tables, frees the task's tables and ends it. The
// status follows the warehouse's receipt, not what the caller believes: a
// commit can land although its answer is lost.
func (r Runner) Finish(ctx context.Context, ref Ref) (Outcome, error) {
	task, err := current(ctx, r.Catalog.Queries, ref)
	if errors.Is(err, ErrStopped) {
		return r.outcome(ctx, task)
	}
	if err != nil {
		return Outcome{}, err
	}
	// Here, and not when an activity's context ends: that also happens when a worker stops.
	if billed, ok := r.Warehouse.(warehouse.Billed); ok {
		if err := billed.Abandon(ctx, ref.Tenant, ref.Task); err != nil {
			return Outcome{}, err
		}
	}
	landed, err := r.settle(ctx, task)
	if err != nil {
		return Outcome{}, err
	}
	usage, err := warehouse.UsageOf(ctx, r.Warehouse, ref.Tenant, ref.Task)
	if err != nil {
		return Outcome{}, err
	}
	err = r.Catalog.Update(ctx, func(q catalog.Queries) error {
		if task, err = current(ctx, q, ref); err != nil {
			return err
		}
		steps, err := q.TaskSteps(ctx, task.ID)
		if err != nil {
			return err
		}
		var line catalog.LogLine
		if landed || task.Done {
			line = complete(&task, steps)
		} else {
			line = abandon(&task)
		}
		task.Ended, task.Usage = catalog.Now(), usage
		if err := errors.Join(q.Log(ctx, task, line.Level, line.Message), q.SaveTask(ctx, task), q.ReleaseTask(ctx, task.ID),
			reportToRun(ctx, q, task), recordRefresh(ctx, q, task, steps)); err != nil {
			return err
		}
		if err := notify(ctx, q, task, steps); err != nil {
			return err
		}
		return chain(ctx, q, task)
	})
	if err != nil {
		return Outcome{}, err
	}
	return r.outcome(ctx, task)
}

// settle drops an attempt's scratch tables, and reports whether its commit landed.
func (r Runner) settle(ctx context.Context, task catalog.Task) (landed bool, err error) {
	if task.Status != catalog.Running || task.Done && !task.DryRun || task.Kind != catalog.PipelineRun {
		return false, nil
	}
	ref := RefOf(task)
	steps, err := r.Catalog.TaskSteps(ctx, task.ID)
	if err != nil {
		return false, err
	}
	// One more than those recorded: a step that failed its checks has a table too.
	var scratch []string
	for index := range len(steps) + 1 {
		scratch = append(scratch, ref.output(index), ref.remainder(index), refine.ReadTable(ref.output(index)))
	}
	if err := r.Warehouse.Drop(ctx, ref.Tenant, scratch...); err != nil || task.DryRun {
		return false, err
	}
	tables, err := r.writtenTables(ctx, ref, steps)
	if err != nil {
		return false, err
	}
	// A commit that was given up on may still be under way.
	for _, table := range tables {
		if err := r.Warehouse.Await(ctx, ref.Tenant, table, math.MaxInt64); err != nil {
			return false, err
		}
	}
	receipt, err := r.Warehouse.Receipt(ctx, ref.Tenant, ref.ID())
	if err != nil && !fault.IsNotFound(err) {
		return false, err
	}
	if err := r.settleLayers(ctx, task, layersOf(steps), receipt.Counter); err != nil || receipt.Counter == 0 {
		return false, err
	}
	return true, r.purge(ctx, task, steps)
}

// purge removes cleared and replaced rows, as far as no other run still reads them. The next clearing or consolidation removes the rest.
func (r Runner) purge(ctx context.Context, task catalog.Task, steps []catalog.TaskStep) error {
	for _, step := range steps {
		if !step.Result.Clear && step.Result.Rows.Replaced == 0 {
			continue
		}
		horizon, err := r.Horizon(ctx, task)
		if err == nil {
			err = r.Warehouse.Purge(ctx, task.TenantID, step.Result.Target.Name, horizon)
		}
		if err != nil && !errors.Is(err, ErrBusy) {
			return err
		}
	}
	return nil
}

func complete(task *catalog.Task, steps []catalog.TaskStep) catalog.LogLine {
	task.Status, task.Error = catalog.Completed, ""
	for _, step := range steps {
		task.Rows.Add(step.Result.Rows)
	}
	message := "Committed "
	if task.DryRun {
		message = "Nothing was published or changed. The rollback would commit "
	} else if task.Done {
		return catalog.LogLine{Level: catalog.Info, Message: "Finished"}
	}
	if report := reportOf(*task, steps); len(report.Tables) > 0 {
		return catalog.LogLine{Level: catalog.Info, Message: message + describeReport(report)}
	}
	message += english.Plural(int(task.Rows.Written), "row", "")
	if task.Rows.Deleted > 0 {
		message += fmt.Sprintf(" (%d deleted, %d rejected)", task.Rows.Deleted-task.Rows.Rejected, task.Rows.Rejected)
	}
	if task.Replaces() {
		message += fmt.Sprintf(" in place of %s; records retired: %d", english.Plural(int(task.Rows.Replaced), "row", ""), task.Rows.Retired)
	}
	return catalog.LogLine{Level: catalog.Info, Message: message}
}

func abandon(task *catalog.Task) catalog.LogLine {
	var effect string
	if task.Kind == catalog.PipelineRun {
		effect = ", and no row was committed"
	}
	if task.CancelRequested {
		task.Status, task.Error = catalog.Canceled, ""
		return catalog.LogLine{Level: catalog.Warn, Message: "Cancelled" + effect}
	}
	task.Status = catalog.Failed
	if task.Error == "" {
		task.Error = "the task kept being interrupted, or met an internal error: see the server's log, then retry the task"
	}
	return catalog.LogLine{Level: catalog.Error, Message: "Failed" + effect + ": " + task.Error}
}
