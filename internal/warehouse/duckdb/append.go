package duckdb

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb/translate"
)

// tombstoneTable holds a request's tombstones until its live rows are in, so
// that one pass over the table fills in all of them.
const tombstoneTable = "temp.main.eclusa_tombstones"

// Append implements warehouse.Store.
func (w *Warehouse) Append(ctx context.Context, request warehouse.Append) (warehouse.Receipt, error) {
	db, release, err := w.acquire(ctx, request.Tenant)
	if err != nil {
		return warehouse.Receipt{}, err
	}
	defer release()
	if request.Ingests && request.ID == "" && !request.Bulk {
		few, all, stop, err := peek(request.Batches)
		defer stop()
		if err != nil {
			return warehouse.Receipt{}, err
		}
		if request.Batches = all; all == nil {
			return w.appendInGroup(ctx, db, request, few)
		}
	}
	return db.write(ctx, change{
		tables: []warehouse.Table{request.Table},
		id:     request.ID,
		apply:  func(conn *sql.Conn, write *write) (int64, error) { return w.insert(ctx, conn, write, request) },
	})
}

// insert adds the records of some requests to one table, inside a write.
func (w *Warehouse) insert(ctx context.Context, conn *sql.Conn, write *write, requests ...warehouse.Append) (rows int64, err error) {
	defer w.timed(ctx, requests[0].Tenant)()
	for _, request := range requests {
		a := appending{Append: request, conn: conn, write: write}
		if err := a.run(ctx); err != nil {
			return 0, err
		}
		rows += a.rows
	}
	if requests[0].Ingests && rows > 0 {
		err = countIngested(ctx, conn, write.counter, rows)
	}
	return rows, err
}

// appending is an Append under way, inside its transaction.
type appending struct {
	warehouse.Append
	conn             *sql.Conn
	write            *write
	live, tombstones *recordAppender
	hasTombstones    bool
	rows             int64
}

func (a *appending) run(ctx context.Context) error {
	a.live = newRecordAppender(a.conn, a.Fields, func(from string) string { return a.insert("false", from) })
	defer a.live.free()
	a.tombstones = newRecordAppender(a.conn, a.Fields, func(from string) string { return "INSERT INTO " + tombstoneTable + " FROM " + from })
	defer a.tombstones.free()
	if err := a.appendAll(ctx); err != nil {
		return err
	}
	if err := a.live.finish(ctx); err != nil || !a.hasTombstones {
		return err
	}
	if err := a.tombstones.finish(ctx); err != nil {
		return err
	}
	from := tombstoneTable
	if !a.Verbatim {
		from = a.filledTombstones()
	}
	_, err := a.conn.ExecContext(ctx, a.insert("true", from)+"; DROP TABLE "+tombstoneTable)
	return err
}

func (a *appending) appendAll(ctx context.Context) error {
	var live, tombstones []warehouse.Record
	for batch, err := range a.Batches {
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		live, tombstones = live[:0], tombstones[:0]
		for _, record := range batch {
			if record.Deleted {
				tombstones = append(tombstones, record)
			} else {
				live = append(live, record)
			}
			a.write.highest = max(a.write.highest, a.write.counter+record.Step)
		}
		if err := a.live.append(ctx, live, a.write.counter); err != nil {
			return err
		}
		if err := a.appendTombstones(ctx, tombstones); err != nil {
			return err
		}
		a.rows += int64(len(batch))
	}
	return nil
}

func (a *appending) appendTombstones(ctx context.Context, records []warehouse.Record) error {
	if len(records) == 0 {
		return nil
	}
	if !a.hasTombstones {
		create := fmt.Sprintf("CREATE TEMP TABLE %s (%s)", tombstoneTable, definitions(recordColumns(a.Fields)...))
		if _, err := a.conn.ExecContext(ctx, create); err != nil {
			return err
		}
		a.hasTombstones = true
	}
	return a.tombstones.append(ctx, records, a.write.counter)
}

// insert copies rows that have recordColumns into the table.
func (a *appending) insert(deleted, from string) string {
	var row assignments
	row.set(warehouse.ColumnID, "id")
	row.set(warehouse.ColumnDeleted, deleted)
	row.stamp("counter")
	for _, constant := range a.Constants {
		row.set(constant.Column, constantSQL(constant.Value))
	}
	for i, field := range a.Fields {
		row.set(field.Name, valueColumn(i))
	}
	return row.insert(a.Table.Name, from)
}

func constantSQL(value any) string {
	switch v := value.(type) {
	case string:
		return translate.String(v)
	case int64:
		return strconv.FormatInt(v, 10)
	default:
		return "NULL"
	}
}

// filledTombstones gives each tombstone the values that it lacks. A stored
// version starts a new stretch, so nothing older than it is ever copied.
func (a *appending) filledTombstones() string {
	stored := make([]string, len(a.Fields))
	filled := make([]string, len(a.Fields))
	for i, field := range a.Fields {
		stored[i] = quote(field.Name)
		filled[i] = fmt.Sprintf("last_value(%[1]s IGNORE NULLS) OVER so_far AS %[1]s", valueColumn(i))
	}
	return fmt.Sprintf(`(
		WITH eclusa_versions AS (
			SELECT *, true AS fresh FROM %[1]s
			UNION ALL
			SELECT %[3]s, %[4]s, %[5]s, false FROM %[2]s WHERE %[3]s IN (SELECT id FROM %[1]s)
		), eclusa_stretches AS (
			SELECT *, count(*) FILTER (NOT fresh) OVER (PARTITION BY id ORDER BY counter) AS stretch FROM eclusa_versions
		)
		SELECT id, counter, %[6]s FROM eclusa_stretches
		WINDOW so_far AS (PARTITION BY id, stretch ORDER BY counter)
		QUALIFY fresh)`,
		tombstoneTable, quote(a.Table.Name), quote(warehouse.ColumnID), quote(warehouse.ColumnCounter),
		strings.Join(stored, ", "), strings.Join(filled, ", "))
}
