package bigquery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/googleapis/gax-go/v2"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/sqltext"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Commit implements warehouse.Store. Each try is a write of its own, with one job, whose id
// the intent keeps. A repeat settles that intent, and so rejoins the job and finds its receipt.
func (w *Warehouse) Commit(ctx context.Context, commit warehouse.Commit) (warehouse.Receipt, error) {
	targets := targetsOf(commit)
	tables := make([]string, len(targets))
	for i, target := range targets {
		tables[i] = target.Table
	}
	ctx, unlock, err := w.hold(ctx, commit.Tenant, tables...)
	if err != nil {
		return warehouse.Receipt{}, err
	}
	defer unlock()
	if receipt, err := w.receipt(ctx, commit.Tenant, commit.ID); !fault.IsNotFound(err) {
		return receipt, err
	}
	if len(targets) == 0 {
		return w.commitNothing(ctx, commit)
	}
	script, err := w.transactionOf(ctx, commit)
	if err != nil {
		return warehouse.Receipt{}, err
	}
	return w.commitByJob(ctx, commit.Tenant, commit.ID, tables, func(counter int64) (job, catalog.Delivery) {
		return job{SQL: script.at(counter), MaxBytesBilled: script.maxBytesBilled}, catalog.Delivery{Pipeline: commit.Pipeline, Marks: commit.Marks, Targets: targets}
	})
}

// commitByJob writes to tables that the caller holds, with the atomic job that plan gives for a counter.
func (w *Warehouse) commitByJob(ctx context.Context, tenant, id string, tables []string, plan func(counter int64) (job, catalog.Delivery)) (warehouse.Receipt, error) {
	for try := 0; ; try++ {
		intent, err := w.begin(ctx, tenant, id, tables...)
		if err != nil {
			return warehouse.Receipt{}, err
		}
		j, delivery := plan(intent.Counter)
		j.Tenant, j.Batch = tenant, true
		delivery.Job, delivery.Task = w.jobID(tenant, "commit/"+id, intent.Counter), warehouse.WorkOf(ctx).Task
		receipt, err := w.tryCommit(ctx, intent, delivery, j)
		failed, ok := errors.AsType[*commitFailure](err)
		if !ok {
			return receipt, err
		}
		wait, again := retryAfter(ctx, failed.cause, try)
		if !again || try == maxTries-1 {
			return warehouse.Receipt{}, failed.shown
		}
		if err := gax.Sleep(ctx, wait); err != nil {
			return warehouse.Receipt{}, err
		}
	}
}

// commitFailure is a try that is known to have changed nothing.
type commitFailure struct{ cause, shown error }

func (f *commitFailure) Error() string { return f.shown.Error() }

func (w *Warehouse) tryCommit(ctx context.Context, intent catalog.Intent, delivery catalog.Delivery, j job) (warehouse.Receipt, error) {
	query, err := w.queryOf(ctx, j)
	if err == nil {
		err = w.announce(ctx, &intent, delivery)
	}
	if err != nil {
		w.end(ctx, intent, outcome{})
		return warehouse.Receipt{}, err
	}
	query.JobID = delivery.Job
	done, _, failure := w.execute(ctx, j, query.JobID, query)
	if ctx.Err() != nil {
		return warehouse.Receipt{}, ctx.Err()
	}
	if failure == nil {
		failure = done.LastStatus().Err()
	}
	found, err := w.commitOutcome(ctx, intent)
	if err != nil {
		return warehouse.Receipt{}, uncertain(err)
	}
	// Unlike an append's, this outcome is of no use until it is on record, with its watermarks.
	if err := w.conclude(ctx, intent, found); err != nil {
		return warehouse.Receipt{}, err
	}
	if !found.landed {
		failure = cmp.Or(failure, errors.New("the job wrote no row"))
		return warehouse.Receipt{}, &commitFailure{cause: failure, shown: jobError(j, query.MaxBytesBilled, failure)}
	}
	return warehouse.Receipt{Counter: intent.Counter, Rows: found.total()}, nil
}

func (w *Warehouse) commitNothing(ctx context.Context, commit warehouse.Commit) (warehouse.Receipt, error) {
	counter, err := w.Pin(ctx, commit.Tenant)
	if err == nil && commit.ID != "" {
		err = w.config.Catalog.Update(ctx, func(q catalog.Queries) error {
			return q.AddWriteReceipt(ctx, commit.Tenant, commit.ID, catalog.WriteReceipt{Counter: counter})
		})
	}
	return warehouse.Receipt{Counter: counter}, err
}

