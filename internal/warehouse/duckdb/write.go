package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// change is a write to versioned tables.
type change struct {
	tables []warehouse.Table
	// id, if set, makes the change happen once.
	id    string
	apply func(*sql.Conn, *write) (rows int64, err error)
}

func (c change) names() []string {
	names := make([]string, len(c.tables))
	for i, table := range c.tables {
		names[i] = table.Name
	}
	return names
}

// write applies a change as the tables' only writer, under one new counter.
func (db *database) write(ctx context.Context, c change) (warehouse.Receipt, error) {
	unlock, err := db.lock(ctx, c.names()...)
	if err != nil {
		return warehouse.Receipt{}, err
	}
	defer unlock()
	return db.writeLocked(ctx, c)
}

func (db *database) writeLocked(ctx context.Context, c change) (warehouse.Receipt, error) {
	if c.id != "" {
		if receipt, err := db.receipt(ctx, c.id); !fault.IsNotFound(err) {
			return receipt, err
		}
	}
	for _, table := range c.tables {
		if err := db.ensure(ctx, table); err != nil {
			return warehouse.Receipt{}, err
		}
	}

	w := db.clock.begin(c.names())
	defer db.clock.end(w)
	receipt := warehouse.Receipt{Counter: w.counter}
	err := db.transact(ctx, func(conn *sql.Conn) (err error) {
		if receipt.Rows, err = c.apply(conn, w); err != nil || c.id == "" {
			return err
		}
		_, err = conn.ExecContext(ctx, `INSERT INTO eclusa.receipts VALUES (?, ?, ?, NULL)`, c.id, receipt.Counter, receipt.Rows)
		return err
	})
	if err != nil {
		return warehouse.Receipt{}, err
	}
	return receipt, nil
}

// Receipt implements warehouse.Store.
func (w *Warehouse) Receipt(ctx context.Context, tenant, id string) (warehouse.Receipt, error) {
	db, release, err := w.acquire(ctx, tenant)
	if err != nil {
		return warehouse.Receipt{}, err
	}
	defer release()
	return db.receipt(ctx, id)
}

func (db *database) receipt(ctx context.Context, id string) (warehouse.Receipt, error) {
	receipt := warehouse.Receipt{Repeated: true}
	err := db.sql.QueryRowContext(ctx, `SELECT counter, row_count FROM eclusa.receipts WHERE id = ?`, id).Scan(&receipt.Counter, &receipt.Rows)
	if errors.Is(err, sql.ErrNoRows) {
		return warehouse.Receipt{}, fault.NotFound("write %s has not landed", id)
	}
	if err != nil {
		return warehouse.Receipt{}, fmt.Errorf("read receipt: %w", err)
	}
	return receipt, nil
}

// assignments pairs a table's columns with the expressions that fill them.
type assignments struct{ columns, values []string }

func (a *assignments) set(column, value string) {
	a.columns = append(a.columns, quote(column))
	a.values = append(a.values, value)
}

func (a *assignments) stamp(counter string) {
	for _, column := range warehouse.Stamps() {
		if column.Type.Kind == schema.Int64 {
			a.set(column.Name, counter)
		} else {
			a.set(column.Name, "make_timestamp("+counter+")")
		}
	}
}

func (a *assignments) insert(table, from string) string {
	return fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s",
		quote(table), strings.Join(a.columns, ", "), strings.Join(a.values, ", "), from)
}
