// Package delivery keeps destinations equal to their data models' current views.
//
// A destination has a ledger of what it was last given. A delivery compares the
// view with the ledger, and stores the differences as a numbered outbox:
//
//	ledger        view    outbox 7
//	a=1           a=1
//	b=1           b=2     UPDATE b=2
//	c=1                   DELETE c
//	d deleted     d=5     INSERT d=5
//
// An outbox has one change at most for each record, and is drained before the next
// is made. So its batches may land in any order, and each record's changes still keep theirs.
//
// To add a kind of destination:
//
//  1. Name it in catalog.DestinationKind, and say in Asked which pipelines ask for it.
//  2. Write a Sink, and add it to the Deliverer's Sinks in cmd/eclusa/deliveries.go.
//  3. Call Make, Drop, Wake or Resend in the transaction that changes your own settings.
//     Each opens a task if it must, and the Dispatcher starts it. Its lag is in catalog.DeliveryState.
package delivery

import (
	"context"
	"slices"
	"time"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/plan"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Sink serves one kind of destination.
//
// After any error the call is made again, with backoff. Users see the text of a
// fault or a *Refusal, which must hold no data. Any other error is only logged.
type Sink interface {
	// Limits says how a destination takes its changes.
	Limits(ctx context.Context, d catalog.Destination) (Limits, error)
	// Deliver hands over a batch. It may be repeated, even after a later one has landed if its
	// worker was given up for dead: a change with a lower Sequence must not overwrite a higher.
	Deliver(ctx context.Context, d catalog.Destination, batch Batch) error
	// Remove deletes what the sink keeps for a dropped destination, after its last Deliver. It may be repeated.
	// A new destination with the same key, and another ID, may be in use by then.
	Remove(ctx context.Context, d catalog.Destination) error
}

// Limits are a destination's. A zero takes the default.
type Limits struct {
	// A batch ends at BatchSize changes (1,000), or once their values pass BatchBytes as text (4 MiB).
	BatchSize  int
	BatchBytes int64
	// InFlight is how many calls of Deliver run at once (1).
	InFlight int
	// Retries is how often a batch is tried again after a *Refusal, before it becomes a dead letter (for ever).
	Retries int
	// Metadata fills Change.Metadata.
	Metadata bool
}

// Batch is some of an outbox's changes, in order of tenant and record.
type Batch struct {
	// ID is unique among all destinations. With the same ID come the same changes.
	ID string
	// Sequence numbers the destination's outboxes from 1, and so orders each record's changes.
	Sequence int64
	// Attempt counts from 1.
	Attempt int
	// TaskID is the delivery that sends it.
	TaskID string
	// Columns are the model's fields, as they were when the outbox was made.
	Columns []schema.Field
	Changes []Change
}

// Op is what happened to a record.
type Op string

// The operations.
const (
	Insert Op = "INSERT"
	Update Op = "UPDATE"
	Delete Op = "DELETE"
)

// Change is a record's new state.
type Change struct {
	// ID is the same at each try.
	ID string
	Op Op
	// Tenant and Record are its mdmTenantId and mdmId.
	Tenant, Record string
	// These four describe its current row, and are zero if a clear took that away.
	// StagingCounter falls after a rollback, so neither counter orders changes.
	Counter, StagingCounter int64
	TaskID, Pipeline        string
	// Values follows Batch.Columns, as package schema describes values. It is nil for a Delete.
	Values []any
	// Metadata follows MetadataColumns, if the Limits ask for it.
	Metadata []any
}

// MetadataColumns lists the rest of a row's metadata, without the stamps that each store makes for itself.
func MetadataColumns() []schema.Field {
	elsewhere := []string{warehouse.ColumnID, warehouse.ColumnTenantID, warehouse.ColumnDeleted,
		plan.ColumnStagingCounter, plan.ColumnTaskID, warehouse.ColumnPipeline, warehouse.ColumnRetired}
	return slices.DeleteFunc(plan.Metadata(), func(f schema.Field) bool {
		return slices.Contains(elsewhere, f.Name) || schema.Index(warehouse.Stamps(), f.Name) >= 0
	})
}

// Refusal is a batch that the destination did not take. It counts toward Limits.Retries.
type Refusal struct {
	Reason string
	// After, if set, is the least time to wait.
	After time.Duration
}

func (r *Refusal) Error() string { return r.Reason }

// ErrNotYet has Deliver called again shortly, and counts as no failure. It suits a wait for a table's lock.
var ErrNotYet error = &Refusal{Reason: "the destination is busy"}
