package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Fill implements warehouse.Store.
func (w *Warehouse) Fill(ctx context.Context, tenant, scratch string, write func(warehouse.Filler) error) (warehouse.Built, error) {
	db, release, err := w.acquire(ctx, tenant)
	if err != nil {
		return warehouse.Built{}, err
	}
	defer release()
	if db.isVersioned(scratch) {
		return warehouse.Built{}, fmt.Errorf("fill %s: it is not a scratch table", scratch)
	}
	f := &filler{ctx: ctx, table: scratch, maxRows: rowGroupRows * min(runtime.NumCPU(), 4), filling: &valueBuffer{}, flushing: &valueBuffer{}}
	f.timed = func() func() { return w.timed(ctx, tenant) }
	err = db.transact(ctx, func(conn *sql.Conn) error {
		f.conn = conn
		defer f.free()
		if err := write(f); err != nil {
			return err
		}
		if len(f.columns) == 0 {
			return errors.New("a filled table needs a column")
		}
		if err := f.flushes.Wait(); err != nil {
			return err
		}
		return f.flush(f.filling)
	})
	if err != nil {
		return warehouse.Built{}, err
	}
	return warehouse.Built{Table: warehouse.Table{Name: scratch, Columns: f.columns}, Rows: f.rows}, nil
}

// filler inserts one buffer while its caller fills the next.
type filler struct {
	ctx     context.Context
	conn    *sql.Conn
	table   string
	columns []schema.Field
	rows    int64
	maxRows int
	// timed meters the inserts, and not the wait for a source.
	timed func() (stop func())

	filling, flushing *valueBuffer
	// flushes has at most one running.
	flushes errgroup.Group
	// defined is how many columns the table has so far. Only flush uses it.
	defined int
}

// Widen implements warehouse.Filler.
func (f *filler) Widen(kind schema.Kind) (err error) {
	f.columns, err = warehouse.Widened(f.columns, kind)
	f.filling.widen(f.columns)
	return err
}

// Add implements warehouse.Filler.
func (f *filler) Add(row []warehouse.Value) error {
	if err := f.filling.add(row); err != nil {
		return err
	}
	if f.rows++; f.rows%chunkRows == 0 && f.ctx.Err() != nil {
		return f.ctx.Err()
	}
	if f.filling.rows < f.maxRows && f.filling.bytes() < maxBufferedBytes {
		return nil
	}
	if err := f.flushes.Wait(); err != nil {
		return err
	}
	full := f.filling
	f.filling, f.flushing = f.flushing, full
	f.filling.widen(f.columns)
	f.flushes.Go(func() error { return f.flush(full) })
	return nil
}

func (f *filler) flush(buffer *valueBuffer) error {
	defer buffer.reset()
	defer f.timed()()
	if err := f.define(buffer.fields); err != nil || buffer.rows == 0 {
		return err
	}
	ctx, from := expose(f.ctx, buffer)
	_, err := f.conn.ExecContext(ctx, "INSERT INTO "+quote(f.table)+" SELECT * EXCLUDE (counter) FROM "+from)
	return classify(err)
}

func (f *filler) define(columns []schema.Field) error {
	var statements []string
	if f.defined == 0 {
		statements = []string{fmt.Sprintf("CREATE OR REPLACE TABLE %s (%s)", quote(f.table), definitions(columns...))}
	} else {
		for _, column := range columns[f.defined:] {
			statements = append(statements, fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s", quote(f.table), definitions(column)))
		}
	}
	f.defined = len(columns)
	return classify(execAll(f.ctx, f.conn, statements))
}

func execAll(ctx context.Context, conn *sql.Conn, statements []string) error {
	for _, statement := range statements {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// free must come before the transaction ends.
func (f *filler) free() {
	_ = f.flushes.Wait() // only a fill that has already failed leaves a statement running
	f.filling.reset()
	f.flushing.reset()
}
