package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"go.uber.org/zap"

	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb/translate"
)

// Consolidate implements warehouse.Store.
func (w *Warehouse) Consolidate(ctx context.Context, request warehouse.Consolidation) (report warehouse.Consolidated, err error) {
	db, release, err := w.acquire(ctx, request.Tenant)
	if err != nil {
		return report, err
	}
	defer release()
	table := request.Table.Name
	if !db.has(table) {
		return warehouse.Consolidated{Skipped: true}, nil
	}
	// Deleting does not conflict with appending, so intake's lock is left alone. It does with clearing.
	lock, clearable := "consolidating "+table, schema.Index(request.Table.Columns, warehouse.ColumnRetired) >= 0
	if clearable {
		lock = table
	}
	unlock, err := db.lock(ctx, lock)
	if err != nil {
		return report, err
	}
	defer unlock()
	defer w.timed(ctx, request.Tenant)()

	last, err := db.lastChange(ctx, table, request.Horizon)
	if err != nil {
		return report, err
	}
	var done int64
	err = db.sql.QueryRowContext(ctx, fmt.Sprintf(`SELECT (SELECT count(*) FROM %s), coalesce(max(instant), 0) FROM eclusa.marks WHERE table_name = ? AND event = ?`,
		quote(table)), table, consolidated).Scan(&report.RowsBefore, &done)
	if err != nil {
		return report, err
	}
	if report.Skipped = last <= done; !report.Skipped {
		w.checkpoint(ctx, db)
	}
	if report.BytesBefore, err = db.bytesOf(ctx, table); err != nil || report.Skipped {
		report.RowsAfter, report.BytesAfter = report.RowsBefore, report.BytesBefore
		return report, err
	}

	err = db.transact(ctx, func(conn *sql.Conn) error {
		if err := conn.QueryRowContext(ctx, "SELECT count(*) FROM "+quote(table)).Scan(&report.RowsBefore); err != nil {
			return err
		}
		report.RowsAfter = report.RowsBefore
		for _, statement := range deletions(request, clearable, w.passesFor(report.RowsBefore)) {
			var removed int64
			if err := conn.QueryRowContext(ctx, statement).Scan(&removed); err != nil {
				return err
			}
			report.RowsAfter -= removed
		}
		return mark(ctx, conn, table, consolidated, last)
	})
	if err != nil {
		return report, fmt.Errorf("consolidate %s: %w", table, err)
	}
	w.checkpoint(ctx, db)
	report.BytesAfter, err = db.bytesOf(context.WithoutCancel(ctx), table)
	return report, err
}

// passesFor splits a large table's records, so that each part is grouped in memory. Spilling takes twice as long as reading the ids again.
func (w *Warehouse) passesFor(rows int64) int64 {
	const bytesPerRow, mostPasses = 200, 16
	return min(1+rows*bytesPerRow/w.config.MemoryLimit, mostPasses)
}

// deletions names rows by their record and rank. A field called rowid would hide DuckDB's own.
func deletions(request warehouse.Consolidation, clearable bool, passes int64) (statements []string) {
	table, counter := quote(request.Table.Name), "t."+quote(warehouse.ColumnCounter)
	rank, eligible := counter, fmt.Sprintf("%s <= %d", counter, request.Horizon)
	if request.Rank != "" {
		rank = fmt.Sprintf("t.%s::HUGEINT * 9223372036854775808 + %s", quote(request.Rank), counter)
	}
	if clearable {
		statements = []string{purging(request.Table.Name, request.Horizon)}
		eligible += " AND t." + quote(warehouse.ColumnRetired) + " IS NULL"
	}
	spared := "NULL::BIGINT"
	if spare := request.Spare; spare != nil {
		spared = fmt.Sprintf("max(%s) FILTER (starts_with(t.%s, %s))", rank, quote(spare.Column), translate.String(spare.Prefix))
	}
	for pass := range passes {
		part := eligible
		if passes > 1 {
			part += fmt.Sprintf(" AND hash(t.%s) %% %d = %d", quote(warehouse.ColumnID), passes, pass)
		}
		statements = append(statements, fmt.Sprintf(`DELETE FROM %[1]s AS t USING (
				SELECT t.%[2]s AS tenant, t.%[3]s AS id, max(%[4]s) AS rank, %[6]s AS spared
				FROM %[1]s AS t WHERE %[5]s GROUP BY 1, 2 HAVING count(*) > 1
			) AS latest WHERE t.%[2]s = latest.tenant AND t.%[3]s = latest.id AND %[4]s < latest.rank AND %[4]s IS DISTINCT FROM latest.spared AND %[5]s`,
			table, quote(warehouse.ColumnTenantID), quote(warehouse.ColumnID), rank, part, spared))
	}
	return statements
}

func purging(table string, instant int64) string {
	return fmt.Sprintf("DELETE FROM %s WHERE %s <= %d", quote(table), quote(warehouse.ColumnRetired), instant)
}

// checkpoint writes the log into the file and frees deleted rows' blocks. If
// other work keeps it from that, DuckDB's next automatic one does the same.
func (w *Warehouse) checkpoint(ctx context.Context, db *database) {
	if _, err := db.sql.ExecContext(ctx, "CHECKPOINT"); err != nil {
		w.config.Log.Debug("checkpoint put off", zap.Error(err))
	}
}

// bytesOf counts the blocks of the file that hold some of a table.
func (db *database) bytesOf(ctx context.Context, table string) (bytes int64, err error) {
	const blockBytes = 256 << 10
	err = db.sql.QueryRowContext(ctx, `SELECT count(DISTINCT block) FROM (
		SELECT unnest(list_append(additional_block_ids, block_id)) AS block FROM pragma_storage_info(`+translate.String(quote(table))+`)
	) WHERE block >= 0`).Scan(&bytes)
	return bytes * blockBytes, err
}

// Purge implements warehouse.Store.
func (w *Warehouse) Purge(ctx context.Context, tenant, table string, instant int64) error {
	db, release, err := w.acquire(ctx, tenant)
	if err != nil {
		return err
	}
	defer release()
	unlock, err := db.lock(ctx, table)
	if err != nil {
		return err
	}
	defer unlock()
	if !db.has(table) {
		return nil
	}
	_, err = db.sql.ExecContext(ctx, purging(table, instant))
	return err
}

// Scratch implements warehouse.Store.
func (w *Warehouse) Scratch(ctx context.Context, tenant string) (tables []string, err error) {
	if _, err := os.Stat(w.file(tenant)); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	db, release, err := w.acquire(ctx, tenant)
	if err != nil {
		return nil, err
	}
	defer release()
	rows, err := readRows(ctx, db.sql, `SELECT table_name FROM duckdb_tables()
		WHERE database_name = current_database() AND schema_name = 'main' AND starts_with(table_name, '`+warehouse.ScratchPrefix+`')
			AND table_name NOT IN (SELECT name FROM eclusa.tables)`, []schema.Field{{Type: schema.Of(schema.String)}})
	for _, row := range rows {
		tables = append(tables, row[0].(string))
	}
	return tables, err
}
