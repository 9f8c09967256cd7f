package catalog

import (
	"context"

	"github.com/eclusa-data/eclusa/internal/schema"
)

// DestinationKind says which sink serves a destination.
type DestinationKind string

// The kinds of destination.
const (
	ToSubscription DestinationKind = "SUBSCRIPTION"
	ToLowLatency   DestinationKind = "LOW_LATENCY"
	ToCustomer     DestinationKind = "FAN_OUT"
)

// Destination is a place that is kept equal to a data model's current view.
type Destination struct {
	ID, TenantID, Model string
	Kind                DestinationKind
	// Key tells apart a model's destinations of one kind: a subscription's name, a customer's id, or nothing.
	Key string
	// Only, if set, limits it to the records with that mdmTenantId.
	Only string
	// Since, if set, leaves the records written before it out of the initial load.
	Since           Time
	Paused, Dropped bool
	// TaskID is its latest delivery.
	TaskID  string
	State   DeliveryState
	Created Time
}

// DeliveryState is how far a destination has got.
type DeliveryState struct {
	// Woken counts the requests to compare it. Served is the last that a comparison
	// answered, and FullAt the last that asked for every record to be compared.
	Woken  int64 `json:"woken,omitempty"`
	Served int64 `json:"served,omitempty"`
	FullAt int64 `json:"fullAt,omitempty"`
	// Epoch rises when every record is to be sent again.
	Epoch int64 `json:"epoch,omitempty"`
	// Cursor is the instant up to which writes were compared, and Pipelines those whose records counted.
	Cursor    int64    `json:"cursor,omitempty"`
	Pipelines []string `json:"pipelines,omitempty"`
	// Sequence is the number of its latest outbox. Outbox is nil once that is drained.
	Sequence int64   `json:"sequence,omitempty"`
	Outbox   *Outbox `json:"outbox,omitempty"`
	// Failures counts the tries in a row that failed, and the next waits for RetryAt.
	Failures int    `json:"failures,omitempty"`
	Error    string `json:"error,omitempty"`
	RetryAt  Time   `json:"retryAt,omitempty"`
	// BehindSince is 0 while it is up to date.
	BehindSince Time `json:"behindSince,omitempty"`
	LastWoken   Time `json:"lastWoken,omitempty"`
	// Delivered counts the changes that it has taken.
	Delivered     int64 `json:"delivered,omitempty"`
	LastDelivered Time  `json:"lastDelivered,omitempty"`
}

// Outbox describes a table of changes, whose positions count from 1.
type Outbox struct {
	Columns []schema.Field `json:"columns"`
	Epoch   int64          `json:"epoch,omitempty"`
	Changes int64          `json:"changes"`
	// BatchSize and BatchBytes are fixed, so that a batch is the same at each try.
	BatchSize  int   `json:"batchSize"`
	BatchBytes int64 `json:"batchBytes"`
	// Settled is the position up to which every batch was delivered or given up on. Tried are some batches after it.
	Settled int64        `json:"settled,omitempty"`
	Tried   []TriedBatch `json:"tried,omitempty"`
}

// TriedBatch is a run of an outbox's positions.
type TriedBatch struct {
	First    int64 `json:"first"`
	Last     int64 `json:"last"`
	Failures int   `json:"failures,omitempty"`
	Settled  bool  `json:"settled,omitempty"`
}

// IsCurrent reports whether nothing is left to compare or to send.
func (s DeliveryState) IsCurrent() bool { return s.Outbox == nil && s.Served == s.Woken }

// Waiting counts the changes that were found and not yet sent.
func (s DeliveryState) Waiting() int64 {
	if s.Outbox == nil {
		return 0
	}
	waiting := s.Outbox.Changes - s.Outbox.Settled
	for _, batch := range s.Outbox.Tried {
		if batch.Settled {
			waiting -= batch.Last - batch.First + 1
		}
	}
	return waiting
}

const destinationColumns = `id, tenant_id, model, kind, name, only_tenant, since, paused, dropped, task_id, state, created_at`

func (d *Destination) columns() []any {
	return []any{&d.ID, &d.TenantID, &d.Model, &d.Kind, &d.Key, &d.Only, &d.Since, &d.Paused, &d.Dropped, &d.TaskID, document{&d.State}, &d.Created}
}

