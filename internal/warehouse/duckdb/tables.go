package duckdb

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb/translate"
)

func quote(name string) string { return translate.Identifier(name) }

// Ensure implements warehouse.Store.
func (w *Warehouse) Ensure(ctx context.Context, tenant string, table warehouse.Table) error {
	db, release, err := w.acquire(ctx, tenant)
	if err != nil {
		return err
	}
	defer release()
	// Readers call this too, and must not queue behind a writer for nothing.
	if changes, _, err := db.changesFor(table); err != nil || len(changes) == 0 {
		return err
	}
	unlock, err := db.lock(ctx, table.Name)
	if err != nil {
		return err
	}
	defer unlock()
	return db.ensure(ctx, table)
}

// ensure needs the table's lock.
func (db *database) ensure(ctx context.Context, table warehouse.Table) error {
	changes, columns, err := db.changesFor(table)
	if err != nil || len(changes) == 0 {
		return err
	}
	encoded, err := json.Marshal(columns)
	if err != nil {
		return err
	}
	err = db.transact(ctx, func(conn *sql.Conn) error {
		for _, change := range changes {
			if _, err := conn.ExecContext(ctx, change); err != nil {
				return err
			}
		}
		_, err := conn.ExecContext(ctx, `INSERT OR REPLACE INTO eclusa.tables VALUES (?, ?)`, table.Name, string(encoded))
		return err
	})
	if err != nil {
		return fmt.Errorf("define table %s: %w", table.Name, err)
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	db.columns[table.Name] = columns
	return nil
}

// changesFor returns the DDL that makes a table fit, and its columns afterwards.
func (db *database) changesFor(table warehouse.Table) (changes []string, columns []schema.Field, err error) {
	db.mu.Lock()
	stored, exists := db.columns[table.Name]
	db.mu.Unlock()
	if !exists {
		list := make([]string, len(table.Columns))
		for i, column := range table.Columns {
			list[i] = definitions(column) + compressionOf(column.Name)
		}
		return []string{fmt.Sprintf("CREATE TABLE %s (%s)", quote(table.Name), strings.Join(list, ", "))}, table.Columns, nil
	}
	if stored == nil {
		return nil, nil, fault.NotFound("the table was deleted meanwhile")
	}

	position := make(map[string]int, len(stored))
	for i, column := range stored {
		position[strings.ToLower(column.Name)] = i
	}
	columns = slices.Clone(stored)
	for _, column := range table.Columns {
		i, found := position[strings.ToLower(column.Name)]
		if !found {
			columns = append(columns, column)
			changes = append(changes, fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s", quote(table.Name), definitions(column)))
			continue
		}
		wider, ok := widen(stored[i].Type, column.Type)
		if !ok {
			return nil, nil, fmt.Errorf("column %s of %s is stored as %s, not %s", column.Name, table.Name, stored[i].Type, column.Type)
		}
		if !wider.Equal(stored[i].Type) {
			columns[i].Type = wider
			changes = append(changes, fmt.Sprintf("ALTER TABLE %s ALTER %s TYPE %s", quote(table.Name), quote(column.Name), translate.Type(wider)))
		}
	}
	return changes, columns, nil
}

// widen returns the type that holds both, which may differ only in structs' trailing fields.
func widen(a, b schema.Type) (schema.Type, bool) {
	switch {
	case a.Kind != b.Kind:
		return a, false
	case a.Kind == schema.Array:
		elem, ok := widen(*a.Elem, *b.Elem)
		return schema.ArrayOf(elem), ok
	case len(a.Fields) < len(b.Fields):
		return widen(b, a)
	}
	a.Fields = slices.Clone(a.Fields)
	for i, field := range b.Fields {
		wider, ok := widen(a.Fields[i].Type, field.Type)
		if !ok || !strings.EqualFold(a.Fields[i].Name, field.Name) {
			return a, false
		}
		a.Fields[i].Type = wider
	}
	return a, true
}

func definitions(columns ...schema.Field) string {
	list := make([]string, len(columns))
	for i, column := range columns {
		list[i] = quote(column.Name) + " " + translate.Type(column.Type)
	}
	return strings.Join(list, ", ")
}

// compressionOf leaves hashes as they are. Compressing one saves 17 bytes, makes writing it four times slower, and slows every read.
func compressionOf(column string) string {
	if warehouse.HoldsIDs(column) {
		return " USING COMPRESSION uncompressed"
	}
	return ""
}

// Drop implements warehouse.Store.
func (w *Warehouse) Drop(ctx context.Context, tenant string, tables ...string) error {
	db, release, err := w.acquire(ctx, tenant)
	if err != nil {
		return err
	}
	defer release()
	var scratch []string
	for _, table := range tables {
		switch {
		case db.isVersioned(table):
			err = db.dropVersioned(ctx, table)
		case strings.HasPrefix(table, warehouse.ScratchPrefix):
			scratch = append(scratch, "DROP TABLE IF EXISTS "+quote(table))
		default:
			err = db.dropUnversioned(ctx, table)
		}
		if err != nil {
			return fmt.Errorf("drop table %s: %w", table, err)
		}
	}
	if len(scratch) == 0 {
		return nil
	}
	if _, err := db.sql.ExecContext(ctx, strings.Join(scratch, "; ")); err != nil {
		return fmt.Errorf("drop scratch tables: %w", err)
	}
	return nil
}

func (db *database) dropVersioned(ctx context.Context, table string) error {
	unlock, err := db.lock(ctx, table)
	if err != nil {
		return err
	}
	defer unlock()
	err = db.transact(ctx, func(conn *sql.Conn) error {
		_, err := conn.ExecContext(ctx, "DROP TABLE IF EXISTS "+quote(table)+`; UPDATE eclusa.tables SET columns = 'null' WHERE name = ?`, table)
		return err
	})
	if err != nil {
		return err
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	db.columns[table] = nil
	return nil
}

// isVersioned stays true once a table is dropped.
func (db *database) isVersioned(table string) bool {
	db.mu.Lock()
	defer db.mu.Unlock()
	_, versioned := db.columns[table]
	return versioned
}

func (db *database) loadColumns(ctx context.Context) error {
	rows, err := db.sql.QueryContext(ctx, `SELECT name, columns FROM eclusa.tables`)
	if err != nil {
		return err
	}
	defer rows.Close()
	db.columns = map[string][]schema.Field{}
	for rows.Next() {
		var name, encoded string
		var columns []schema.Field
		if err := rows.Scan(&name, &encoded); err != nil {
			return err
		}
		if err := json.Unmarshal([]byte(encoded), &columns); err != nil {
			return err
		}
		db.columns[name] = columns
	}
	return rows.Err()
}