// targetsOf sums up a commit by table. A table's last insert decides its watermark.
func targetsOf(commit warehouse.Commit) (targets []catalog.CommitTarget) {
	for _, insert := range commit.Inserts {
		at := slices.IndexFunc(targets, func(t catalog.CommitTarget) bool { return t.Table == insert.Table.Name })
		if at < 0 {
			at, targets = len(targets), append(targets, catalog.CommitTarget{Table: insert.Table.Name})
		}
		target := &targets[at]
		target.Clears = target.Clears || insert.Clear
		target.Retires = target.Retires || insert.Clear || insert.Replaces != nil
		target.Watermark = commit.Watermark
		if insert.Afresh {
			target.Watermark = 0
		}
	}
	return targets
}

// commitOutcome waits for a commit's job, and then asks the tables. The job's status is not
// enough: a script can be cancelled, or fail, after its transaction has committed.
func (w *Warehouse) commitOutcome(ctx context.Context, intent catalog.Intent) (outcome, error) {
	d := intent.Delivery
	started, err := w.findOrFence(ctx, catalog.Job{ID: d.Job, TenantID: intent.TenantID, TaskID: d.Task})
	if err == nil {
		err = w.finish(ctx, started)
	}
	if err != nil {
		return outcome{}, platformError(err)
	}
	if len(d.Targets) == 0 {
		return w.insertOutcome(ctx, intent, started)
	}
	found := outcome{landed: started.LastStatus().Err() == nil, rows: map[string]int64{}}
	var written, retired []string
	for _, target := range d.Targets {
		written = append(written, w.rowsWritten(intent.TenantID, target.Table, intent.Counter, intent.Counter))
		if target.Retires && !found.landed {
			retired = append(retired, fmt.Sprintf("SELECT COUNT(*) FROM %s WHERE %s = %d",
				path(w.managed(intent.TenantID, target.Table)), sqltext.Identifier(warehouse.ColumnRetired), intent.Counter))
		}
	}
	counts, err := w.count(ctx, intent.TenantID, slices.Concat(written, retired)...)
	if fault.IsNotFound(err) {
		// Someone deleted a table by hand. The intent must still end, or it would hold the others for ever.
		return found, nil
	}
	if err != nil {
		return outcome{}, err
	}
	for i, target := range d.Targets {
		found.rows[target.Table] = counts[i]
	}
	found.landed = found.landed || slices.Max(counts) > 0
	return found, nil
}

func recordCommit(ctx context.Context, q catalog.Queries, intent catalog.Intent, o outcome) error {
	if !o.landed {
		return nil
	}
	for _, target := range intent.Delivery.Targets {
		if err := moveWatermarks(ctx, q, intent, target); err != nil {
			return err
		}
		if target.Retires || o.rows[target.Table] > 0 {
			change := catalog.LedgerChange{Counter: intent.Counter, Highest: intent.Counter, Retires: target.Retires}
			if err := recordChange(ctx, q, intent.TenantID, target.Table, change); err != nil {
				return err
			}
		}
	}
	return nil
}

func moveWatermarks(ctx context.Context, q catalog.Queries, intent catalog.Intent, target catalog.CommitTarget) (err error) {
	d := intent.Delivery
	// The other pipelines lose their watermarks, so that their next runs bring their rows back.
	if target.Clears && len(d.Marks) > 0 {
		err = q.ClearOtherWatermarks(ctx, intent.TenantID, target.Table, d.Pipeline)
	} else if target.Clears {
		err = q.ClearWatermarks(ctx, intent.TenantID, target.Table)
	}
	if err != nil {
		return err
	}
	for _, name := range (warehouse.Commit{Pipeline: d.Pipeline, Marks: d.Marks}).Moved() {
		if err := q.SetWatermark(ctx, intent.TenantID, name, target.Table, target.Watermark); err != nil {
			return err
		}
	}
	return nil
}

// Watermark implements warehouse.Store. It waits for a commit that is under way.
func (w *Warehouse) Watermark(ctx context.Context, tenant, pipeline, table string) (int64, error) {
	intent, err := w.config.Catalog.Intent(ctx, tenant, table)
	if err != nil && !fault.IsNotFound(err) {
		return 0, err
	}
	if intent.Delivery.Job != "" {
		if err := w.Await(ctx, tenant, table, intent.Counter); err != nil {
			return 0, err
		}
	}
	return w.config.Catalog.Watermark(ctx, tenant, pipeline, table)
}
