package bigquery

import (
	"context"
	"slices"
	"time"

	"github.com/eclusa-data/eclusa/internal/fault"
)

// The kinds of lock on a table. Whoever holds two took writing first.
const writing, defining, consolidating = "write", "define", "consolidate"

// loading is the lock on a bulk append, which is taken before any on its table.
const loading = "load"

// lock takes a tenant's locks of one kind, in an order that cannot deadlock.
func (w *Warehouse) lock(ctx context.Context, kind, tenant string, tables ...string) (held context.Context, unlock func(), err error) {
	var unlocks []func()
	unlock = func() {
		for _, release := range slices.Backward(unlocks) {
			release()
		}
	}
	held = ctx
	for _, table := range slices.Compact(slices.Sorted(slices.Values(tables))) {
		next, release, err := w.config.Catalog.Lock(held, "bigquery/"+kind+"/"+tenant+"/"+table)
		if err != nil {
			unlock()
			return nil, nil, err
		}
		held, unlocks = next, append(unlocks, release) //nolint:fatcontext // it ends when any of the locks is lost
	}
	return held, unlock, nil
}

// hold makes the caller the only writer of some tables, whose earlier writes are all over.
func (w *Warehouse) hold(ctx context.Context, tenant string, tables ...string) (held context.Context, unlock func(), err error) {
	if held, unlock, err = w.lock(ctx, writing, tenant, tables...); err != nil {
		return nil, nil, err
	}
	for _, table := range tables {
		if err := w.settle(held, tenant, table); err != nil {
			unlock()
			return nil, nil, err
		}
	}
	return held, unlock, nil
}

// Await implements warehouse.Store. Only the lock tells a live writer from a dead one.
// Later writes queue for it too, so the wait for it is broken off to look again.
func (w *Warehouse) Await(ctx context.Context, tenant, table string, instant int64) error {
	for patience := 100 * time.Millisecond; ; patience = min(2*patience, lastPoll) {
		intent, err := w.config.Catalog.Intent(ctx, tenant, table)
		if fault.IsNotFound(err) || err == nil && intent.Counter > instant {
			return nil
		}
		if err == nil {
			err = w.settleIfFree(ctx, tenant, table, patience)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			return err
		}
	}
}

func (w *Warehouse) settleIfFree(ctx context.Context, tenant, table string, patience time.Duration) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	timer := time.AfterFunc(patience, cancel)
	held, unlock, err := w.lock(ctx, writing, tenant, table)
	if err == nil {
		defer unlock()
	}
	if !timer.Stop() {
		return nil
	}
	if err != nil {
		return err
	}
	return w.settle(held, tenant, table)
}
