package duckdb

import (
	"context"
	"database/sql"
	"runtime"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// maxBufferedBytes bounds each of an appender's two buffers.
const maxBufferedBytes = 96 << 20

// recordAppender feeds records to a statement, which runs over one buffer while the next is filled.
// DuckDB's own appender takes a cgo call for each text, and compresses its rows on one core.
type recordAppender struct {
	conn *sql.Conn
	// statement reads rows that have recordColumns.
	statement         func(from string) string
	filling, flushing *recordBuffer
	// flushes has at most one running.
	flushes errgroup.Group
}

func valueColumn(index int) string { return "v" + strconv.Itoa(index+1) }

// recordColumns are the columns of the buffered rows.
func recordColumns(fields []schema.Field) []schema.Field {
	columns := []schema.Field{{Name: "id", Type: schema.Of(schema.String)}, {Name: "counter", Type: schema.Of(schema.Int64)}}
	for i, field := range fields {
		columns = append(columns, schema.Field{Name: valueColumn(i), Type: field.Type})
	}
	return columns
}

func newRecordAppender(conn *sql.Conn, fields []schema.Field, statement func(from string) string) *recordAppender {
	return &recordAppender{conn: conn, statement: statement, filling: &recordBuffer{fields: fields}, flushing: &recordBuffer{fields: fields}}
}

// append adds records, each at its step after a counter.
func (a *recordAppender) append(ctx context.Context, records []warehouse.Record, counter int64) error {
	maxRows := rowGroupRows * min(runtime.NumCPU(), 4)
	for len(records) > 0 {
		taken, err := a.filling.add(records, counter)
		if err != nil {
			return err
		}
		records = records[taken:]
		if a.filling.rows < maxRows && a.filling.filler.bytes < maxBufferedBytes {
			continue
		}
		if err := a.flushes.Wait(); err != nil {
			return err
		}
		full := a.filling
		a.filling, a.flushing = a.flushing, full
		a.flushes.Go(func() error { return a.flush(ctx, full) })
	}
	return nil
}

func (a *recordAppender) flush(ctx context.Context, buffer *recordBuffer) error {
	if buffer.rows == 0 {
		return nil
	}
	defer buffer.reset()
	ctx, from := expose(ctx, buffer)
	_, err := a.conn.ExecContext(ctx, a.statement(from))
	return err
}

// finish stores what is still buffered.
func (a *recordAppender) finish(ctx context.Context) error {
	if err := a.flushes.Wait(); err != nil {
		return err
	}
	return a.flush(ctx, a.filling)
}

// free must come before the transaction ends, and drops what is not stored by then.
func (a *recordAppender) free() {
	_ = a.flushes.Wait() // only a write that has already failed leaves a statement running
	a.filling.free()
	a.flushing.free()
}
