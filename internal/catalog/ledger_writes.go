package catalog

import "context"

// Tick returns an instant that is at least now, and above all that a tenant's clock has given.
func (q Queries) Tick(ctx context.Context, tenant string, now int64) (int64, error) {
	ticked, err := one[intRow](ctx, q, "clock", `INSERT INTO ledger_clocks (tenant_id, instant) VALUES ($1, $2) ON CONFLICT (tenant_id) DO UPDATE
		SET instant = CASE WHEN excluded.instant > ledger_clocks.instant THEN excluded.instant ELSE ledger_clocks.instant + 1 END RETURNING instant`, tenant, now)
	return int64(ticked), err
}

// Intent is a write that has a counter, and whose outcome is not yet on record.
type Intent struct {
	// Table is one of those that it writes.
	TenantID, Table string
	Counter         int64
	// WriteID, if set, gets a receipt.
	WriteID  string
	Delivery Delivery
}

func (i *Intent) columns() []any {
	return []any{&i.TenantID, &i.Table, &i.Counter, &i.WriteID, document{&i.Delivery}}
}

// Delivery is how a write reaches the warehouse: by a stream or by a job. While it has neither, nothing can land.
type Delivery struct {
	// Stream takes Rows rows at Offset, whose counters go up to Highest. A Pending one has them all, and awaits its commit.
	Stream  string `json:"stream,omitempty"`
	Offset  int64  `json:"offset,omitempty"`
	Rows    int64  `json:"rows,omitempty"`
	Highest int64  `json:"highest,omitempty"`
	Pending bool   `json:"pending,omitempty"`
	// Ingests has the rows metered, for Task if it is set.
	Ingests bool `json:"ingests,omitempty"`

	// Job, which serves Task, commits a run of Pipeline to Targets. With no Targets, it inserts Rows loaded rows.
	Job      string         `json:"job,omitempty"`
	Task     string         `json:"task,omitempty"`
	Pipeline string         `json:"pipeline,omitempty"`
	Targets  []CommitTarget `json:"targets,omitempty"`
	// Marks, if set, are the watermarks that move in place of Pipeline's.
	Marks []string `json:"marks,omitempty"`
}

// CommitTarget is what a commit does to one table.
type CommitTarget struct {
	Table     string `json:"table"`
	Watermark int64  `json:"watermark"`
	// Retires is set if it takes rows away, and Clears if it takes them all.
	Retires bool `json:"retires,omitempty"`
	Clears  bool `json:"clears,omitempty"`
}

const selectIntents = `SELECT tenant_id, table_name, counter, write_id, delivery FROM ledger_intents `

// AddIntent records a write's hold on one table. It fails if the table has an intent.
func (q Queries) AddIntent(ctx context.Context, i Intent) error {
	return q.exec(ctx, `INSERT INTO ledger_intents (tenant_id, table_name, counter, write_id, delivery) VALUES ($1, $2, $3, $4, $5)`, i.columns()...)
}

// Intent finds the write that is open on a table.
func (q Queries) Intent(ctx context.Context, tenant, table string) (Intent, error) {
	return one[Intent](ctx, q, "intent", selectIntents+`WHERE tenant_id = $1 AND table_name = $2`, tenant, table)
}

// IntentOf finds the open write with an id.
func (q Queries) IntentOf(ctx context.Context, tenant, writeID string) (Intent, error) {
	return one[Intent](ctx, q, "intent", selectIntents+`WHERE tenant_id = $1 AND write_id = $2 LIMIT 1`, tenant, writeID)
}

// SetDelivery changes the delivery of an open write.
func (q Queries) SetDelivery(ctx context.Context, tenant string, counter int64, d Delivery) error {
	return q.exec(ctx, `UPDATE ledger_intents SET delivery = $3 WHERE tenant_id = $1 AND counter = $2`, tenant, counter, document{d})
}

// RemoveIntent ends a write's hold on all its tables.
func (q Queries) RemoveIntent(ctx context.Context, tenant string, counter int64) error {
	return q.exec(ctx, `DELETE FROM ledger_intents WHERE tenant_id = $1 AND counter = $2`, tenant, counter)
}

// WriteReceipt is the proof that a write with an id has landed.
type WriteReceipt struct{ Counter, Rows int64 }

func (r *WriteReceipt) columns() []any { return []any{&r.Counter, &r.Rows} }

// AddWriteReceipt stores a receipt, unless the id has one.
func (q Queries) AddWriteReceipt(ctx context.Context, tenant, id string, r WriteReceipt) error {
	return q.exec(ctx, `INSERT INTO ledger_receipts (tenant_id, id, counter, row_count) VALUES ($1, $2, $3, $4) ON CONFLICT (tenant_id, id) DO NOTHING`,
		tenant, id, r.Counter, r.Rows)
}

// WriteReceipt finds a write's receipt.
func (q Queries) WriteReceipt(ctx context.Context, tenant, id string) (WriteReceipt, error) {
	return one[WriteReceipt](ctx, q, named("write", id), `SELECT counter, row_count FROM ledger_receipts WHERE tenant_id = $1 AND id = $2`, tenant, id)
}
