package duckdb

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb/translate"
)

// Commit implements warehouse.Store.
func (w *Warehouse) Commit(ctx context.Context, commit warehouse.Commit) (warehouse.Receipt, error) {
	db, release, err := w.acquire(ctx, commit.Tenant)
	if err != nil {
		return warehouse.Receipt{}, err
	}
	defer release()

	tables := make([]warehouse.Table, len(commit.Inserts))
	queries := make([]compiled, len(commit.Inserts))
	for i, insert := range commit.Inserts {
		tables[i] = insert.Table
		if queries[i], err = w.compile(ctx, insert.Query); err != nil {
			return warehouse.Receipt{}, err
		}
	}
	return db.write(ctx, change{tables: tables, id: commit.ID, apply: func(conn *sql.Conn, write *write) (int64, error) {
		defer w.timed(ctx, commit.Tenant)()
		var total int64
		for i, query := range queries {
			insert, table, watermark := commit.Inserts[i], tables[i].Name, commit.Watermark
			if err := retire(ctx, conn, insert, commit, write.counter); err != nil {
				return 0, err
			}
			if insert.Afresh {
				watermark = 0
			}
			rows, err := insertQuery(ctx, conn, table, query, write.counter)
			if err != nil {
				return 0, classify(err)
			}
			total += rows
			for _, name := range commit.Moved() {
				if _, err := conn.ExecContext(ctx, `INSERT OR REPLACE INTO eclusa.watermarks VALUES (?, ?, ?)`, name, table, watermark); err != nil {
					return 0, err
				}
			}
		}
		return total, nil
	}})
}

func retire(ctx context.Context, conn *sql.Conn, insert warehouse.Insert, commit warehouse.Commit, counter int64) (err error) {
	table := insert.Table.Name
	update := fmt.Sprintf("UPDATE %s SET %s = %d WHERE %[2]s IS NULL", quote(table), quote(warehouse.ColumnRetired), counter)
	if len(insert.Tenants) > 0 {
		literals := make([]string, len(insert.Tenants))
		for i, id := range insert.Tenants {
			literals[i] = translate.String(id)
		}
		update += fmt.Sprintf(" AND %s IN (%s)", quote(warehouse.ColumnTenantID), strings.Join(literals, ", "))
	}
	switch {
	case insert.Clear && len(commit.Marks) > 0:
		_, err = conn.ExecContext(ctx, update+`; DELETE FROM eclusa.watermarks WHERE table_name = ? AND NOT starts_with(pipeline, ?)`, table, commit.Pipeline)
	case insert.Clear:
		// The other pipelines lose their watermarks, so that their next runs bring their rows back.
		_, err = conn.ExecContext(ctx, update+`; DELETE FROM eclusa.watermarks WHERE table_name = ? AND pipeline != ?`, table, commit.Pipeline)
	case insert.Replaces != nil:
		update += fmt.Sprintf(" AND %s = ? AND %s > ?", quote(warehouse.ColumnPipeline), quote(warehouse.ColumnCounter))
		_, err = conn.ExecContext(ctx, update, insert.Replaces.Pipeline, insert.Replaces.After)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	return mark(ctx, conn, table, cleared, counter)
}

func insertQuery(ctx context.Context, conn *sql.Conn, table string, query compiled, counter int64) (int64, error) {
	var row assignments
	for i, column := range query.columns {
		row.set(column.Name, resolved.OutputName(i))
	}
	row.stamp(fmt.Sprintf("%d::BIGINT", counter))
	result, err := conn.ExecContext(ctx, row.insert(table, "("+query.sql+")"))
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Watermark implements warehouse.Store.
func (w *Warehouse) Watermark(ctx context.Context, tenant, pipeline, table string) (int64, error) {
	db, release, err := w.acquire(ctx, tenant)
	if err != nil {
		return 0, err
	}
	defer release()
	var instant int64
	err = db.sql.QueryRowContext(ctx, `SELECT coalesce(max(instant), 0) FROM eclusa.watermarks WHERE pipeline = ? AND table_name = ?`, pipeline, table).Scan(&instant)
	if err != nil {
		return 0, fmt.Errorf("read watermark: %w", err)
	}
	return instant, nil
}
