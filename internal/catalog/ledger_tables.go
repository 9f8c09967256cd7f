package catalog

import (
	"context"

	"github.com/eclusa-data/eclusa/internal/schema"
)

// LedgerTable is what the processes that share a warehouse know of one of its versioned tables.
type LedgerTable struct {
	// Fields are columns that the table is known to have.
	Fields  []schema.Field
	Dropped bool
	// Stream, if set, takes the next append at Offset.
	Stream string
	Offset int64
	// Consolidated is the last change that a consolidation has covered.
	Consolidated int64
}

func (t *LedgerTable) columns() []any {
	return []any{document{&t.Fields}, &t.Dropped, &t.Stream, &t.Offset, &t.Consolidated}
}

// LedgerTable finds a table by its stored name.
func (q Queries) LedgerTable(ctx context.Context, tenant, name string) (LedgerTable, error) {
	return one[LedgerTable](ctx, q, named("table", name),
		`SELECT fields, dropped, stream, stream_offset, consolidated FROM ledger_tables WHERE tenant_id = $1 AND name = $2`, tenant, name)
}

// SetLedgerFields records a table's columns, and the table if it is new.
func (q Queries) SetLedgerFields(ctx context.Context, tenant, name string, fields []schema.Field) error {
	return q.exec(ctx, `INSERT INTO ledger_tables (tenant_id, name, fields) VALUES ($1, $2, $3)
		ON CONFLICT (tenant_id, name) DO UPDATE SET fields = excluded.fields`, tenant, name, document{fields})
}

// SetStream records where a table's next append goes.
func (q Queries) SetStream(ctx context.Context, tenant, name, stream string, offset int64) error {
	return q.exec(ctx, `UPDATE ledger_tables SET stream = $3, stream_offset = $4 WHERE tenant_id = $1 AND name = $2`, tenant, name, stream, offset)
}

// SetConsolidated records the last change that a consolidation has covered.
func (q Queries) SetConsolidated(ctx context.Context, tenant, name string, counter int64) error {
	return q.exec(ctx, `UPDATE ledger_tables SET consolidated = $3 WHERE tenant_id = $1 AND name = $2`, tenant, name, counter)
}

// DropLedgerTable marks a table as dropped for good, and forgets its changes.
func (q Queries) DropLedgerTable(ctx context.Context, tenant, name string) error {
	if err := q.exec(ctx, `DELETE FROM ledger_changes WHERE tenant_id = $1 AND table_name = $2`, tenant, name); err != nil {
		return err
	}
	return q.exec(ctx, `UPDATE ledger_tables SET dropped = TRUE, fields = 'null', stream = '' WHERE tenant_id = $1 AND name = $2`, tenant, name)
}

// LedgerChange is a write that added rows with counters from Counter to Highest, or retired some.
type LedgerChange struct {
	Counter, Highest int64
	Retires          bool
}

func (c *LedgerChange) columns() []any { return []any{&c.Counter, &c.Highest, &c.Retires} }

// AddLedgerChange records a change. Of those up to forgetUpTo, only the last and those that retired rows are kept.
func (q Queries) AddLedgerChange(ctx context.Context, tenant, table string, c LedgerChange, forgetUpTo int64) error {
	err := q.exec(ctx, `INSERT INTO ledger_changes (tenant_id, table_name, counter, highest, retires) VALUES ($1, $2, $3, $4, $5)`,
		tenant, table, c.Counter, c.Highest, c.Retires)
	if err != nil {
		return err
	}
	return q.exec(ctx, `DELETE FROM ledger_changes WHERE tenant_id = $1 AND table_name = $2 AND NOT retires
		AND counter < (SELECT max(counter) FROM ledger_changes WHERE tenant_id = $1 AND table_name = $2 AND counter <= $3)`, tenant, table, forgetUpTo)
}

// LastLedgerChange finds the last change on record that began up to an instant.
func (q Queries) LastLedgerChange(ctx context.Context, tenant, table string, instant int64) (LedgerChange, error) {
	return one[LedgerChange](ctx, q, "change", `SELECT counter, highest, retires FROM ledger_changes
		WHERE tenant_id = $1 AND table_name = $2 AND counter <= $3 ORDER BY counter DESC LIMIT 1`, tenant, table, instant)
}

// Watermark returns a pipeline's watermark on a table, or 0.
func (q Queries) Watermark(ctx context.Context, tenant, pipeline, table string) (int64, error) {
	found, err := one[intRow](ctx, q, "watermark", `SELECT coalesce(max(instant), 0) FROM ledger_watermarks
		WHERE tenant_id = $1 AND table_name = $2 AND pipeline = $3`, tenant, table, pipeline)
	return int64(found), err
}

// SetWatermark moves a pipeline's watermark on a table.
func (q Queries) SetWatermark(ctx context.Context, tenant, pipeline, table string, instant int64) error {
	return q.exec(ctx, `INSERT INTO ledger_watermarks (tenant_id, table_name, pipeline, instant) VALUES ($1, $2, $3, $4)
		ON CONFLICT (tenant_id, table_name, pipeline) DO UPDATE SET instant = excluded.instant`, tenant, table, pipeline, instant)
}

// ClearOtherWatermarks removes the watermarks on a table whose names do not start with a pipeline's.
func (q Queries) ClearOtherWatermarks(ctx context.Context, tenant, table, pipeline string) error {
	return q.exec(ctx, `DELETE FROM ledger_watermarks WHERE tenant_id = $1 AND table_name = $2 AND substr(pipeline, 1, $4) != $3`, tenant, table, pipeline, len(pipeline))
}

// ClearWatermarks removes every pipeline's watermark on a table.
func (q Queries) ClearWatermarks(ctx context.Context, tenant, table string) error {
	return q.exec(ctx, `DELETE FROM ledger_watermarks WHERE tenant_id = $1 AND table_name = $2`, tenant, table)
}
