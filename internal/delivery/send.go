package delivery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// One query reads windowBatches of an outbox, or maxWindow changes if that is fewer.
const windowBatches, maxWindow = 100, 200_000

// A round sends the batches of one window, and starts no more once one has failed.
type round struct {
	turn
	to     catalog.Destination
	limits Limits

	// mu also keeps the batches' transactions from conflicting.
	mu      sync.Mutex
	halted  bool
	failure error
}

// A cut is a batch, and its place in the outbox.
type cut struct {
	catalog.TriedBatch
	changes []Change
}

// send returns the failure of one of its batches, if any.
func (t turn) send(ctx context.Context, d catalog.Destination, limits Limits) error {
	r := &round{turn: t, to: d, limits: limits}
	outbox, inFlight := d.State.Outbox, max(limits.InFlight, 1)
	batches := windowBatches
	if d.State.Failures > 0 {
		batches = inFlight
	}
	var flights errgroup.Group
	flights.SetLimit(inFlight)
	started := 0
	err := r.read(ctx, int64(max(min(batches*outbox.BatchSize, maxWindow), outbox.BatchSize)), func(c cut) bool {
		if i := slices.IndexFunc(outbox.Tried, func(b catalog.TriedBatch) bool { return b.First == c.First }); i >= 0 {
			c.TriedBatch = outbox.Tried[i]
		}
		if c.Settled {
			return true
		}
		// The first always go, so that neither a slow query nor one bad batch keeps the others from being tried.
		assured := started < inFlight
		started++
		flights.Go(func() error {
			if !assured && r.isOver() {
				return nil
			}
			return r.deliver(ctx, c)
		})
		return started < inFlight || !r.isOver()
	})
	if err := cmp.Or(flights.Wait(), r.failure, err); err != nil {
		return err
	}
	if started == 0 {
		return fmt.Errorf("outbox %d has no batch after position %d", d.State.Sequence, outbox.Settled)
	}
	return t.change(ctx, func(_ catalog.Queries, d *catalog.Destination) error {
		d.State.Failures, d.State.Error = 0, ""
		return nil
	})
}

func (r *round) isOver() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.halted || r.failure != nil || time.Now().After(r.until)
}

// read cuts the next changes into batches. Where one ends depends only on where it starts, so they are the same each time.
func (r *round) read(ctx context.Context, changes int64, yield func(cut) bool) error {
	outbox := r.to.State.Outbox
	table := outboxOf(r.to, r.to.State.Sequence, outbox.Columns)
	wanted := table.Columns
	if !r.limits.Metadata {
		wanted = wanted[:len(outboxHead)+len(outbox.Columns)]
	}
	var names []string
	for _, column := range wanted {
		names = append(names, column.Name)
	}
	query := warehouse.Query{
		Tenant: r.to.TenantID, Scope: warehouse.Relations{"outbox": {Table: table}}, Batch: true,
		// An earlier job's result may have expired.
		Anew: true, SQL: fmt.Sprintf("SELECT %s FROM outbox WHERE position > %d AND position <= %d ORDER BY position",
			strings.Join(names, ", "), outbox.Settled, outbox.Settled+changes),
	}
	var next cut
	var bytes int64
	for rows, err := range warehouse.Pages(ctx, r.Warehouse, query, 0) {
		if err != nil {
			return err
		}
		for _, row := range rows {
			next.Last = row[atPosition].(int64)
			next.First, next.changes = cmp.Or(next.First, next.Last), append(next.changes, r.changeOf(row))
			bytes += row[atSize].(int64)
			if len(next.changes) < outbox.BatchSize && bytes < outbox.BatchBytes && next.Last < outbox.Changes {
				continue
			}
			if !yield(next) {
				return nil
			}
			next, bytes = cut{}, 0
		}
	}
	return nil
}

