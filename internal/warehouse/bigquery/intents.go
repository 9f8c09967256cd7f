package bigquery

// BigQuery and the catalog share no transaction, so a write goes in three steps:
//
//  1. Holding its tables' locks, it takes a counter and records an intent.
//  2. It adds its delivery to the intent, say "40 rows at offset 900 of stream S", and only then sends.
//  3. It records the outcome and removes the intent.
//
// If its process dies after step 2, the next holder of the lock finds the intent and settles it.
// It finalizes S, so that nothing more can land, and is told 900 rows or 940. That is step 3's
// outcome, and only then is the next counter taken. A process that merely lost its lock can do no
// harm: its rows are refused by S, and its steps by the catalog, which no longer has its intent.

import (
	"context"
	"errors"
	"fmt"

	"go.uber.org/zap"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

var errOvertaken = errors.New("another process has taken the write over")

// outcome is how a write ended.
type outcome struct {
	landed bool
	// rows counts what each table gained.
	rows map[string]int64
	// streamOpen is set if an append's stream can take the next one.
	streamOpen bool
}

func (o outcome) total() (rows int64) {
	for _, gained := range o.rows {
		rows += gained
	}
	return rows
}

// settle ends the intent that an earlier holder of a table's lock left, if any.
func (w *Warehouse) settle(ctx context.Context, tenant, table string) error {
	for {
		intent, err := w.config.Catalog.Intent(ctx, tenant, table)
		if fault.IsNotFound(err) {
			return nil
		}
		var found outcome
		switch {
		case err != nil:
		case intent.Delivery.Job != "":
			found, err = w.commitOutcome(ctx, intent)
		case intent.Delivery.Stream != "":
			found, err = w.appendOutcome(ctx, intent)
		}
		if err == nil {
			err = w.conclude(ctx, intent, found)
		}
		if err == nil {
			w.config.Log.Info("settled a write that was left open", zap.String("tenant", tenant), zap.String("table", table), zap.Bool("landed", found.landed))
			return nil
		}
		if !errors.Is(err, errOvertaken) {
			return fmt.Errorf("settle an earlier write to %s: %w", table, err)
		}
	}
}

// begin takes a counter for tables that the caller holds.
func (w *Warehouse) begin(ctx context.Context, tenant, id string, tables ...string) (catalog.Intent, error) {
	intent := catalog.Intent{TenantID: tenant, WriteID: id}
	err := w.config.Catalog.Update(ctx, func(q catalog.Queries) (err error) {
		// Checked here too, for a caller that has lost its lock without knowing.
		if _, err := q.WriteReceipt(ctx, tenant, id); !fault.IsNotFound(err) {
			return errors.Join(err, errOvertaken)
		}
		if intent.Counter, err = q.Tick(ctx, tenant, w.config.Now().UnixMicro()); err != nil {
			return err
		}
		for _, intent.Table = range tables {
			if err := q.AddIntent(ctx, intent); err != nil {
				return err
			}
		}
		return nil
	})
	return intent, err
}

// fenced changes the catalog only if it still has the intent as the caller knows it.
func (w *Warehouse) fenced(ctx context.Context, intent catalog.Intent, change func(catalog.Queries) error) error {
	return w.config.Catalog.Update(ctx, func(q catalog.Queries) error {
		stored, err := q.Intent(ctx, intent.TenantID, intent.Table)
		if err != nil && !fault.IsNotFound(err) {
			return err
		}
		if stored.Counter != intent.Counter || stored.Delivery.Stream != intent.Delivery.Stream || stored.Delivery.Job != intent.Delivery.Job {
			return errOvertaken
		}
		return change(q)
	})
}

// announce must succeed before anything is sent that could land.
func (w *Warehouse) announce(ctx context.Context, intent *catalog.Intent, delivery catalog.Delivery) error {
	err := w.fenced(ctx, *intent, func(q catalog.Queries) error { return q.SetDelivery(ctx, intent.TenantID, intent.Counter, delivery) })
	if err == nil {
		intent.Delivery = delivery
	}
	return err
}

// conclude records a write's outcome in place of its intent.
func (w *Warehouse) conclude(ctx context.Context, intent catalog.Intent, o outcome) error {
	return w.fenced(ctx, intent, func(q catalog.Queries) error {
		record := recordAppend
		if len(intent.Delivery.Targets) > 0 {
			record = recordCommit
		}
		if err := record(ctx, q, intent, o); err != nil {
			return err
		}
		if o.landed && intent.WriteID != "" {
			if err := q.AddWriteReceipt(ctx, intent.TenantID, intent.WriteID, catalog.WriteReceipt{Counter: intent.Counter, Rows: o.total()}); err != nil {
				return err
			}
		}
		return q.RemoveIntent(ctx, intent.TenantID, intent.Counter)
	})
}

// end is conclude for the writer itself. Its outcome is certain, so if it cannot
// record it, whoever settles the intent will come to the same one.
func (w *Warehouse) end(ctx context.Context, intent catalog.Intent, o outcome) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	if err := w.conclude(ctx, intent, o); err != nil {
		w.config.Log.Warn("a write's outcome is left for another to record", zap.String("tenant", intent.TenantID), zap.String("table", intent.Table), zap.Error(err))
	}
}

// Pin implements warehouse.Store.
func (w *Warehouse) Pin(ctx context.Context, tenant string) (instant int64, err error) {
	err = w.config.Catalog.Update(ctx, func(q catalog.Queries) (err error) {
		instant, err = q.Tick(ctx, tenant, w.config.Now().UnixMicro())
		return err
	})
	return instant, err
}

// Receipt implements warehouse.Store. It waits for a write with the id that is under way.
func (w *Warehouse) Receipt(ctx context.Context, tenant, id string) (warehouse.Receipt, error) {
	intent, err := w.config.Catalog.IntentOf(ctx, tenant, id)
	if err == nil {
		err = w.Await(ctx, tenant, intent.Table, intent.Counter)
	} else if fault.IsNotFound(err) {
		err = nil
	}
	if err != nil {
		return warehouse.Receipt{}, err
	}
	return w.receipt(ctx, tenant, id)
}

// receipt is NotFound for the empty id too.
func (w *Warehouse) receipt(ctx context.Context, tenant, id string) (warehouse.Receipt, error) {
	if id == "" {
		return warehouse.Receipt{}, fault.NotFound("a write with no id has no receipt")
	}
	found, err := w.config.Catalog.WriteReceipt(ctx, tenant, id)
	return warehouse.Receipt{Counter: found.Counter, Rows: found.Rows, Repeated: err == nil}, err
}