// SaveDestination stores a destination. Read it in the same transaction: its task changes it too.
func (q Queries) SaveDestination(ctx context.Context, d Destination) error {
	return q.exec(ctx, `INSERT INTO destinations (`+destinationColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
		ON CONFLICT (id) DO UPDATE SET paused = excluded.paused, dropped = excluded.dropped, task_id = excluded.task_id, state = excluded.state`, d.columns()...)
}

// Destination finds a model's destination, unless it was dropped.
func (q Queries) Destination(ctx context.Context, tenant, model string, kind DestinationKind, key string) (Destination, error) {
	return one[Destination](ctx, q, named("destination", key), `SELECT `+destinationColumns+` FROM destinations
		WHERE tenant_id = $1 AND model = $2 AND kind = $3 AND name = $4 AND NOT dropped`, tenant, lower(model), kind, key)
}

// DestinationByID finds a tenant's destination, even a dropped one.
func (q Queries) DestinationByID(ctx context.Context, tenant, id string) (Destination, error) {
	return one[Destination](ctx, q, named("destination", id), `SELECT `+destinationColumns+` FROM destinations WHERE tenant_id = $1 AND id = $2`, tenant, id)
}

// DestinationOfTask finds the destination whose latest delivery a task is.
func (q Queries) DestinationOfTask(ctx context.Context, taskID string) (Destination, error) {
	return one[Destination](ctx, q, "destination", `SELECT `+destinationColumns+` FROM destinations WHERE task_id = $1`, taskID)
}

// Destinations lists a tenant's destinations that were not dropped. An empty model or kind matches all.
func (q Queries) Destinations(ctx context.Context, tenant, model string, kind DestinationKind) ([]Destination, error) {
	return list[Destination](ctx, q, `SELECT `+destinationColumns+` FROM destinations
		WHERE tenant_id = $1 AND $2 IN ('', model) AND $3 IN ('', kind) AND NOT dropped ORDER BY model, kind, name`, tenant, lower(model), kind)
}

// BusyDestinations lists every tenant's destinations whose delivery has not ended.
func (q Queries) BusyDestinations(ctx context.Context) ([]Destination, error) {
	return list[Destination](ctx, q, `SELECT `+destinationColumns+` FROM destinations
		WHERE task_id IN (SELECT id FROM tasks WHERE ended_at = 0 AND kind = $1) ORDER BY created_at`, DeliveryRun)
}

// DeleteDestination forgets a destination, with its dead letters and its settings.
func (q Queries) DeleteDestination(ctx context.Context, id string) error {
	return q.exec(ctx, `DELETE FROM destinations WHERE id = $1`, id)
}

// ReadyDeliveries lists every tenant's deliveries that have yet to start.
func (q Queries) ReadyDeliveries(ctx context.Context) ([]Task, error) {
	return list[Task](ctx, q, readyTasks, DeliveryRun, Ready)
}

// Every worker asks this several times a second. The literal 0 lets it read the index of unfinished tasks alone.
const readyTasks = `SELECT ` + taskColumns + ` FROM tasks WHERE ended_at = 0 AND kind = $1 AND status = $2 ORDER BY created_at`

// Route is the kinds of destination that a pipeline's records in a model go to.
type Route struct {
	Pipeline string
	Kinds    []DestinationKind
}

func (r *Route) columns() []any { return []any{&r.Pipeline, document{&r.Kinds}} }

// SaveRoute stores a route.
func (q Queries) SaveRoute(ctx context.Context, tenant, model string, r Route) error {
	return q.exec(ctx, `INSERT INTO delivery_routes (tenant_id, model, pipeline, kinds) VALUES ($1, $2, $3, $4)
		ON CONFLICT (tenant_id, model, pipeline) DO UPDATE SET kinds = excluded.kinds`, tenant, model, r.Pipeline, document{r.Kinds})
}

// Routes lists a model's routes.
func (q Queries) Routes(ctx context.Context, tenant, model string) ([]Route, error) {
	return list[Route](ctx, q, `SELECT pipeline, kinds FROM delivery_routes WHERE tenant_id = $1 AND model = $2 ORDER BY pipeline`, tenant, model)
}

// DeleteRoutes forgets a model's routes.
func (q Queries) DeleteRoutes(ctx context.Context, tenant, model string) error {
	return q.exec(ctx, `DELETE FROM delivery_routes WHERE tenant_id = $1 AND model = $2`, tenant, model)
}