func (r *round) changeOf(row []any) Change {
	c := Change{
		ID: fmt.Sprintf("%s-%d-%d", r.to.ID, r.to.State.Sequence, row[atPosition]),
		Op: Op(row[atOp].(string)),
	}
	c.Tenant, _ = row[atTenant].(string)
	c.Record, _ = row[atRecord].(string)
	c.Counter, _ = row[atWritten].(int64)
	c.StagingCounter, _ = row[atStaged].(int64)
	c.TaskID, _ = row[atTask].(string)
	c.Pipeline, _ = row[atPipeline].(string)
	end := len(outboxHead) + len(r.to.State.Outbox.Columns)
	if c.Op != Delete {
		c.Values = row[len(outboxHead):end:end]
	}
	if r.limits.Metadata {
		c.Metadata = row[end:]
	}
	return c
}

// deliver tries a batch once, and records what became of it.
func (r *round) deliver(ctx context.Context, c cut) error {
	batch := Batch{
		ID: "batch-" + c.changes[0].ID, Sequence: r.to.State.Sequence, Attempt: c.Failures + 1, TaskID: r.task.ID,
		Columns: r.to.State.Outbox.Columns, Changes: c.changes,
	}
	failure := r.hand(ctx, batch)
	r.mu.Lock()
	defer r.mu.Unlock()
	refusal, refused := errors.AsType[*Refusal](failure)
	if failure != nil && (!refused || errors.Is(failure, ErrNotYet) || ctx.Err() != nil) {
		r.failure = cmp.Or(r.failure, failure)
		return nil
	}
	if refused {
		c.Failures++
	}
	dead := refused && r.limits.Retries > 0 && c.Failures > r.limits.Retries
	if c.Settled = !refused || dead; !c.Settled {
		if earlier, ok := errors.AsType[*Refusal](r.failure); !ok || refusal.After > earlier.After {
			r.failure = refusal
		}
	}
	err := r.change(ctx, func(q catalog.Queries, d *catalog.Destination) error {
		if d.State.Outbox == nil || d.State.Sequence != batch.Sequence {
			return catalog.ErrLockLost
		}
		r.halted = r.halted || d.Paused || d.Dropped
		note(d.State.Outbox, c.TriedBatch)
		if dead {
			return r.bury(ctx, q, batch, refusal)
		}
		if !refused {
			d.State.Delivered, d.State.LastDelivered = d.State.Delivered+int64(len(batch.Changes)), catalog.Now()
		}
		return nil
	})
	r.halted = r.halted || err != nil
	return err
}

// hand survives a sink's panic, which on this goroutine would end the process.
func (r *round) hand(ctx context.Context, batch Batch) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return r.sink.Deliver(ctx, r.to, batch)
}

func (r *round) bury(ctx context.Context, q catalog.Queries, batch Batch, refusal *Refusal) error {
	letter := catalog.DeadLetter{
		ID: batch.ID, DestinationID: r.to.ID, Reason: refusal.Reason, Attempts: batch.Attempt, Size: len(batch.Changes), Created: catalog.Now(),
	}
	for _, c := range batch.Changes {
		letter.Records = append(letter.Records, catalog.DeadRecord{Tenant: c.Tenant, Record: c.Record, Op: string(c.Op)})
	}
	if err := q.AddDeadLetter(ctx, letter); err != nil {
		return err
	}
	return q.Log(ctx, r.task, catalog.Warn, fmt.Sprintf("Changes became dead letters after %d attempts: %s", batch.Attempt, refusal.Reason))
}

// note records a try, and moves Settled past the batches that leave no gap.
func note(outbox *catalog.Outbox, tried catalog.TriedBatch) {
	if tried.Last <= outbox.Settled {
		return
	}
	i, found := slices.BinarySearchFunc(outbox.Tried, tried, func(a, b catalog.TriedBatch) int { return cmp.Compare(a.First, b.First) })
	if found {
		outbox.Tried[i] = tried
	} else {
		outbox.Tried = slices.Insert(outbox.Tried, i, tried)
	}
	for len(outbox.Tried) > 0 && outbox.Tried[0].Settled && outbox.Tried[0].First == outbox.Settled+1 {
		outbox.Settled, outbox.Tried = outbox.Tried[0].Last, outbox.Tried[1:]
	}
}
