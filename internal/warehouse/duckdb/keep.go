package duckdb

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// keptRows names the table behind a kept one, which is a view. Renaming
// the columns themselves takes time and memory by the square of their number.
func keptRows(name string) string { return name + " rows" }

// Keep implements warehouse.Store. It copies no row.
func (w *Warehouse) Keep(ctx context.Context, tenant string, scratch, as warehouse.Table) error {
	if err := warehouse.CheckKeep(scratch, as); err != nil {
		return err
	}
	db, release, err := w.acquire(ctx, tenant)
	if err != nil {
		return err
	}
	defer release()
	if db.isVersioned(scratch.Name) || db.isVersioned(as.Name) || !strings.HasPrefix(scratch.Name, warehouse.ScratchPrefix) || strings.HasPrefix(as.Name, warehouse.ScratchPrefix) {
		return fmt.Errorf("keep %s as %s: only a scratch table is kept, and under a name of its own", scratch.Name, as.Name)
	}
	return db.transact(ctx, func(conn *sql.Conn) error {
		found, err := hasTable(ctx, conn, scratch.Name)
		if err != nil {
			return err
		}
		if !found {
			if found, err = hasTable(ctx, conn, keptRows(as.Name)); err == nil && !found {
				return fault.NotFound("the table to be kept was deleted meanwhile")
			}
			return err
		}
		list := make([]string, len(as.Columns))
		for i, column := range as.Columns {
			list[i] = "kept." + quote(scratch.Columns[i].Name) + " AS " + quote(column.Name)
		}
		_, err = conn.ExecContext(ctx, fmt.Sprintf("%s; ALTER TABLE %s RENAME TO %s; CREATE VIEW %s AS SELECT %s FROM %[3]s AS kept",
			droppingKept(as.Name), quote(scratch.Name), quote(keptRows(as.Name)), quote(as.Name), strings.Join(list, ", ")))
		if err != nil {
			return fmt.Errorf("keep %s: %w", scratch.Name, err)
		}
		return nil
	})
}

func hasTable(ctx context.Context, conn *sql.Conn, name string) (found bool, err error) {
	err = conn.QueryRowContext(ctx, `SELECT count(*) > 0 FROM duckdb_tables()
		WHERE database_name = current_database() AND schema_name = 'main' AND table_name = ?`, name).Scan(&found)
	return found, err
}

func droppingKept(name string) string {
	return "DROP VIEW IF EXISTS " + quote(name) + "; DROP TABLE IF EXISTS " + quote(keptRows(name))
}

// dropUnversioned drops a kept table, or any other that Build or Fill made.
func (db *database) dropUnversioned(ctx context.Context, table string) error {
	return db.transact(ctx, func(conn *sql.Conn) error {
		isKept, err := hasTable(ctx, conn, keptRows(table))
		if err != nil {
			return err
		}
		statement := "DROP TABLE IF EXISTS " + quote(table)
		if isKept {
			statement = droppingKept(table)
		}
		_, err = conn.ExecContext(ctx, statement)
		return err
	})
}
