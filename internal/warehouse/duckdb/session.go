package duckdb

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/googlesql"
	"github.com/eclusa-data/eclusa/internal/googlesql/resolved"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	"github.com/eclusa-data/eclusa/internal/warehouse/duckdb/translate"
	"github.com/eclusa-data/eclusa/internal/warehouse/script"
)

// A session is the script.Executor of one script, on a connection of its own, which holds its temporary tables.
type session struct {
	script script.Session
	db     *database
	conn   *sql.Conn

	// destination is the table that gets each query's rows, and rows counts them.
	destination string
	rows        int64
	// compresses is set if the destination is in the tenant's file, and not in memory.
	compresses bool
	// explains is set if a rehearsal is to collect plans.
	explains bool
	plans    []string

	// inTransaction is set while DuckDB has the script's transaction open,
	// and holds while heldResult has the script's latest result.
	inTransaction, holds bool
	// tainted is set once the connection holds anything that its next user must not see.
	tainted bool
}

// execute runs a script, under its time limit, in a session that the caller has begun to fill in.
func (w *Warehouse) execute(ctx context.Context, s *session) (err error) {
	ctx, cancel := script.WithTimeLimit(ctx, s.script.Query, w.config.QueryTimeout)
	defer cancel()
	// A long query would keep its tenant's file from being opened again.
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	defer context.AfterFunc(s.db.valid, func() { interrupt(context.Cause(s.db.valid)) })()

	if !s.script.Batch {
		if err := s.db.queries.Acquire(ctx, 1); err != nil {
			return context.Cause(ctx)
		}
		defer s.db.queries.Release(1)
	}
	if s.conn, err = s.db.sql.Conn(ctx); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	if !s.script.Rehearsing {
		defer w.timed(ctx, s.script.Tenant)()
	}
	s.script.Clock = w.config.Now
	defer s.script.Close()
	defer s.close()
	return s.script.Run(ctx, s)
}

func (s *session) close() {
	if s.tainted {
		// Ending the connection rolls back its transaction and drops its temporary tables.
		_ = s.conn.Raw(func(any) error { return driver.ErrBadConn })
	}
	_ = s.conn.Close()
}

// Resolve implements script.Executor.
func (s *session) Resolve(ctx context.Context, env googlesql.Environment, source *googlesql.Source) (googlesql.Statement, error) {
	return env.Resolve(ctx, source)
}

// Query implements script.Executor.
func (s *session) Query(ctx context.Context, statement googlesql.Statement, query *resolved.Query) error {
	text, err := s.translate(statement, query)
	if err != nil {
		return err
	}
	var rows int64
	switch {
	case s.script.Rehearsing:
		err = s.explain(ctx, text)
	case s.inTransaction:
		// A transaction writes to one database only, and the destination may be in another.
		rows, err = s.store(ctx, "TEMP TABLE", heldResult, text)
		s.holds = err == nil
	case s.compresses && slices.ContainsFunc(query.Outputs, func(o resolved.Output) bool { return warehouse.HoldsIDs(o.Name) }):
		rows, err = s.storeWithIDs(ctx, query.Fields(), text)
	default:
		rows, err = s.store(ctx, "TABLE", s.destination, text)
	}
	if err == nil {
		s.rows = rows
	}
	return err
}

// Read implements script.Executor.
func (s *session) Read(ctx context.Context, statement googlesql.Statement, query *resolved.Query) ([][]any, error) {
	text, err := s.translate(statement, query)
	if err != nil || s.script.Rehearsing {
		return nil, err
	}
	return s.hold(ctx, "("+text+")", query.Fields())
}

// hold brings rows into the process, in order.
func (s *session) hold(ctx context.Context, from string, columns []schema.Field) ([][]any, error) {
	rows, err := readRows(ctx, s.conn, fmt.Sprintf("SELECT * FROM %s LIMIT %d", from, script.MaxHeldRows+1), columns)
	if err != nil {
		return nil, s.failed(ctx, err)
	}
	return rows, script.CheckHeld(rows)
}

// translate writes a statement's query for DuckDB.
func (s *session) translate(statement googlesql.Statement, query *resolved.Query) (string, error) {
	text, err := translate.Query(query, s.script.Present())
	return text, statement.Source.Locate(err)
}

// exec runs SQL that answers with a count of rows, or with nothing.
func (s *session) exec(ctx context.Context, statement string, args ...any) (rows int64, err error) {
	result, err := s.conn.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, s.failed(ctx, err)
	}
	return result.RowsAffected()
}

// store runs a query into a table, as one statement and so whole or not at all.
func (s *session) store(ctx context.Context, kind, table, query string) (rows int64, err error) {
	if err = s.conn.QueryRowContext(ctx, "CREATE OR REPLACE "+kind+" "+table+" AS "+query).Scan(&rows); err != nil {
		return 0, s.failed(ctx, err)
	}
	return rows, nil
}

// storeWithIDs is store for the destination, in two statements, since only a table's definition can choose a compression.
func (s *session) storeWithIDs(ctx context.Context, columns []schema.Field, query string) (rows int64, err error) {
	list := make([]string, len(columns))
	for i, column := range columns {
		list[i] = resolved.OutputName(i) + " " + translate.Type(column.Type) + compressionOf(column.Name)
	}
	err = s.db.inTransaction(ctx, s.conn, func() (err error) {
		if _, err = s.exec(ctx, "CREATE OR REPLACE TABLE "+s.destination+" ("+strings.Join(list, ", ")+")"); err == nil {
			rows, err = s.exec(ctx, "INSERT INTO "+s.destination+" "+query)
		}
		return err
	})
	return rows, err
}

// failed classifies an error of DuckDB's, which has also ended any transaction.
func (s *session) failed(ctx context.Context, err error) error {
	if s.inTransaction {
		if rollbackErr := s.abort(ctx); rollbackErr != nil {
			return rollbackErr
		}
	}
	return classify(err)
}
